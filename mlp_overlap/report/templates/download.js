// Each figure as an SVG file, as the reader has it now, with its row's key as a legend.

const KEY_MARKS = {
  line: { mode: "lines" },
  dashed: { mode: "lines", line: { dash: "dash" } },
  dot: { marker: { size: 5 } },
  ring: { marker: { symbol: "circle-open" } },
};
const LEAST_WIDTH = 560;

/** A legend shows only traces, so each entry of the key becomes one with no points. */
function keyTraces(figure) {
  if (!figure.matches(".key + .row > figure")) return [];
  return [...figure.parentElement.previousElementSibling.children].map((item) => {
    const { className: mark, style: { color } } = item.firstElementChild;
    const { mode = "markers", line, marker } = KEY_MARKS[mark] ?? { marker: { symbol: mark } };
    return {
      ...(figure.querySelector(".plot").layout.scene && { type: "scatter3d", z: [null] }),
      x: [null],
      y: [null],
      name: new Option(item.textContent).innerHTML, // Plotly reads markup in a name.
      showlegend: true,
      mode,
      line: { color, ...line },
      marker: { color, size: 9, ...marker },
    };
  });
}

async function download(figure) {
  const plot = figure.querySelector(".plot");
  draw(plot);
  const key = keyTraces(figure);
  const own = key.length ? plot.data.map((trace) => ({ ...trace, showlegend: false })) : plot.data;
  const legend = { orientation: "h", x: 0, y: -0.25, yanchor: "top" };
  const href = await Plotly.toImage(
    { data: [...own, ...key], layout: { ...plot.layout, ...(key.length && { showlegend: true, legend }) } },
    { format: "svg", width: Math.max(plot.clientWidth, LEAST_WIDTH), height: plot.clientHeight + 80 },
  );
  const name = plot.ariaLabel.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "figure";
  Object.assign(document.createElement("a"), { href, download: `${name}.svg` }).click();
}

// A sandboxed frame, such as MLflow's preview, drops a download without a word.
const sandboxed = window !== window.top && window.origin === "null";
const blocked = document.getElementById("blocked");
blocked.querySelector("button").onclick = () => blocked.close();
for (const button of document.querySelectorAll(".download")) {
  button.onclick = () => (sandboxed ? blocked.showModal() : download(button.parentElement));
}
