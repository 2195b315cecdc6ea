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
