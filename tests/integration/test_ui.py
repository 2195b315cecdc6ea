"""What a person sees in the UI of a real server."""

import mlflow
import pytest

from mlp_overlap import sweep
from mlp_overlap.tracking.publish.descriptions import run_description
from mlp_overlap.tracking.publish.views import curves_view, strategies_view
from tests.studies import TINY

pytestmark = pytest.mark.browser

PLOT = ".js-plotly-plot"


@pytest.fixture(scope="module")
def sweeps(server):
    return sweep(**TINY), sweep(**TINY | {"bayes_error": "0.05,0.15,0.25"}, name="<script>")


@pytest.fixture(autouse=True)
def _roomy(page):
    page.set_viewport_size({"width": 1800, "height": 1500})
    page.set_default_timeout(40_000)


def first_chart(page, lines):
    """Wait for a chart of that many lines, and return each one's points by its run's name."""
    # MLflow draws each line twice, and gives the unsmoothed copy no tooltip.
    drawn = f"document.querySelector('{PLOT}')?.data?.filter(t => t.y && t.hoverinfo != 'skip')"
    page.wait_for_function(f"{drawn}?.length == {lines}")
    traces = page.evaluate(f"{drawn}.map(t => [t.name, t.x, t.y])")
    return {name: (x, y) for name, x, y in traces}


def follow(page, link):
    """A description's links open in a new tab."""
    with page.expect_popup() as popup:
        page.get_by_role("link", name=link).first.click()
    return popup.value


def assert_draws(page, result):
    lines = first_chart(page, 3)
    assert set(lines) == {"size", "duration", "joint"}
    for name, (x, y) in lines.items():
        assert x == pytest.approx(list(result.verdicts["bayes_error"]))
        assert y == pytest.approx(list(result.verdicts[name]))


@pytest.mark.parametrize("which", [0, 1])
def test_each_sweep_s_link_draws_its_own_logged_values(page, sweeps, which):
    page.goto(sweeps[which].comparison_url)
    assert_draws(page, sweeps[which])


def test_a_reloaded_link_still_opens_on_the_score_along_the_overlap(page, sweeps):
    result = sweeps[1]
    page.goto(result.comparison_url)
    assert_draws(page, result)
    page.reload()
    page.get_by_text("excess error in points by Bayes error in percent").first.wait_for()
    for name, (x, y) in first_chart(page, 3).items():
        assert (x, y) == ([5, 15, 25], pytest.approx(list(100 * result.verdicts[name])))


def test_the_second_view_draws_the_learning_curves(page, sweeps):
    result = sweeps[0]
    page.goto(result.links()["Learning curves"])
    means = result.measures.query("hidden_units == 6").groupby(["setting", "epoch"]).mean()
    for setting, (_, (x, y)) in enumerate(sorted(first_chart(page, 2).items())):
        assert x == list(result.plan.checkpoint_epochs)
        assert y == pytest.approx(list(means.loc[setting, "train_loss"]))


@pytest.mark.parametrize(("view", "run"), [(strategies_view, "joint"), (curves_view, "6 units")])
def test_a_plain_link_shows_the_runs(page, server, sweeps, view, run):
    result = sweeps[0]
    page.goto(f"{server.url}/{view(result.comparison, result.run_id).link('0', preset=False)}")
    page.locator(PLOT).first.wait_for()
    assert page.get_by_role("link", name=run).first.is_visible()


def test_the_latest_comparison_is_two_clicks_from_the_front_page(page, server, sweeps):
    page.goto(server.url)
    page.get_by_role("link", name="Default").first.click()
    assert_draws(follow(page, "Open the latest comparison"), sweeps[1])


def test_the_description_shows_its_table_and_picture_and_opens_the_report(page, sweeps):
    result = sweeps[1]
    page.set_viewport_size({"width": 1280, "height": 900})
    page.goto(result.url)
    picture = page.locator("img[src*='comparison-small.png']")
    page.wait_for_function("image => image.naturalWidth == 500", arg=picture.element_handle())
    assert page.locator("table", has_text="size − duration").last.locator("tr").count() == 1 + 3
    assert page.get_by_text("About this run").bounding_box()["x"] < 1280 - 300
    report = follow(page, "Report").frame_locator("iframe")
    assert report.locator(".lead").inner_text() == result.verdict
    assert report.locator(".kicker").inner_text().endswith("<script>")
    report.locator(".plot").first.scroll_into_view_if_needed()
    report.locator(".plot .scatterlayer .point").first.wait_for()


def test_a_note_is_shown_as_text(page, sweeps):
    result, note = sweeps[0], "<b>a</b> [b](c) *d* _e_ `f` | www.example.invalid &amp;"
    description = run_description(result.comparison, result.run_id, {}, [note])
    mlflow.MlflowClient().set_tag(result.run_id, "mlflow.note.content", description)
    page.goto(result.url)
    shown = page.locator("p", has_text="www.example")
    assert shown.text_content() == note
    assert shown.locator("*").count() == 0
