// Wires the page together: each change of the draft asks for its truth, and Save writes it.

import { opened, post } from "./api.js";
import { connectBoard } from "./board.js";
import { byId } from "./dom.js";
import { connectGrid } from "./grid.js";
import { History } from "./history.js";
import { connectMessages, say, showGone } from "./messages.js";
import { connectOverlap, showSpan } from "./overlap.js";
import { connectPlot, showPreview } from "./plot.js";
import { connectSaving } from "./saving.js";

const RETRY_MS = 1000;

const history = new History(opened.draft);
let asking = false;
let retry;

/** Keep one question in flight, so that a drag never queues up answers that are already stale. */
async function refresh() {
  if (asking) return;
  clearTimeout(retry);
  byId("truth").ariaBusy = asking = true;
  try {
    let asked, preview;
    while (asked !== history.draft) {
      asked = history.draft;
      preview = await post("preview", asked);
      showPreview(preview);
      say("warning", preview.warning);
    }
    showSpan(preview.span, asked);
    showGone(null);
  } catch (error) {
    showPreview({ obstacle: error.message, notes: [] });
    showGone(error.kind === "gone" ? error : null);
    if (error.kind === "gone") retry = setTimeout(refresh, RETRY_MS);
  }
  byId("truth").ariaBusy = asking = false;
}

/** A layout that was overtaken by another edit no longer applies. */
async function randomise() {
  const asked = history.draft;
  const changes = await post("randomise", asked).catch((error) => say("error", error.message));
  if (changes && asked === history.draft) history.edit(changes);
}

function onShortcut(event) {
  if (!event.ctrlKey && !event.metaKey) return;
  const key = event.key.toLowerCase();
  if (key === "s") {
    byId("save").click();
  } else if (event.target.type === "text") {
    return; // A field has its own undo.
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
byId("randomise").onclick = randomise;
for (const button of document.querySelectorAll("[data-example]")) {
  button.onclick = () => history.edit(opened.examples[button.dataset.example]);
}
addEventListener("keydown", onShortcut);

connectPlot();
connectBoard(history);
connectGrid(history);
connectOverlap(history);
connectMessages(history);
connectSaving(history, refresh);
history.watch(() => {
  byId("undo").disabled = !history.past.length;
  byId("redo").disabled = !history.future.length;
});
history.watch(refresh);
