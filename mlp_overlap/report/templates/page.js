// Figures are drawn when they come near the screen, so a long page opens at once.

const template = { layout: JSON.parse(document.getElementById("theme").textContent) };
const drawn = new Map();

// A finger that crosses a figure means to scroll the page, not to zoom.
if (matchMedia("(any-pointer: coarse)").matches) template.layout.dragmode = false;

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

const overflowing = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    target.nextElementSibling.hidden = target.scrollWidth <= target.clientWidth;
  }
});
for (const table of document.querySelectorAll(".table")) overflowing.observe(table);

function pick(select, name) {
  const chosen = [...select.options].findIndex((option) => option.value === name);
  if (chosen < 0) return;
  select.selectedIndex = chosen;
  select.closest(".picker").querySelectorAll(":scope > .option").forEach((option, position) => {
    option.hidden = position !== chosen;
    // A browser allows only a few 3D figures at once, so hidden ones are let go.
    if (option.hidden) for (const plot of plotsIn(option)) if (drawn.delete(plot)) Plotly.purge(plot);
  });
}

const selects = [...document.querySelectorAll(".picker select")];
for (const select of selects) {
  select.addEventListener("change", () => {
    const { top } = select.getBoundingClientRect();
    for (const other of selects) if (other.name === select.name) pick(other, select.value);
    scrollBy(0, select.getBoundingClientRect().top - top); // Sections above may have changed height.
  });
}
