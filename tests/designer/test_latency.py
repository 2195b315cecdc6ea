"""How long the page takes to follow a change. Run with `-s` to see the times."""

import numpy as np
import pytest

pytestmark = pytest.mark.browser

# From entering each overlap until the frame that shows its truth has been painted.
TIMER = """async (values) => {
  const [field, truth] = ["overlap", "truth"].map((id) => document.getElementById(id));
  const times = [];
  for (const value of values) {
    const start = performance.now();
    field.value = value;
    field.dispatchEvent(new Event("change"));
    await new Promise((done) => new MutationObserver(done).observe(truth, { attributes: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
  }
  return times;
}"""


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(("measure", "high"), [("sigma", 0.15), ("bayes_error", 0.35)])
def test_a_ten_by_ten_grid_follows_the_overlap(open_editor, page, path, classes, measure, high):
    path.write_text(f"cells: 10x10\nclasses: {classes}\n{measure}: 0.2\n")
    editor = open_editor(path)
    times = page.evaluate(TIMER, np.linspace(0.01, high, 30).tolist())
    median, slow = np.percentile(times, [50, 95])
    print(f"\n{classes} classes by {measure}: median {median:.0f} ms, 95% {slow:.0f} ms")
    assert float(editor.settled(measure.replace("_", "-"))) == high
    assert median < 500  # The aim is 100 ms on an idle machine, which a test run is not.
