import shlex

import pytest

import mlp_overlap
from mlp_overlap.plans import load_plan

pytestmark = pytest.mark.browser

SQUARE = "layout: |\n  0 0 1\n  0 1 1\n  0 0 1\nsigma: 0.1\n"


@pytest.fixture
def editor(open_editor, path):
    path.write_text(SQUARE)
    return open_editor(path)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_sweep_of_the_saved_file_logs_the_bayes_errors_on_the_page(open_editor, path, noise):
    if noise:
        path.write_text(f"sigma: 0.1\nclasses: 3\nlabel_noise: {noise}\n")
    editor = open_editor(path)
    editor.choose("Class 2")
    editor.drag((0, 3), (3, 3))
    editor.page.get_by_role("slider").click(position={"x": 50, "y": 10})
    shown = [editor.settled("bayes-error")]
    editor.press("Add an overlap")
    shown.append(editor.settled("bayes-error"))
    editor.save()

    *_, plan = shlex.split(editor.page.locator("#commands code").first.text_content())
    result = mlp_overlap.sweep(plan, replicates=3, epochs=50, hidden_units=[2, 5])
    assert editor.picture()[-4].startswith("2222")
    assert sorted(result.verdicts.bayes_error) == sorted(map(float, shown))


def test_a_drag_paints_every_cell_on_its_way_and_is_undone_at_once(editor, path):
    editor.choose("Class 1")
    editor.drag((0, 0), (0, 2))
    editor.cell(2, 0).click(button="right")
    assert editor.picture() == ["101", "111", "10."]
    editor.press("Undo")
    editor.press("Undo")
    assert editor.picture() == ["001", "011", "001"]
    editor.press("Redo")
    editor.save()
    assert path.read_text() == "layout: |\n  1 0 1\n  1 1 1\n  1 0 1\nsigma: 0.1\n"


def test_the_keyboard_alone_can_paint_move_the_overlap_and_save(editor, page, path):
    page.get_by_role("slider").press("ArrowRight")
    sigma = float(editor.settled("sigma"))
    page.get_by_role("radio", name="Class 0").focus()
    for key in ["ArrowRight", "Tab", "Space", "Shift+ArrowDown", "ArrowRight", "Delete"]:
        page.keyboard.press(key)
    for key in ["ArrowRight", "ArrowRight", "0", "ArrowUp", "Enter", "Control+z", "Control+s"]:
        page.keyboard.press(key)
    page.get_by_text("Saved", exact=True).wait_for()
    assert sigma > 0.1
    assert path.read_text() == f"layout: |\n  1 0 1\n  1 . 0\n  0 0 1\nsigma: {sigma}\n"


def test_one_class_is_explained_and_not_saved(editor, page, path):
    editor.press("Clear")
    assert editor.settled("obstacle").startswith("The grid is empty")
    editor.cell(0, 0).click()
    assert editor.settled("obstacle").startswith("Class 1 has no cell")
    assert page.locator("#posterior").is_hidden()
    editor.press("Save")
    page.get_by_text("Not saved. Class 1 has no cell").wait_for()
    assert path.read_text() == SQUARE
    editor.choose("Class 1")
    editor.cell(2, 2).click()
    assert editor.settled("obstacle") == ""
    assert page.locator("#priors li").all_text_contents() == ["0 50.0%", "1 50.0%"]


def test_cells_classes_and_bounds_reach_the_file(editor, path):
    editor.enter("Cells along x0", 4)
    editor.enter("Cells along x1", 0)
    editor.field("Cells along x1").press("ArrowDown")
    editor.enter("Upper bound of x0", 2.5)
    editor.enter("Classes", 3)
    assert editor.picture() == ["011.", "001."]
    editor.press("Randomise")
    editor.page.get_by_role("gridcell", name="Class 2").first.wait_for()
    editor.enter("Classes", 2)
    assert sorted("".join(editor.picture())) == list("..000111")
    editor.save()
    assert load_plan(path).bounds == ((0, 2.5), (0, 1))


def test_a_list_of_overlaps_is_edited_one_at_a_time(open_editor, page, path):
    path.write_text("layout_seed: [3, 4]\n")
    editor = open_editor(path)
    editor.choose("0.3")
    assert editor.settled("bayes-error") == "0.300000"
    assert editor.settled("status") == "Saved"
    editor.press("Remove this overlap")
    editor.enter("Overlap value", 0.25)
    editor.save()
    assert path.read_text() == "layout_seed: [3, 4]\nbayes_error: [0.02, 0.1, 0.25]\n"

    sigma = editor.settled("sigma")
    editor.choose("Sigma")
    page.get_by_role("radio", name=sigma, exact=True, checked=True).wait_for()
    editor.save()
    assert load_plan(path).sigma[2] == float(sigma)


def test_a_layer_can_be_hidden(editor, page):
    page.get_by_role("checkbox", name="Boundary").uncheck()
    assert page.locator("#boundary").is_hidden()
    assert page.locator("#sample").is_visible()


def test_a_file_name_stays_text(open_editor, page, tmp_path):
    path = tmp_path / "<b>it's & mine.yaml"
    open_editor(path).save()
    assert page.locator("#file").text_content() == str(path)
    assert shlex.split(page.locator("#commands code").first.text_content())[-1] == str(path)


@pytest.mark.parametrize("size", [(1024, 768), (1366, 650), (1920, 1080)])
def test_the_page_fits_the_screen(editor, page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    editor.press("Hard, 2 classes")
    editor.settled("bayes-error")
    extent = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    assert tuple(page.evaluate(extent)) == size
    assert page.locator("#plot").bounding_box()["width"] > 0.3 * size[0]
