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
    """Return the page. Samples are drawn only for generated problems, never for a user's rows."""
    sections = [answer.section(comparison, notes)]
    sections += [Section("What to do", advice)] if advice else []
    if comparison.headline.pairs:
        widths = comparison.measures["hidden_units"].nunique() > 1
        sections += [strategies.section(comparison), *_selection(comparison)]
        sections += ladders.sections(comparison)
        sections += [landscape.section(comparison)] if widths else []
        sections.append(overlearning.learning_section(comparison))
        sections += [] if comparison.shared_rows else [boundaries.section(comparison, curves)]
        sections.append(overlearning.replay_section(comparison))
        sections += [overlearning.weights_section(comparison, curves)] if widths else []
    kicker = f"mlp-overlap · {comparison.plan.name}"
    return render(sentences.title(comparison), sentences.headline(comparison), sections, kicker)


def _selection(comparison: Comparison) -> list[Section]:
    shown, total = len(examples_of(comparison)), len(comparison.settings)
    note = f"Figures of single settings show up to {shown} of the {total}."
    return [Section("", [Caption(note)])] if shown < total else []
