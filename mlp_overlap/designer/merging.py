"""Put what the page changed together with what others changed in the file meanwhile."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from mlp_overlap._core.errors import InputError
from mlp_overlap.designer.draft import Draft

Side = Literal["page", "file"]

# The fields of a part make sense only together, so they all come from one side.
_PARTS = {
    "the grid": ("layout", "classes"),
    "the bounds": ("bounds",),
    "the overlap": ("measure", "overlaps"),
}


class Version(BaseModel):
    """The problem in a file at one moment. `draft` is None while the file is missing or empty.

    `recipe` spells out the keys that deal random layouts, of which a draft shows only the first.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    draft: Draft | None = None
    recipe: str = ""


class ConflictError(InputError):
    """The page and the file changed the same thing in different ways."""


def merge(page: Draft, base: Version, file: Version, prefer: Side | None = None) -> Draft:
    """Apply to `file` what `page` changed since `base`. In a conflict, `prefer` decides."""
    if file.draft is None:
        return page
    merged: dict[str, Any] = {}
    conflicts = []
    for part, fields in _PARTS.items():
        old, ours, theirs = (
            draft and {name: getattr(draft, name) for name in fields}
            for draft in (base.draft, page, file.draft)
        )
        dealt_anew = part == "the grid" and file.recipe not in {"", base.recipe}
        if ours in (old, theirs):
            merged |= theirs or {}
        elif theirs == old and not dealt_anew:
            merged |= ours or {}
        elif part == "the grid" and (grid := _merge_cells(page, base, file, prefer)):
            merged |= grid
        else:
            conflicts.append(part)
            merged |= (ours if prefer == "page" else theirs) or {}
    if conflicts and not prefer:
        raise ConflictError(
            f"Both this page and someone else changed {' and '.join(conflicts)} "
            "since the page last read the file."
        )
    shown = page.shown if merged["overlaps"] == page.overlaps else 0
    return Draft(**merged, shown=shown)


def _merge_cells(page: Draft, base: Version, file: Version, prefer: Side | None) -> dict[str, Any]:
    """Join two paintings of one grid cell by cell. The result is empty if that cannot be done."""
    if base.draft is None or file.draft is None or file.recipe:
        return {}
    old, ours, theirs = (np.array(draft.layout) for draft in (base.draft, page, file.draft))
    if not old.shape == ours.shape == theirs.shape:
        return {}
    disputed = (ours != old) & (theirs != old) & (ours != theirs)
    if disputed.any() and not prefer:
        return {}
    layout = np.where((ours == old) | (disputed & (prefer == "file")), theirs, ours)
    return {"layout": layout.tolist(), "classes": max(layout.max() + 1, 2)}
