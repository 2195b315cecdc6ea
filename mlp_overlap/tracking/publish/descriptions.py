"""The Markdown that MLflow shows on a study's runs and on its experiment.

Links come first, since only the first two lines of a folded description take clicks.
"""

import re
from collections.abc import Mapping, Sequence

import pandas as pd
from mlflow.entities import Run

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.caveats import caveats
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.summaries import summaries
from mlp_overlap.tracking.client.ui import run_link
from mlp_overlap.tracking.publish.pictures import THUMBNAIL

REPORT = "report.html"
COMPARE = "Compare the strategies"

_LONGEST = 5_000  # Azure ML's limit on a tag. MLflow's own is 8,000.
_MOST_ROWS = 16
_LONGEST_NOTE = 600
_ACTIVE = re.compile(r"[\\`*_\[\]<>&#|~!$@/\r\n]|^[-+\s]|(?<=www)\.", re.IGNORECASE)
_LATEST = "Open the latest comparison"
# All that we have ever written on an experiment: that link, and since then the words that follow.
_OUR_LINE = re.compile(
    rf"\[{_LATEST}[a-z ]*\]\(#/\S*?\)( · \[Report\]\(#/\S*?\) · [^\n]*?\(\d{{4}}-\d\d-\d\d\))?"
)


def run_description(
    comparison: Comparison,
    run_id: str,
    links: Mapping[str, str],
    notes: Sequence[str] = (),
    opening: Sequence[str] = (),
) -> str:
    parts = [_anchors(links), *map(as_text, (*opening, sentences.headline(comparison)))]
    for table, caption in summaries(comparison):
        if "verdict" in table:  # Any wider, it would push the run's details off the page.
            table, caption = table.loc[:, :"verdict"], caption.partition(". ")[0].rstrip(".") + "."
        rest = f" The report has all {len(table)} rows." if len(table) > _MOST_ROWS else ""
        parts += [_table(table.head(_MOST_ROWS)), as_text(caption + rest)]
    parts.append(f"![The strategies compared](get-artifact?path={THUMBNAIL}&run_uuid={run_id})")
    told = *sentences.ranking(comparison), *caveats(comparison), *notes
    parts += (as_text(note[:_LONGEST_NOTE]) for note in told)
    while len(description := "\n\n".join(filter(None, parts))) > _LONGEST:
        parts.pop()
    return description


def strategy_description(comparison: Comparison, strategy: str, study: Run) -> str:
    links = {"The study": run_link(study), "Report": run_link(study, REPORT)}
    meaning = f"The strategy {strategy} is {sentences.phrase_of(comparison.plan, strategy)}."
    return "\n\n".join([_anchors(links), as_text(f"{meaning} {sentences.headline(comparison)}")])


def curve_description(study: Run) -> str:
    meaning = "Each metric is a mean over the replicates, with the epoch as its step."
    return f"{_anchors({'The study': run_link(study)})}\n\n{meaning}"


def experiment_description(current: str, link: str, study: Run, verdict: str) -> str:
    """Fill an empty description, or renew our own line in it. No other text is touched."""
    date = pd.Timestamp(study.info.start_time, unit="ms").date()
    anchors = _anchors({_LATEST: link, "Report": run_link(study, REPORT)})
    ours = f"{anchors} · {as_text(verdict)} ({date})"
    return _OUR_LINE.sub(lambda _: ours, current) if current else ours


def as_text(words: str) -> str:
    """Write whatever Markdown or HTML could act on as a character reference."""
    return _ACTIVE.sub(lambda m: f"&#{ord(m[0])};", words)


def _anchors(links: Mapping[str, str]) -> str:
    return " · ".join(f"[{title}]({link})" for title, link in links.items())


def _table(frame: pd.DataFrame) -> str:
    """MLflow gives cells no padding, so each ends with a wide space."""
    header, *rows = (
        "|" + "".join(f"{as_text(str(cell))}&emsp;|" for cell in row)
        for row in (frame.columns, *frame.to_numpy())
    )
    return "\n".join([header, "|" + "--:|" * len(frame.columns), *rows])
