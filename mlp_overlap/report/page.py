"""Text, tables and Plotly figures as one HTML page that needs no network."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import jinja2
import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from mlp_overlap.report.theme import LAYOUT, Spec

_DIGITS = 5


@dataclass(frozen=True)
class Figure:
    """Plotly traces and layout as plain data, which may hold arrays, series and NaN.

    `title` is shown as text. Plotly reads markup in the strings of `data` and `layout`, so pass
    whatever a user wrote through `html.escape` first. `frames` holds, for each stop of a `Slider`,
    the attributes that change, by the position of their trace.
    """

    title: str
    data: Sequence[Spec]
    layout: Spec
    height: int = 300
    frames: Sequence[Mapping[int, Spec]] = ()
    width: int = 250  # In a row, it takes a new line rather than be narrower than this.


@dataclass(frozen=True)
class Row:
    """Figures side by side where they fit. `key` explains them all: label → (mark, colour).

    A mark is `line`, `dashed`, `dot`, `ring`, `square`, `circle` or `diamond`.
    """

    figures: Sequence[Figure]
    key: Mapping[str, tuple[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Slider:
    """Moves the figures of a row through their frames, one for each of `stops`."""

    label: str
    stops: Sequence[str]
    row: Row
    start: int = 0


@dataclass(frozen=True)
class Picker:
    """Shows the blocks of one option at a time, at first those of the one at `start`.

    Pickers with the same `label` follow each other, wherever they have the option chosen.
    """

    label: str
    options: Mapping[str, Sequence["Block"]]
    start: int = 0


@dataclass(frozen=True)
class Caption:
    text: str


@dataclass(frozen=True)
class Notes:
    """What a reader should not miss."""

    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """A few answers in large type: question → (answer, detail)."""

    items: Mapping[str, tuple[str, str]]


# A string is a paragraph, and a data frame a table of text.
Block: TypeAlias = str | pd.DataFrame | Figure | Row | Slider | Picker | Caption | Notes | Facts


@dataclass(frozen=True)
class Section:
    """An empty `title` continues from the lead."""

    title: str
    blocks: Sequence[Block]


def render(title: str, lead: str, sections: Sequence[Section], kicker: str = "") -> str:
    """Return the page. Every string is escaped. `kicker` is a small line above the title."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "payload": _payload}
    return environment.get_template("page.html").render(
        title=title,
        lead=lead,
        kicker=kicker,
        sections=sections,
        theme=LAYOUT,
        plotly=get_plotlyjs(),  # The package ships no smaller bundle.
    )


def _payload(value: Any) -> str:
    """Write JSON that cannot end the script element that holds it."""
    return json.dumps(_plain(value), separators=(",", ":")).replace("<", "\\u003c")


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.{_DIGITS}g}") if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return value.tolist() if value.dtype.kind in "iub" else _plain(value.tolist())
    return value
