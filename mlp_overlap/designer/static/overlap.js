// The plan's list of overlaps, and the slider that moves the one on show.

import { post } from "./api.js";
import { byId, fill, radioChoice } from "./dom.js";
import { onNumber, show } from "./fields.js";
import { sameProblem } from "./history.js";
import { say } from "./messages.js";

const slider = byId("slider");
const measures = document.getElementsByName("measure");

const rounded = (value) => Number(value.toPrecision(3));

let wanted = null; // The measure that was chosen, while Python is still restating the overlaps.
let pending = Promise.resolve();

/** Resolves once a switch of the measure, and any number that waits for it, is in the draft. */
export const overlapSettled = () => pending;

export function connectOverlap(history) {
  let drag = {};
  let lastSwitch = null;

  async function restate(measure) {
    // An edit that overtakes the answer makes it stale, so the question is then asked again.
    while (history.draft.measure !== measure) {
      const from = history.draft;
      if (lastSwitch && sameProblem(lastSwitch.to, from)) return history.edit(lastSwitch.from);
      const { changes, remark } = await post("convert", from);
      if (from !== history.draft) continue;
      history.edit(changes);
      lastSwitch = { from, to: history.draft };
      say("error", remark);
    }
  }

  function switchTo(measure) {
    wanted = measure;
    slider.disabled = byId("add-overlap").disabled = true; // Their range is the old measure's.
    pending = pending.then(async () => {
      const failure = await restate(measure).catch((error) => error);
      if (wanted === measure) wanted = null;
      if (!failure) return;
      history.look(history.draft.shown);
      say("error", `The overlap was not changed. ${failure.message}`);
    });
  }

  /** A number is in the measure that was chosen when it was entered. */
  function enter(value) {
    const measure = wanted;
    if (!measure) return set(value);
    pending = pending.then(() => {
      if (history.draft.measure === measure) set(value);
    });
  }

  function set(value, gesture) {
    const { overlaps, shown } = history.draft;
    history.edit({ overlaps: overlaps.with(shown, value) }, gesture);
  }

  slider.oninput = () => set(rounded(slider.valueAsNumber), drag);
  slider.onchange = () => (drag = {});
  onNumber(byId("overlap"), enter);
  for (const radio of measures) radio.onchange = () => switchTo(radio.value);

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
    for (const radio of measures) radio.checked = radio.value === (wanted ?? measure);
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
  slider.disabled = byId("add-overlap").disabled = !span || wanted !== null;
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
