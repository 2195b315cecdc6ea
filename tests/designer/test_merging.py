"""Saving a file that someone else has changed since the page read it."""

import pytest

from mlp_overlap.designer.merging import ConflictError
from mlp_overlap.designer.plan_file import PlanFile

DRAWN = "layout: |\n  0 0 1\n  0 1 1\nsigma: 0.1\n"
RANDOM = "cells: 3x2\nlayout_seed: 0\nsigma: 0.1\n"


def saver(path, before, meanwhile):
    """Load `before`, flip the bottom left cell, and return a function that saves the result."""
    file = PlanFile(path)
    path.write_text(before)
    base, draft = file.version(), file.draft().model_copy(deep=True)
    draft.layout[0][0] = int(not draft.layout[0][0])
    path.write_text(meanwhile)
    return lambda prefer=None, **changes: file.save(draft.model_copy(update=changes), base, prefer)


@pytest.mark.parametrize(
    "meanwhile",
    [
        DRAWN + "epochs: 9\n",
        DRAWN + "bounds: [-1, 1]\n",
        DRAWN.replace("0.1", "[0.2, 0.3]"),
        DRAWN.replace("sigma", "bayes_error"),
        DRAWN.replace("0 0 1", "0 2 ."),
        DRAWN.replace("0 1 1", "1 1 1"),
    ],
)
def test_only_the_painted_cell_is_applied(path, meanwhile):
    version = saver(path, DRAWN, meanwhile)()
    assert path.read_text() == meanwhile.replace("0 1 1", "1 1 1")
    assert version == PlanFile(path).version()


def test_a_new_seed_is_kept_when_only_the_overlap_moved(path):
    path.write_text(RANDOM)
    layout = PlanFile(path).draft().layout
    saver(path, RANDOM, RANDOM.replace("seed: 0", "seed: 5"))(layout=layout, overlaps=(0.2,))
    assert path.read_text() == "cells: 3x2\nlayout_seed: 5\nsigma: 0.2\n"


@pytest.mark.parametrize(
    ("before", "meanwhile"),
    [
        (DRAWN, DRAWN.replace("0 1 1", ". 1 1")),
        (DRAWN, DRAWN.replace("0 1 1\n", "0 1 1\n  0 0 0\n")),
        (DRAWN, RANDOM),
        (RANDOM, RANDOM.replace("seed: 0", "seed: 5")),
        (RANDOM, RANDOM.replace("seed: 0", "seed: [0, 1]")),  # The same first layout.
        ("", DRAWN),
    ],
)
def test_a_conflict_writes_nothing_until_it_is_decided(path, before, meanwhile):
    save = saver(path, before, meanwhile)
    with pytest.raises(ConflictError, match="changed the grid"):
        save()
    assert path.read_text() == meanwhile
    save("file")
    assert path.read_text() == meanwhile
    assert save("page") == PlanFile(path).version()
    assert path.read_text() != meanwhile


@pytest.mark.parametrize(("prefer", "sigma"), [("page", "0.3"), ("file", "0.2")])
def test_a_decision_touches_only_what_is_in_conflict(path, prefer, sigma):
    meanwhile = DRAWN.replace("0.1", "0.2") + "bounds: [-1, 1]\n"
    saver(path, DRAWN, meanwhile)(prefer, overlaps=(0.3,))
    assert path.read_text() == meanwhile.replace("0 1 1", "1 1 1").replace("0.2", sigma)
