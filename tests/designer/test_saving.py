"""Ways in which work could be lost between the page and the file, tried in a browser."""

import shlex

import pytest

from mlp_overlap.plans import load_plan

pytestmark = pytest.mark.browser

SQUARE = "layout: |\n  0 0 1\n  0 1 1\n  0 0 1\nsigma: 0.1\n"
PAINTED = SQUARE.replace("0 1 1", "0 0 1")
PHONE = {"width": 390, "height": 700}


@pytest.fixture
def editor(open_editor, path):
    path.write_text(SQUARE)
    return open_editor(path)


def test_an_outside_edit_is_kept_and_shown(editor, path):
    path.write_text(SQUARE.replace("0.1", "0.2"))
    editor.cell(1, 1).click()
    editor.save("Saved and merged")
    assert path.read_text() == PAINTED.replace("0.1", "0.2")
    assert editor.field("Overlap value").input_value() == "0.2"


def test_two_tabs_keep_each_other_s_cells(editor, open_editor, browser, path):
    with browser.new_page() as tab:
        second = open_editor(path, tab)
        editor.cell(1, 1).click()
        editor.save()
        second.cell(2, 2).click()
        second.save("Saved and merged")
        assert second.picture() == ["000", "001", "001"]
    assert path.read_text() == PAINTED.replace("0 0 1", "0 0 0", 1)


@pytest.mark.parametrize(("whose", "sigma"), [("this page's", "0.3"), ("the file's", "0.2")])
def test_a_conflict_is_put_to_the_user(editor, page, path, whose, sigma):
    path.write_text(outside := SQUARE.replace("0.1", "0.2"))
    editor.enter("Overlap value", 0.3)
    editor.save("Not saved")
    editor.press("Cancel")
    assert path.read_text() == outside
    editor.save("Not saved")
    editor.press(f"Keep {whose}")
    page.locator("#status", has_not_text="Not").wait_for()
    assert path.read_text() == SQUARE.replace("0.1", sigma)
    assert editor.field("Overlap value").input_value() == sigma


def test_a_drawing_outlives_its_editor_and_reaches_no_other_file(editor, page, path, start_server):
    editor.server.stop()
    editor.cell(1, 1).click()
    page.locator("#gone", has_text="The editor has stopped").wait_for()
    with page.expect_download() as download:
        editor.press("Download the drawing")
    assert load_plan(download.value.path()).layout == [[0, 0, 0], [0, 0, 0], [1, 1, 1]]

    *_, file, _, port, _ = shlex.split(page.locator("#reopen").text_content())
    stranger = start_server(other := path.with_name("other.yaml"), int(port))
    editor.save("Not saved")
    page.locator("#gone", has_text="Another file's editor").wait_for()
    assert not other.exists()
    stranger.stop()

    start_server(type(path)(file), int(port))
    page.locator("#gone").wait_for(state="hidden")
    editor.save()
    assert path.read_text() == PAINTED


@pytest.mark.parametrize(
    ("field", "typed", "reason"),
    [("Cells along x0", "51", "from 1 to 50"), ("Overlap value", "0,3", "with a point")],
)
def test_a_number_that_cannot_be_entered_stops_the_save(editor, page, path, field, typed, reason):
    editor.field(field).clear()
    editor.field(field).press_sequentially(typed)
    editor.cell(1, 1).click()
    editor.press("Save")
    page.get_by_text("Not saved", exact=True).wait_for()
    assert reason in editor.settled("error")
    assert (editor.field(field).input_value(), path.read_text()) == (typed, SQUARE)
    editor.field(field).press("Escape")
    editor.save()
    assert path.read_text() == PAINTED


def test_a_number_typed_during_a_switch_is_in_the_new_measure(editor, page, path):
    held = []
    page.route("**/api/convert?*", lambda route: held.append(route))
    editor.choose("Bayes error")
    editor.enter("Overlap value", 0.25)
    editor.press("Save")
    held[0].continue_()
    page.locator("#overlaps", has_text="0.25").wait_for()
    editor.save()
    assert path.read_text() == SQUARE.replace("sigma: 0.1", "bayes_error: 0.25")


def test_switching_there_and_back_loses_no_overlap(open_editor, page, path):
    path.write_text(SQUARE.replace("0.1", "[0.001, 0.002, 0.123456]"))
    editor = open_editor(path)
    editor.choose("Bayes error")
    page.get_by_text("The 3 overlaps became 2.").wait_for()
    editor.choose("Sigma")
    page.get_by_text("Saved", exact=True).wait_for()
    assert page.locator("#overlaps span").all_text_contents() == ["0.001", "0.002", "0.123456"]


def test_shortcuts_respect_the_focus(editor, page, path):
    editor.cell(1, 1).click()
    with page.expect_response("**/api/save?*"):
        page.keyboard.press("Control+s")
    assert editor.cell(1, 1).evaluate("cell => cell == document.activeElement")
    field = editor.field("Overlap value")
    for key in ["End", "7", "Control+z", "End", "5"]:
        field.press(key)
    with page.expect_response("**/api/save?*"):
        field.press("Control+s")
    assert path.read_text() == PAINTED.replace("0.1", "0.15")


def test_on_a_phone_messages_are_in_sight_and_the_grid_stays_put(open_editor, page, path):
    path.write_text("layout_seed: [1, 2]\nbayes_error: 0.6\n")
    page.set_viewport_size(PHONE)
    editor = open_editor(path)
    place = page.locator("#board").bounding_box()
    editor.cell(0, 3).click(button="right")
    editor.save("Not saved")
    for words in ("Saving replaces", "Not saved. bayes_error 0.6"):
        box = page.get_by_text(words).bounding_box()
        assert 0 <= box["y"] <= PHONE["height"] - box["height"] + 1
    assert page.locator("#board").bounding_box() == place
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
