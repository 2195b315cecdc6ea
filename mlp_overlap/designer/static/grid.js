// The fields that shape the grid: cells and bounds on each axis, and the number of classes.

import { opened } from "./api.js";
import { EMPTY } from "./colours.js";
import { byId } from "./dom.js";
import { onNumber, show } from "./fields.js";

const AXES = [0, 1];
const ENDS = ["low", "high"];

const sizeOf = (layout) => [layout.length, layout[0].length];

export function connectGrid(history) {
  function emptyFrom(first) {
    const kept = (label) => (label < first ? label : EMPTY);
    return history.draft.layout.map((column) => column.map(kept));
  }

  for (const axis of AXES) {
    const resize = (cells) => {
      const { layout } = history.draft;
      history.edit({ layout: resized(layout, sizeOf(layout).with(axis, cells)) });
    };
    onNumber(byId(`cells-${axis}`), resize, [1, opened.max_side]);
    ENDS.forEach((end, side) =>
      onNumber(byId(`${end}-${axis}`), (value) => {
        const { bounds } = history.draft;
        history.edit({ bounds: bounds.with(axis, bounds[axis].with(side, value)) });
      }),
    );
  }
  const setClasses = (classes) => history.edit({ classes, layout: emptyFrom(classes) });
  onNumber(byId("classes"), setClasses, [2, opened.max_classes]);
  byId("clear").onclick = () => history.edit({ layout: emptyFrom(0) });

  history.watch(({ layout, bounds, classes }) => {
    show(byId("classes"), classes);
    for (const axis of AXES) {
      show(byId(`cells-${axis}`), sizeOf(layout)[axis]);
      ENDS.forEach((end, side) => {
        show(byId(`${end}-${axis}`), bounds[axis][side]);
        byId(`tick-${end}-${axis}`).textContent = bounds[axis][side];
      });
    }
  });
}

function resized(layout, [columns, rows]) {
  return Array.from({ length: columns }, (_, i) =>
    Array.from({ length: rows }, (_, j) => layout[i]?.[j] ?? EMPTY),
  );
}
