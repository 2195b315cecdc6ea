"""What every report's page does in a browser, whatever it holds."""

import html
from xml.etree import ElementTree

import pandas as pd
import pytest

from mlp_overlap.report.page import Figure, Picker, Row, Section, render

pytestmark = pytest.mark.browser

FLAT = Figure("Error, by width", [{"x": [1, 2, 3], "y": [3, 1, 2]}], {}, height=500)
SOLID = Figure("", [{"type": "scatter3d", **dict.fromkeys("xyz", (0, 1))}], {"scene": {}}, 500)


def report(*blocks):
    return render("Title", "Lead", [Section("", blocks)])


@pytest.mark.parametrize("figure", [FLAT, SOLID], ids=["2D", "3D"])
def test_a_swipe_on_a_figure_scrolls_the_page(browser, figure):
    phone = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
    with browser.new_page(**phone) as page:
        page.set_content(report(figure, *["A paragraph"] * 40))
        page.locator(".plot .nsewdrag, .plot canvas").first.wait_for(state="attached")
        screen = page.context.new_cdp_session(page)
        for kind, y in [("Start", 450), *(("Move", y) for y in range(430, 190, -20)), ("End", 0)]:
            points = [{"x": 200, "y": y}] if y else []
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        page.wait_for_function("scrollY > 150", timeout=5000)


def test_a_table_says_so_while_it_is_wider_than_the_screen(page):
    page.set_content(report(pd.DataFrame([range(1000, 1015)])))
    hint = page.get_by_text("Scroll the table sideways")
    page.set_viewport_size({"width": 390, "height": 700})
    hint.wait_for(state="visible")
    page.set_viewport_size({"width": 1280, "height": 700})
    hint.wait_for(state="hidden")


def test_a_figure_is_saved_as_svg_with_its_key(page):
    page.set_content(report(Row([FLAT], {"<b>size</b>": ("square", "#d55e00")})))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as SVG").click()
    picture = ElementTree.parse(download.value.path()).getroot()
    assert download.value.suggested_filename == "error-by-width.svg"
    assert "<b>size</b>" in picture.itertext()
    assert len(picture.findall(".//*[@class='scatterlayer mlayer']//*[@class='point']")) == 3


def test_a_figure_in_three_axes_is_saved_too(page):
    page.set_content(report(Row([SOLID], {"size": ("line", "#d55e00")})))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as SVG").click()
    picture = ElementTree.parse(download.value.path())
    assert picture.find(".//{*}image") is not None  # Plotly draws a scene as pixels.


def test_a_frame_that_forbids_downloads_is_explained(page):
    inner = html.escape(report(FLAT))
    page.set_content(f'<iframe sandbox="allow-scripts" height="600" srcdoc="{inner}"></iframe>')
    frame = page.frame_locator("iframe")
    frame.locator(".plot .point").first.wait_for()
    frame.get_by_role("button", name="Download as SVG").click()
    assert frame.get_by_text("does not allow downloads").is_visible()


def test_pickers_with_one_label_follow_each_other(page):
    def picker(label, names):
        return Picker(label, {name: [f"{label} {name}"] for name in names})

    pickers = [("Setting", "abc"), ("Setting", "cb"), ("Setting", "ac"), ("Show", "ab")]
    page.set_content(report(*(picker(*arguments) for arguments in pickers)))
    page.locator("select").first.select_option("b")
    shown = page.locator(".option:visible").all_inner_texts()
    assert shown == ["Setting b", "Setting b", "Setting a", "Show a"]
