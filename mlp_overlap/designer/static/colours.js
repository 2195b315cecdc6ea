// The colour of each class.

import { opened } from "./api.js";

export const EMPTY = -1;

const DARK = new Set(["#0072b2", "#000000"]); // These need white lettering.

export function tint(target, label) {
  const colour = label === EMPTY ? "" : opened.colours[label % opened.colours.length];
  target.style.setProperty("--colour", colour);
  target.style.setProperty("--lettering", DARK.has(colour) ? "#fff" : "#000");
  return target;
}
