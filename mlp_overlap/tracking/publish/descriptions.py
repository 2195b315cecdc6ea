"""The Markdown that MLflow shows on a sweep's run and on its experiment."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.caveats import caveats
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.summaries import summaries
from mlp_overlap.tracking.publish.pictures import HEADLINE

REPORT = "report.html"

_LONGEST = 5_000  # Azure ML's limit on a tag. MLflow's own is 8,000.
_MOST_ROWS = 16
_LONGEST_NOTE = 600
_ACTIVE = re.compile(r"[\\`*_\[\]<>&#|~!$@/\r\n]|^[-+\s]|(?<=www)\.", re.IGNORECASE)
_LATEST = "Open the latest comparison of size and duration"


def run_description(
    comparison: Comparison, run_id: str, links: Mapping[str, str], notes: Sequence[str] = ()
) -> str:
    """The links follow the verdict at once: in a folded description, only two lines take clicks."""
    anchors = " · ".join(f"[{title}]({link})" for title, link in links.items())
    parts = [f"{_text(sentences.headline(comparison))} {anchors}"]
    for table, caption in summaries(comparison):
        rest = f" The report has all {len(table)} rows." if len(table) > _MOST_ROWS else ""
        parts += [_table(table.head(_MOST_ROWS)), _text(caption + rest)]
    parts.append(f"![The strategies compared](get-artifact?path={HEADLINE}&run_uuid={run_id})")
    told = *sentences.ranking(comparison), *caveats(comparison), *notes
    parts += (_text(note[:_LONGEST_NOTE]) for note in told)
    while len(description := "\n\n".join(parts)) > _LONGEST:
        parts.pop()
    return description


def experiment_description(current: str, link: str) -> str:
    """Fill an empty description, or renew our own link in it. No other text is touched."""
    ours = f"[{_LATEST}]({link})"
    return re.sub(rf"\[{_LATEST}\]\(#/\S*?\)", ours, current) if current else ours


def _table(frame: pd.DataFrame) -> str:
    """MLflow gives cells no padding, so each ends with a wide space."""
    header, *rows = (
        "|" + "".join(f"{_text(str(cell))}&emsp;|" for cell in row)
        for row in (frame.columns, *frame.to_numpy())
    )
    return "\n".join([header, "|" + "--:|" * len(frame.columns), *rows])


def _text(words: str) -> str:
    """Write whatever Markdown or HTML could act on as a character reference."""
    return _ACTIVE.sub(lambda m: f"&#{ord(m[0])};", words)
