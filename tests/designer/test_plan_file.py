import errno
import os
import shlex
from pathlib import Path

import pytest

from mlp_overlap._core.errors import InputError
from mlp_overlap.designer.examples import EXAMPLES
from mlp_overlap.designer.plan_file import PlanFile
from mlp_overlap.plans import load_plan
from mlp_overlap.plans.loading import SHIPPED, keys_of
from mlp_overlap.plans.settings import layout_of

LESSON = """\
# Lesson 3
name: 'Über #3'   # as in the handout
Bayes error:
    - 0.1  # easy
    - 0.2

# The problem
cells: 2x2
layout_seed: [1, 2]

# Training
hidden-units: 2:50
learning_rate:   1e-3
"""

PLANS = [
    LESSON,
    LESSON.replace("\n", "\r\n"),
    "name: defaults",
    "cells: 3x2\nprototypes:\n- [1, 2]\n- [6]\nsigma: 0.2\nbounds: [-1, 1]\nepochs: 7\n",
    "layout: |\n  01\n  10\n\n# noise\nlabel_noise: [0.01, 0.015]\ncheckpoints:\n  every: 500\n",
    "%YAML 1.1\n---\n  cells: [3x3, 4x4]\n  hidden_units: 2:50\n...\n",
    '# JSON\n{"sigma": [0.1, 0.2],\n "checkpoints": {"every": 500}, "name": "é"}',
    r'{"name": "\u00e9 in ASCII"}',
    LESSON.replace("\n", "\r"),
    "sigma:\N{NO-BREAK SPACE}0.1\N{NO-BREAK SPACE}# pasted\nepochs:\N{NO-BREAK SPACE}7\n",
    "layout: |\n    01\n    10\n  # a comment\nsigma: 0.1\n",
    "layout: |\n    01\n    10\n   # a comment",
    "cells: 2x2\n      # a comment\nsigma: 0.1\n",
    "checkpoints:\n  every: 500\n    # a comment\n",
]


def edit(path, **changes):
    file = PlanFile(path)
    file.save(file.draft().model_copy(update=changes), file.version())


@pytest.mark.parametrize("text", PLANS)
def test_opening_and_saving_changes_no_byte(path, text):
    path.write_bytes(text.encode())
    edit(path)
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize("text", PLANS)
def test_a_new_problem_leaves_the_rest_of_the_plan(path, text):
    path.write_bytes(text.encode())
    before = load_plan(path)
    draft = EXAMPLES["hard"].model_copy(update={"bounds": ((0, 2), (-1e-7, 1))})
    PlanFile(path).save(draft, PlanFile(path).version())
    assert PlanFile(path).draft() == draft
    assert load_plan(path) == load_plan(
        before, layout=draft.layout, sigma=0.05, bounds=draft.bounds
    )


@pytest.mark.parametrize("name", SHIPPED)
def test_editing_a_shipped_plan_changes_only_what_was_edited(path, name):
    keys = keys_of(name) | {"problem": "grid"}
    path.write_text("".join(f"{key}: {value}\n" for key, value in keys.items()))
    edit(path, measure="sigma", overlaps=(0.1, 0.2))
    assert load_plan(path) == load_plan(keys, sigma=[0.1, 0.2])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_order_and_spelling_survive_an_edit(path, newline):
    path.write_bytes(LESSON.replace("\n", newline).encode())
    edit(path, layout=[[0, 1], [-1, 0]], overlaps=(0.1, 0.15))
    expected = LESSON.replace(
        "Bayes error:\n    - 0.1  # easy\n    - 0.2\n", "# easy\nbayes_error: [0.1, 0.15]\n"
    ).replace("cells: 2x2\nlayout_seed: [1, 2]\n", "layout: |\n  1 0\n  0 .\n")
    assert path.read_bytes().decode() == expected.replace("\n", newline)


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [("σ→∞ ✓ 😀 ±×", "utf-8"), ("leçon n°3 à côté", "cp1252"), ("é", "utf-16")],
)
def test_a_comment_keeps_its_letters_in_any_encoding(path, comment, encoding):
    path.write_text(f"# {comment}\nsigma: 0.1\n", encoding)
    edit(path, overlaps=(0.2,))
    assert path.read_text(encoding) == f"# {comment}\nsigma: 0.2\n"


def test_random_layouts_stay_random_when_only_the_overlap_moves(path):
    path.write_text(LESSON, "utf-8")
    edit(path, measure="sigma", overlaps=(0.3,))
    plan = load_plan(path)
    assert (plan.layout_seed, plan.sigma, plan.bayes_error) == ((1, 2), (0.3,), None)


@pytest.mark.parametrize("layout", [[[0], [1], [-1]], [[0, 1]], [list(range(12))]])
def test_a_single_row_or_column_is_read_back(path, layout):
    edit(path, layout=layout, classes=max(map(max, layout)) + 1)
    assert layout_of(load_plan(path)).tolist() == layout


@pytest.mark.parametrize("text", ["", "\n", "# To be drawn", "---\n"])
def test_an_empty_file_is_a_new_plan(path, text):
    path.write_text(text)
    edit(path)
    assert PlanFile(path).version().draft == EXAMPLES["easy"]
    assert path.read_text().startswith(text.strip())


def test_other_keys_are_kept_as_written_and_their_code_never_runs(path):
    code, trace = path.with_name("mine.py"), path.with_name("ran")
    code.write_text(f"open({str(trace)!r}, 'w').close()")
    others = (
        f"model: {code}:build\nstrategies: [size, {{dropout: [0.1,0.3]}}]\n"
        "of a later release:   True\ntune:\n    learning_rate:\n      - 3e-3  # slow\n"
    )
    path.write_text(others)
    edit(path, overlaps=(0.25,))
    assert path.read_text() == f"{others}bayes_error: 0.25\n"
    path.write_text(f"problem: {code}:Mine\n")
    with pytest.raises(InputError, match="The editor draws grids"):
        edit(path)
    assert not trace.exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"overlaps": (0.1, 0.6)}, "0.6 cannot be reached"),
        ({"overlaps": (0.1, 0.1)}, "listed twice"),
        ({"layout": [[0, 0], [0, 0]]}, "Class 1 has no cell"),
        ({"bounds": ((1, 0), (0, 1))}, "low < high"),
    ],
)
def test_a_plan_that_a_sweep_would_refuse_is_not_written(path, changes, message):
    path.write_text(LESSON, "utf-8")
    with pytest.raises(InputError, match=message):
        edit(path, **changes)
    assert path.read_text("utf-8") == LESSON


def test_a_full_disk_leaves_the_old_file_whole(path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path.write_text(LESSON, "utf-8")
    neighbours = set(path.parent.iterdir())
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="cannot be written: No space left"):
        edit(path, overlaps=(0.3,))
    assert path.read_text("utf-8") == LESSON
    assert set(path.parent.iterdir()) == neighbours


def test_a_link_and_the_permissions_are_kept(path):
    target = path.with_name("target.yaml")
    target.write_text("sigma: 0.1\n")
    target.chmod(0o640)
    path.symlink_to(target)
    edit(path, overlaps=(0.3,))
    assert path.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("sigma: 0.3\n", 0o640)


@pytest.mark.parametrize(
    ("name", "argument"),
    [("it's $(mine).yaml", "it's $(mine).yaml"), ("quick", "./quick"), ("-a.yaml", "./-a.yaml")],
)
def test_the_commands_name_the_file_and_nothing_else(name, argument):
    assert [shlex.split(command) for command in PlanFile(Path(name)).commands] == [
        ["mlp-overlap", "sweep", "--plan", argument],
        ["mlp-overlap", "generate", "--plan", argument],
    ]
