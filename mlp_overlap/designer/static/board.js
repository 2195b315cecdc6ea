// The grid of cells, and painting on it by pointer or keyboard.
// layout[i][j] is cell i along x0 and j along x1, and x1 runs upward.

import { EMPTY, tint } from "./colours.js";
import { byId, element, fill, radioChoice } from "./dom.js";

const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const clamp = (index, count) => Math.max(0, Math.min(index, count - 1));

export function connectBoard(history) {
  const board = byId("board");
  let brush = 0;
  let cursor = [0, Infinity];
  let stroke = null;

  const size = () => [history.draft.layout.length, history.draft.layout[0].length];
  const cellAt = ([i, j]) => board.children[size()[1] - 1 - j].children[i];

  function paint(places, label, gesture) {
    const layout = structuredClone(history.draft.layout);
    for (const [i, j] of places) if (layout[i]?.[j] !== undefined) layout[i][j] = label;
    history.edit({ layout }, gesture);
  }

  /** The board is one tab stop: the cell under the cursor. */
  function moveCursor(place) {
    cursor = place.map((index, axis) => clamp(index, size()[axis]));
    board.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    cellAt(cursor).tabIndex = 0;
    return cellAt(cursor);
  }

  /** Where the pointer is, in cells and fractions of a cell. */
  function pointOf({ clientX, clientY }) {
    const { left, bottom, width, height } = board.getBoundingClientRect();
    return [((clientX - left) / width) * size()[0], ((bottom - clientY) / height) * size()[1]];
  }

  function extendStroke(event) {
    if (!stroke) return;
    const to = pointOf(event);
    paint(placesBetween(stroke.from, to), stroke.label, stroke);
    stroke.from = to;
  }

  board.addEventListener("pointerdown", (event) => {
    board.setPointerCapture(event.pointerId);
    stroke = { from: pointOf(event), label: event.button === 2 ? EMPTY : brush };
    moveCursor(stroke.from.map(Math.floor));
    extendStroke(event);
  });
  board.addEventListener("pointermove", extendStroke);
  board.addEventListener("lostpointercapture", () => (stroke = null));
  board.addEventListener("contextmenu", (event) => event.preventDefault());

  board.addEventListener("keydown", (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in MOVES) {
      moveCursor(cursor.map((index, axis) => index + MOVES[key][axis])).focus();
      if (event.shiftKey) paint([cursor], brush);
    } else if (key === " " || key === "Enter") {
      paint([cursor], brush);
    } else if (key === "Delete" || key === "Backspace") {
      paint([cursor], EMPTY);
    } else if (/^\d$/.test(key) && Number(key) < history.draft.classes) {
      brush = Number(key);
      renderBrushes(history.draft);
      paint([cursor], brush);
    } else {
      return;
    }
    event.preventDefault();
  });

  function renderBrushes({ classes }) {
    brush = Math.min(brush, classes - 1);
    const choices = fill(byId("brushes"), classes + 1, (index) => {
      const label = index + EMPTY;
      const choice = radioChoice("brush", label, () => (brush = label));
      choice.control.ariaLabel = label === EMPTY ? "Empty" : `Class ${label}`;
      choice.lastChild.textContent = label === EMPTY ? "Empty" : label;
      return tint(choice, label);
    });
    choices[brush - EMPTY].control.checked = true;
  }

  function renderCells({ layout }) {
    const [columns, rows] = size();
    const hadFocus = board.contains(document.activeElement);
    board.style.setProperty("--side", Math.max(columns, rows));
    fill(board, rows, () => element("div", { role: "row" })).forEach((row, fromTop) => {
      const cells = fill(row, columns, () => element("div", { role: "gridcell", tabIndex: -1 }));
      cells.forEach((cell, i) => renderCell(cell, layout[i][rows - 1 - fromTop]));
    });
    const current = moveCursor(cursor);
    if (hadFocus) current.focus();
  }

  history.watch(renderBrushes);
  history.watch(renderCells);
}

function renderCell(cell, label) {
  const name = label === EMPTY ? "Empty" : `Class ${label}`;
  if (cell.ariaLabel === name) return;
  cell.ariaLabel = name;
  cell.textContent = label === EMPTY ? "" : label;
  tint(cell, label);
}

/** A quick drag reports few positions, so fill in the cells that it passed over. */
function placesBetween(from, to) {
  const steps = Math.ceil(4 * Math.hypot(to[0] - from[0], to[1] - from[1])) || 1;
  return Array.from({ length: steps + 1 }, (_, step) =>
    from.map((start, axis) => Math.floor(start + ((to[axis] - start) * step) / steps)),
  );
}
