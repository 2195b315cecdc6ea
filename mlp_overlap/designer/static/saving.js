// Save, and the status that says whether the file holds what the page shows.

import { opened, post } from "./api.js";
import { byId, element } from "./dom.js";
import { anyEdited, enterAll, fault } from "./fields.js";
import { sameProblem } from "./history.js";
import { say } from "./messages.js";
import { overlapSettled } from "./overlap.js";

/** `refresh` asks again what is true of the draft, which depends on the file too. */
export function connectSaving(history, refresh) {
  let base = opened.version; // The file as the page last saw it. Save applies what changed since.
  let saving = Promise.resolve();

  const differs = (draft) => anyEdited() || !sameProblem(history.draft, draft);

  async function save(prefer = null) {
    await overlapSettled();
    const { draft } = history;
    try {
      if (fault()) throw new Error(fault());
      adopt(await post("save", { draft, base, prefer }), draft);
    } catch (error) {
      byId("status").textContent = "Not saved";
      say("error", error.kind === "gone" ? "" : `Not saved. ${error.message}`); // `refresh` tells of that.
      const choice = error.kind === "conflict" && (await askWhose(error.message));
      if (choice) return save(choice);
    }
    refresh();
  }

  /** Show what the file now holds, which may include what others changed. */
  function adopt(version, sent) {
    // If the draft moved on meanwhile, the next save merges it.
    const overtaken = history.draft !== sent;
    base = overtaken ? { ...version, draft: sent } : version;
    if (!overtaken) history.edit(version.draft);
    render();
    if (!overtaken && !sameProblem(version.draft, sent)) {
      byId("status").textContent = "Saved and merged";
    }
  }

  function render() {
    const unsaved = differs(base.draft);
    say("error", fault());
    byId("status").textContent = unsaved ? "Not saved yet" : "Saved";
    const commands = opened.commands.map((command) => element("code", {}, command));
    byId("commands").replaceChildren(
      ...(unsaved ? ["Save to get the command that studies this problem."] : ["Run", ...commands]),
    );
  }

  byId("save").onclick = () => {
    enterAll();
    saving = saving.then(() => save());
  };
  for (const name of ["input", "change"]) {
    addEventListener(name, ({ target }) => target.type === "text" && render());
  }
  addEventListener("beforeunload", (event) => {
    if (differs(base.draft ?? opened.draft)) event.preventDefault();
  });
  history.watch(render);
}

/** Resolves to "page" or "file", or to "" if the question is cancelled. */
function askWhose(reason) {
  const dialog = byId("conflict");
  byId("conflict-why").textContent = reason;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}
