// The messages at the foot of the screen, and the way back to a drawing whose editor has stopped.

import { opened } from "./api.js";
import { byId, element } from "./dom.js";

/** `kind` is "error" or "warning". Without `text`, that message goes. */
export function say(kind, text = "") {
  if (byId(kind).textContent !== text) byId(kind).textContent = text;
}

export function showGone(error) {
  byId("gone").hidden = !error;
  if (error) say("gone-why", error.message);
}

export function connectMessages(history) {
  byId("reopen").textContent = `${opened.reopen} --port ${location.port} --no-browser`;
  byId("download").onclick = () => {
    const { layout, bounds, measure, overlaps } = history.draft;
    const keys = Object.entries({ layout, bounds, [measure]: overlaps });
    const plan = keys.map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`).join("");
    const href = `data:application/yaml,${encodeURIComponent(plan)}`;
    element("a", { href, download: "drawing.yaml" }).click();
  };
}
