"""Ways to say which class each cell of a grid belongs to."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mlp_overlap._core.arrays import IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.problems.built_in import finite_array
from mlp_overlap.problems.problem import MAX_CLASSES

EMPTY = -1
MAX_CELLS = 100_000
MAX_AXES = 30


def checked_layout(layout: ArrayLike) -> IntArray:
    """Read nested lists in which `layout[i][j]` is the class of cell i along x0, j along x1."""
    expected = f"a regular nested list of classes (0 to {MAX_CLASSES - 1}, or -1 for an empty cell)"
    cells = finite_array(layout, "layout", expected)
    if not cells.ndim or (cells % 1).any() or cells.min() < EMPTY or cells.max() >= MAX_CLASSES:
        raise InputError(f"layout must be {expected}.")
    _count_cells(cells.shape)
    return cells.astype(int)


def random_layout(
    cells: Sequence[int], classes: int = 2, empty_cells: int = 0, seed: int = 0
) -> IntArray:
    """Deal the occupied cells to the classes as evenly as possible, in a random order."""
    total = _count_cells(cells)
    if total - empty_cells < classes:
        raise InputError(
            f"classes: {classes} classes need a cell each, but the grid has {total} "
            f"and empty_cells takes {empty_cells}."
        )
    dealt = np.concatenate([np.arange(total - empty_cells) % classes, np.full(empty_cells, EMPTY)])
    return np.random.default_rng(seed).permutation(dealt).reshape(cells)


def layout_from_lists(cells: Sequence[int], prototypes: Sequence[Sequence[int]]) -> IntArray:
    """Read Verley's lists S_c: each class's cells, counted from 1 with the first axis fastest."""
    flat = np.full(_count_cells(cells), EMPTY)
    for label, numbers in enumerate(prototypes):
        if not numbers:
            raise InputError(f"prototypes: class {label} has no cell. Each needs at least one.")
        for number in numbers:
            if not 1 <= number <= flat.size:
                raise InputError(f"prototypes: cell {number} is not between 1 and {flat.size}.")
            if flat[number - 1] != EMPTY:
                raise InputError(f"prototypes: cell {number} is listed twice.")
            flat[number - 1] = label
    return flat.reshape(cells, order="F")


def layout_from_picture(picture: str) -> IntArray:
    """Read two axes as they are plotted: x0 runs to the right, x1 upward, and `.` is empty.

    Cells are separated by spaces, or are single characters.
    """
    lines = [line.split() for line in picture.splitlines() if line.strip()]
    if len(lines) < 2:
        raise InputError(
            "layout: a picture needs a line for each row. Write `layout: |` and the rows "
            "beneath it, or give a nested list."
        )
    rows = [list(line[0]) for line in lines] if all(len(line) == 1 for line in lines) else lines
    for number, row in enumerate(rows, start=1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"layout: row {number} of the picture has {len(row)} cells, "
                f"but the first has {len(rows[0])}."
            )
        if strange := [cell for cell in row if cell not in {".", "-1"} and not cell.isdecimal()]:
            raise InputError(
                f"layout: row {number} of the picture holds {strange[0]!r}. "
                "Use a class number, or . for an empty cell."
            )
    classes = [[EMPTY if cell == "." else int(cell) for cell in row] for row in rows]
    return checked_layout(classes)[::-1].T


def picture_of(layout: IntArray) -> str:
    """Write a two-axis layout as the picture that `layout_from_picture` reads."""
    width = len(str(layout.max()))
    return "".join(
        " ".join(("." if cell == EMPTY else str(cell)).ljust(width) for cell in row).rstrip() + "\n"
        for row in layout.T[::-1]
    )


def _count_cells(cells: Sequence[int]) -> int:
    total = math.prod(cells)
    if total > MAX_CELLS or len(cells) > MAX_AXES:
        raise InputError(
            f"cells: {total:,} cells on {len(cells)} axes is past the limit of "
            f"{MAX_CELLS:,} cells and {MAX_AXES} axes."
        )
    return total
