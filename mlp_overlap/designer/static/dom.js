// Making and finding elements. Text is only ever set as text, never parsed as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Grow or shrink a list of children in place, so that the one with the focus keeps it. */
export function fill(parent, count, make) {
  while (parent.children.length > count) parent.lastElementChild.remove();
  while (parent.children.length < count) parent.append(make(parent.children.length));
  return [...parent.children];
}

export function radioChoice(name, value, onChoose) {
  const input = element("input", { type: "radio", name, value, onchange: () => onChoose(value) });
  return element("label", { className: "choice" }, input, element("span"));
}

/** Show a value in a field, unless someone is in the middle of typing another. */
export function show(input, value) {
  const typing = input === document.activeElement && input.value !== input.defaultValue;
  if (!typing) input.value = input.defaultValue = value;
}

/** Call back with each valid number that is entered. An invalid one is explained and put back. */
export function onNumber(input, callback) {
  input.addEventListener("change", () => {
    if (input.reportValidity()) {
      input.defaultValue = input.value;
      callback(input.valueAsNumber);
    }
  });
  input.addEventListener("blur", () => {
    if (!input.validity.valid) input.value = input.defaultValue;
  });
}
