// Wires the page together: each change of the draft asks for its truth, and Save writes it.

import { opened, post } from "./api.js";
import { connectBoard } from "./board.js";
import { byId, element } from "./dom.js";
import { connectGrid } from "./grid.js";
import { History, same } from "./history.js";
import { connectOverlap, showSpan } from "./overlap.js";
import { connectPlot, showPreview } from "./plot.js";

const history = new History(opened.draft);
let saved = opened.exists ? opened.draft : null;
let asking = false;

const differs = (other) => !same({ ...history.draft, shown: 0 }, { ...other, shown: 0 });
const report = (error) => (byId("error").textContent = error?.message ?? "");

/** Keep one question in flight, so that a drag never queues up answers that are already stale. */
async function refresh() {
  if (asking) return;
  byId("truth").ariaBusy = asking = true;
  try {
    let asked, preview;
    while (asked !== history.draft) {
      asked = history.draft;
      preview = await post("preview", asked);
      showPreview(preview);
    }
    showSpan(preview.span, asked);
  } catch (error) {
    showPreview({ obstacle: error.message, notes: [] });
  }
  byId("truth").ariaBusy = asking = false;
}

/** Have Python make an edit. One that was overtaken by another edit no longer applies. */
async function editBy(name) {
  const asked = history.draft;
  const changes = await post(name, asked).catch((error) => void report(error));
  if (changes && asked === history.draft) history.edit(changes);
}

async function save() {
  const { draft } = history;
  try {
    await post("save", draft);
    saved = draft;
    renderState();
  } catch (error) {
    report({ message: `Not saved. ${error.message}` });
  }
}

function renderState() {
  const unsaved = differs(saved);
  report(null);
  byId("status").textContent = unsaved ? "Not saved yet" : "Saved";
  byId("undo").disabled = !history.past.length;
  byId("redo").disabled = !history.future.length;
  const commands = opened.commands.map((command) => element("code", {}, command));
  byId("commands").replaceChildren(
    ...(unsaved ? ["Save to get the command that studies this problem."] : ["Run", ...commands]),
  );
}

function onShortcut(event) {
  if (!event.ctrlKey && !event.metaKey) return;
  const key = event.key.toLowerCase();
  if (key === "s") {
    byId("save").focus(); // Leaving a field enters the number that was being typed.
    save();
  } else if (key === "y" || (key === "z" && event.shiftKey)) {
    history.redo();
  } else if (key === "z") {
    history.undo();
  } else {
    return;
  }
  event.preventDefault();
}

byId("file").textContent = byId("file").title = opened.file;
document.title = `${opened.file} · ${document.title}`;
byId("undo").onclick = () => history.undo();
byId("redo").onclick = () => history.redo();
byId("save").onclick = save;
byId("randomise").onclick = () => editBy("randomise");
for (const button of document.querySelectorAll("[data-example]")) {
  button.onclick = () => history.edit(opened.examples[button.dataset.example]);
}
addEventListener("keydown", onShortcut);
addEventListener("beforeunload", (event) => {
  if (differs(saved ?? opened.draft)) event.preventDefault();
});

connectPlot();
connectBoard(history);
connectGrid(history);
connectOverlap(history, () => editBy("convert"));
history.watch(renderState);
history.watch(refresh);
