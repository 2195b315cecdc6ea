// Figures are drawn when they come near the screen, so a long page opens at once.

const template = { layout: JSON.parse(document.getElementById("theme").textContent) };
const figures = new Map();

function draw(plot) {
  const { data, layout, frames } = figures.get(plot);
  const frame = frames[plot.closest(".slider")?.querySelector("input").value] ?? {};
  Plotly.react(
    plot,
    data.map((trace, position) => ({ ...trace, ...frame[position] })),
    // `uirevision` keeps the reader's zoom and rotation while a slider moves.
    { ...structuredClone(layout), template, uirevision: 1 },
    { displayModeBar: false },
  );
}

const resized = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (contentRect.width) Plotly.Plots.resize(target);
  }
});

const approaching = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      approaching.unobserve(target);
      figures.set(target, JSON.parse(target.nextElementSibling.textContent));
      draw(target);
      resized.observe(target);
    }
  },
  { rootMargin: "400px" },
);
document.querySelectorAll(".plot").forEach((plot) => approaching.observe(plot));

for (const slider of document.querySelectorAll(".slider")) {
  const stops = JSON.parse(slider.dataset.stops);
  slider.querySelector("input").addEventListener("input", ({ target }) => {
    slider.querySelector("output").value = stops[target.value];
    [...slider.querySelectorAll(".plot")].filter((plot) => figures.has(plot)).forEach(draw);
  });
}

for (const select of document.querySelectorAll(".picker select")) {
  select.addEventListener("change", () => {
    const options = select.closest(".picker").querySelectorAll(":scope > .option");
    options.forEach((option, position) => (option.hidden = position !== select.selectedIndex));
  });
}
