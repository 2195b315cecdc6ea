// Figures are drawn when they come near the screen, so a long page opens at once.

const template = { layout: JSON.parse(document.getElementById("theme").textContent) };
const drawn = new Map();

function draw(plot) {
  if (!drawn.has(plot)) drawn.set(plot, JSON.parse(plot.nextElementSibling.textContent));
  const { data, layout, frames } = drawn.get(plot);
  const frame = frames[plot.closest(".slider")?.querySelector("input").value] ?? {};
  Plotly.react(
    plot,
    data.map((trace, position) => ({ ...trace, ...frame[position] })),
    // `uirevision` keeps the reader's zoom and rotation while a slider moves.
    { ...structuredClone(layout), template, uirevision: 1, width: plot.clientWidth, height: plot.clientHeight },
    { displayModeBar: false, scrollZoom: false },
  );
}

const plotsIn = (element) => [...element.querySelectorAll(".plot")];

const approaching = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && !drawn.has(target)) draw(target);
    }
  },
  { rootMargin: "400px" },
);
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) if (drawn.has(target)) draw(target);
});
for (const plot of plotsIn(document)) {
  approaching.observe(plot);
  resized.observe(plot);
}
addEventListener("beforeprint", () => plotsIn(document).filter((plot) => plot.clientWidth).forEach(draw));

for (const slider of document.querySelectorAll(".slider")) {
  const stops = JSON.parse(slider.dataset.stops);
  slider.querySelector("input").addEventListener("input", ({ target }) => {
    slider.querySelector("output").value = stops[target.value];
    plotsIn(slider).forEach(draw);
  });
}

for (const select of document.querySelectorAll(".picker select")) {
  select.addEventListener("change", () => {
    const picker = select.closest(".picker");
    // A browser allows only a few 3D figures at once, so hidden ones are let go.
    for (const plot of plotsIn(picker)) if (drawn.delete(plot)) Plotly.purge(plot);
    picker.querySelectorAll(":scope > .option").forEach((option, position) => {
      option.hidden = position !== select.selectedIndex;
    });
  });
}
