// Fields for numbers. They are text fields, because a browser's own would read 0,3 as 3.

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const STEPS = { ArrowUp: 1, ArrowDown: -1 };

const fields = new Map(); // Each field, and the function that enters what it holds.

// A field's `defaultValue` is the last number that it showed or entered.
const isEdited = (input) => input.value !== input.defaultValue;

/** Whether a field holds something that is not in the draft. */
export const anyEdited = () => [...fields.keys()].some(isEdited);

/** What is wrong with the first field that could not be entered, if any. */
export const fault = () => [...fields.keys()].find((input) => !input.validity.valid)?.validationMessage;

/** Enter whatever is being typed, without moving the focus. */
export const enterAll = () => fields.forEach((enter) => enter());

/** Show the draft's value. What someone typed stays while they type, or until that value changes. */
export function show(input, value) {
  const stays = input === document.activeElement || input.defaultValue === String(value);
  const typed = isEdited(input) && stays ? input.value : null;
  input.defaultValue = value;
  if (typed !== null) return;
  if (isEdited(input)) input.value = value;
  input.setCustomValidity("");
}

/** Call back with each number that is entered. `limits` asks for a whole number between two. */
export function onNumber(input, callback, limits) {
  function enter() {
    const text = input.value.trim().replace("−", "-");
    const reason = reasonToRefuse(text, limits);
    input.setCustomValidity(reason && `${input.ariaLabel} cannot be ${text || "empty"}: ${reason}.`);
    if (!reason && isEdited(input)) {
      input.defaultValue = input.value;
      callback(Number(text));
    }
  }

  fields.set(input, enter);
  input.autocomplete = "off";
  input.addEventListener("change", enter);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      input.value = input.defaultValue;
    } else if (limits && event.key in STEPS) {
      const next = Number(input.defaultValue) + STEPS[event.key];
      input.value = Math.max(limits[0], Math.min(next, limits[1]));
    } else {
      return;
    }
    event.preventDefault();
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

function reasonToRefuse(text, limits) {
  const value = NUMBER.test(text) ? Number(text) : NaN;
  if (!limits) return Number.isFinite(value) ? "" : "write a number with a point, such as 0.3";
  const [low, high] = limits;
  const fits = Number.isInteger(value) && low <= value && value <= high;
  return fits ? "" : `it must be a whole number from ${low} to ${high}`;
}
