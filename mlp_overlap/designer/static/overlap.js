// The plan's list of overlaps, and the slider that moves the one on show.

import { byId, fill, onNumber, radioChoice, show } from "./dom.js";

const slider = byId("slider");
const measures = document.getElementsByName("measure");

const rounded = (value) => Number(value.toPrecision(3));

/** `convert` restates the draft's overlaps in the other measure. */
export function connectOverlap(history, convert) {
  let drag = {};

  function set(value, gesture) {
    const { overlaps, shown } = history.draft;
    history.edit({ overlaps: overlaps.with(shown, value) }, gesture);
  }

  slider.oninput = () => set(rounded(slider.valueAsNumber), drag);
  slider.onchange = () => (drag = {});
  onNumber(byId("overlap"), set);
  for (const radio of measures) {
    radio.onchange = () => convert().then(() => render(history.draft));
  }

  byId("add-overlap").onclick = () => {
    const { overlaps } = history.draft;
    const added = rounded(middleOfWidestGap([Number(slider.min), Number(slider.max), ...overlaps]));
    const sorted = [...overlaps, added].sort((a, b) => a - b);
    history.edit({ overlaps: sorted, shown: sorted.indexOf(added) });
  };
  byId("remove-overlap").onclick = () => {
    const { overlaps, shown } = history.draft;
    history.edit({ overlaps: overlaps.toSpliced(shown, 1), shown: Math.max(shown - 1, 0) });
  };

  function render({ measure, overlaps, shown }) {
    for (const radio of measures) radio.checked = radio.value === measure;
    show(byId("overlap"), overlaps[shown]);
    slider.ariaValueText = `${measure.replace("_", " ")} ${overlaps[shown]}`;
    byId("remove-overlap").disabled = overlaps.length === 1;
    const choose = (index) => history.look(index);
    const choices = fill(byId("overlaps"), overlaps.length, (index) =>
      radioChoice("shown", index, choose),
    );
    choices.forEach((choice, index) => (choice.lastChild.textContent = overlaps[index]));
    choices[shown].control.checked = true;
  }

  history.watch(render);
}

/** Fit the slider to the overlaps that the layout allows. Without any, it has nothing to offer. */
export function showSpan(span, { overlaps, shown }) {
  slider.disabled = byId("add-overlap").disabled = !span;
  if (!span) return;
  [slider.min, slider.max] = span;
  // The thumb stays where a hand put it, or rounding would hold a small step back.
  if (rounded(slider.valueAsNumber) !== overlaps[shown]) slider.value = overlaps[shown];
}

function middleOfWidestGap(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const gaps = sorted.slice(1).map((value, index) => value - sorted[index]);
  const widest = gaps.indexOf(Math.max(...gaps));
  return sorted[widest] + gaps[widest] / 2;
}
