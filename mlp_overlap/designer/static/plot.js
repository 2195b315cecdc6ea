// Show what Python found: the posterior, the boundary, the sample and the numbers.

import { opened } from "./api.js";
import { tint } from "./colours.js";
import { byId, element, fill } from "./dom.js";

// Shapes tell classes apart where colours cannot: circle, square, triangle, diamond, wedge.
const MARKS = [
  "m-.7 0a.7 .7 0 1 0 1.4 0a.7 .7 0 1 0-1.4 0",
  "m-.62-.62h1.24v1.24h-1.24z",
  "m0-.95l.85 1.5h-1.7z",
  "m0-.9l.9 .9-.9 .9-.9-.9z",
  "m0 .95l.85-1.5h-1.7z",
];

const percent = (share) => `${(100 * share).toFixed(1)}%`;

export function connectPlot() {
  const { margin } = opened;
  const frame = { x: -margin, y: -margin, width: 100 + 2 * margin, height: 100 + 2 * margin };
  byId("plot").setAttribute("viewBox", Object.values(frame).join(" "));
  for (const [name, value] of Object.entries(frame)) byId("posterior").setAttribute(name, value);
  byId("board").style.setProperty("--inset", `${(100 * margin) / frame.width}%`);
  for (const box of document.querySelectorAll("[data-layer]")) {
    box.onchange = () => byId(box.dataset.layer).toggleAttribute("hidden", !box.checked);
  }
}

export function showPreview({ truth, obstacle, notes }) {
  byId("truth").classList.toggle("blocked", !truth);
  byId("obstacle").textContent = obstacle;
  fill(byId("notes"), notes.length, () => element("li")).forEach((item, index) => {
    if (item.textContent !== notes[index]) item.textContent = notes[index];
  });
  // Six places, as in a sweep's verdicts.
  byId("bayes-error").textContent = truth?.bayes_error.toFixed(6) ?? "–";
  byId("sigma").textContent = truth ? Number(truth.sigma.toPrecision(4)) : "–";
  byId("priors").replaceChildren(...(truth?.priors.map(priorOf) ?? []));
  if (truth) draw(truth);
}

function priorOf(share, label) {
  return element("li", {}, tint(element("b", {}, label), label), " ", percent(share));
}

function draw({ posterior, boundary, sample }) {
  byId("posterior").setAttribute("href", posterior);
  byId("boundary").setAttribute("d", boundary.map((line) => `M${line.join(" ")}`).join(""));
  const paths = fill(byId("sample"), sample.length, (label) =>
    tint(document.createElementNS(byId("plot").namespaceURI, "path"), label),
  );
  paths.forEach((path, label) => {
    const mark = MARKS[label % MARKS.length];
    path.setAttribute("d", sample[label].map((point) => `M${point}${mark}`).join(""));
  });
}
