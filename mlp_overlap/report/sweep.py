"""A sweep's `report.html`."""

from collections.abc import Sequence

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.report import answer, boundaries, ladders, landscape, overlearning, strategies
from mlp_overlap.report.page import Caption, Section, render
from mlp_overlap.report.trends import examples_of


def sweep_report(
    comparison: Comparison,
    curves: boundaries.Curves,
    advice: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> str:
    sections = [answer.section(comparison, notes), *to_do(advice), *evidence(comparison, curves)]
    title, lead = sentences.title(comparison), sentences.headline(comparison)
    return render(title, lead, sections, kicker(comparison))


def to_do(advice: Sequence[str]) -> list[Section]:
    title = "What to do"
    return [Section(title, [step.removeprefix(f"{title}: ") for step in advice])] if advice else []


def kicker(comparison: Comparison) -> str:
    return f"mlp-overlap · {comparison.plan.name}"


def evidence(comparison: Comparison, curves: boundaries.Curves) -> list[Section]:
    """Return the figures behind a verdict. Samples are drawn for problems, never for a table."""
    if not comparison.headline.pairs:
        return []
    widths = comparison.measures["hidden_units"].nunique() > 1
    return [
        strategies.section(comparison),
        *_selection(comparison),
        *ladders.sections(comparison),
        *([landscape.section(comparison)] if widths else []),
        overlearning.learning_section(comparison),
        *([] if comparison.shared_rows else [boundaries.section(comparison, curves)]),
        overlearning.replay_section(comparison),
        *([overlearning.weights_section(comparison, curves)] if widths else []),
    ]


def _selection(comparison: Comparison) -> list[Section]:
    shown, total = len(examples_of(comparison)), len(comparison.settings)
    note = f"Figures of single settings show up to {shown} of the {total}."
    return [Section("", [Caption(note)])] if shown < total else []
