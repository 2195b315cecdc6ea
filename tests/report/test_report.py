import html
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from mlp_overlap.comparison import sentences
from mlp_overlap.report import pictures
from mlp_overlap.report.page import Figure, Section, render
from mlp_overlap.report.sweep import sweep_report
from mlp_overlap.report.theme import mark_of
from tests.report.invented import invent

SHAPES = {
    "one setting": {"bayes_error": 0.2},
    "one axis": {"cells": "5"},
    "three axes": {"cells": "2x2x2"},
    "projected": {"problem": "waveform", "bayes_error": None},
    "many classes": {"classes": 12},
    "words": {"bayes_error": 0.2, "init_scale": ["glorot", 0.5]},
    "rivals": {"strategies": ["size", "duration", "decay", {"batch_size": [10, "full"]}]},
    "tuned": {"tune": {"learning_rate": [0.1, 0.2]}},
    "recipes": {"learning_rate": [0.1, 0.2]},
    "some diverged": {"diverged": 3},
}


def body(page):
    return page[page.index("<main>") : page.index("</main>")]


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ({"lead": 0.01}, "Tuning the duration beat tuning the size"),
        ({"lead": -0.01}, "Tuning the size beat tuning the duration"),
        ({"lead": 0}, "Neither size nor duration was clearly better"),
        ({"replicates": 4}, "Tuning the duration beat tuning the size, provisionally"),
        ({"diverged": 19}, "No verdict on size against duration"),
        ({"diverged": 20}, "No verdict on size against duration"),
    ],
)
def test_the_report_leads_with_the_verdict(options, title):
    comparison, curves = invent(bayes_error=0.2, **options)
    page = html.unescape(body(sweep_report(comparison, curves)))
    assert f"<h1>{title}</h1>" in page
    assert f'<p class="lead">{sentences.headline(comparison)}</p>' in page
    assert ("By how much?" in page) == ("diverged" not in options)


def test_one_setting_that_trained_too_briefly_qualifies_the_headline():
    whole, curves = invent()
    rows = whole.measures
    falling = rows["posterior_kl"].mask(rows["setting"] == 0, 1 / rows["epoch"])
    comparison = replace(whole, measures=rows.assign(posterior_kl=falling))
    assert comparison.verdicts["verdict"].tolist() == ["too_short", "duration"]
    assert "too short" not in sentences.headline(whole)
    opening = f"Training was too short in 1 of {len(whole.settings)} settings."
    assert sentences.headline(comparison).startswith(opening)
    page = body(sweep_report(comparison, curves))
    assert "too short to compare in some settings</h1>" in page
    assert ">too short</dd>" in page


def test_a_win_by_size_is_stated_as_a_positive_lead():
    comparison, curves = invent(lead=-0.01)
    verdict, page = comparison.headline, sweep_report(comparison, curves)
    assert f">{-100 * verdict.difference:.2f} points<" in page
    assert f">{-100 * verdict.ci_high:.2f} to {-100 * verdict.ci_low:.2f}<" in page


@pytest.mark.parametrize("options", [{}, {"layout_seed": [0, 1, 2]}, {"diverged": 3}])
def test_the_figures_show_the_table_s_numbers(options, figures_of):
    comparison, curves = invent(**options)
    figures = figures_of(sweep_report(comparison, curves))
    table = comparison.verdicts if comparison.pooled is None else comparison.pooled
    close = {"rel": 1e-4}  # A page keeps five digits.
    for trace in figures["Score of the chosen network"][0]["data"]:
        assert trace["x"] == pytest.approx([10, 30], abs=0.01)
        assert trace["y"] == pytest.approx(list(100 * table[trace["name"]]), **close)
        assert trace["marker"]["color"] == mark_of(comparison.plan, trace["name"]).colour
    (gap,) = figures["Paired difference from duration"][0]["data"]
    intervals = 100 * table[["ci_low", "ci_high"]].to_numpy()
    assert np.array(gap["customdata"]) == pytest.approx(intervals, **close)
    errors = {trace["name"]: trace["y"] for trace in figures["Test error (figure 6)"][0]["data"]}
    assert errors["Bayes error"] == pytest.approx([10, 30], abs=0.01)
    assert np.less(errors["duration, on test"], errors["duration"]).all()


@pytest.mark.parametrize("options", SHAPES.values(), ids=SHAPES)
def test_every_shape_of_plan_has_every_figure(options, figures_of):
    comparison, curves = invent(**options)
    figures = figures_of(sweep_report(comparison, curves))
    moving = figures["The 8-unit network as it trains"][0]
    assert len(moving["frames"]) == 4
    assert moving["data"][1]["x"], "the Bayes boundary"
    assert ("scene" in moving["layout"]) == (options is SHAPES["three axes"])
    assert len(figures["Excess error (points)"]) == len(comparison.settings)
    for figure, *_ in figures.values():
        assert figure["layout"].get("scene", figure["layout"])["yaxis"]["title"]["text"]


def test_many_settings_are_all_in_the_table_and_a_few_in_the_figures(figures_of):
    sizes = list(range(20, 35))
    comparison, curves = invent(train_size=sizes, replicates=2, hidden_units=[2, 8])
    page = body(sweep_report(comparison, curves))
    assert page[: page.index("</table>")].count("<tr>") == 1 + 30
    assert len(figures_of(page + "</main>")["Excess error (points)"]) == 8
    assert "up to 8 of the 30" in page


def test_a_user_s_words_stay_text():
    words = "</script><script>alert(1)</script>"
    comparison, curves = invent(name=words, bayes_error=0.2)
    page = sweep_report(comparison, curves, notes=[words])
    assert words not in page
    assert page.count(html.escape(words)) == 2
    assert words not in render("", "", [Section("", [Figure("", [{"name": words}], {})])])


@pytest.mark.parametrize("options", [{}, SHAPES["words"], {"diverged": 20}])
def test_pictures_are_drawn_and_fit_a_description(options):
    comparison, curves = invent(**options)
    curve = curves(0, {"hidden_units": 8})
    for figure in (
        pictures.headline_picture(comparison),
        pictures.learning_picture(curve),
        pictures.boundary_picture(curve, curve.task.setting.problem),
        pictures.samples_picture(comparison.settings),
    ):
        assert all(plot.get_xlabel() and plot.get_ylabel() for plot in figure.axes)
        assert imread(io.BytesIO(pictures.png(figure))).shape[1] < 880


@pytest.mark.browser
@pytest.mark.parametrize("width", [570, 1366])
@pytest.mark.parametrize("options", [{}, *SHAPES.values()], ids=["default", *SHAPES])
def test_the_page_draws_offline_and_within_its_frame(page, tmp_path, options, width):
    path = tmp_path / "report.html"
    path.write_text(sweep_report(*invent(name="<script>alert(1)</script>", **options)), "utf-8")
    trouble = []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog.message))
    page.on("request", lambda r: r.url.startswith(("http", "ws")) and trouble.append(r.url))
    page.set_viewport_size({"width": width, "height": 768})
    page.goto(path.as_uri())
    for plot in page.locator(".plot:visible").all():
        plot.scroll_into_view_if_needed()
        plot.locator(".main-svg").first.wait_for(state="attached")
    assert trouble == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".kicker").inner_text().endswith("<script>alert(1)</script>")


@pytest.mark.browser
@pytest.mark.parametrize(("rows", "scrolls"), [(17, False), (30, True)])
def test_a_table_shows_every_row_or_says_that_it_scrolls(page, rows, scrolls):
    page.set_content(render("", "", [Section("", [pd.DataFrame({"row": range(rows)})])]))
    assert page.locator(".table").evaluate("t => t.scrollHeight > t.clientHeight") == scrolls
    assert page.get_by_text(f"all {rows} rows").count() == scrolls


@pytest.mark.browser
def test_the_picker_and_the_slider_change_the_boundary(page, figures_of):
    report = sweep_report(*invent())
    page.set_content(report)
    page.locator("section:has(.slider) select").select_option("Bayes error 10%")
    slider = page.locator(".slider:visible")
    frames = figures_of(report)["The 8-unit network as it trains"][0]["frames"]
    for position, epoch in ((3, "100"), (0, "1")):
        slider.locator("input").fill(str(position))
        assert slider.locator("output").inner_text() == epoch
        drawn = slider.locator(".plot").first.evaluate("plot => plot.data[0].x")
        assert drawn == frames[position]["0"]["x"]
