"""A sweep's `report.html`."""

from collections.abc import Sequence

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.report import answer, boundaries, landscape, overlearning, strategies
from mlp_overlap.report.page import Caption, Section, render
from mlp_overlap.report.trends import examples_of


def sweep_report(
    comparison: Comparison, curves: boundaries.Curves, notes: Sequence[str] = ()
) -> str:
    """Return the page. Samples are drawn only for generated problems, never for a user's rows."""
    sections = [answer.section(comparison, notes)]
    if comparison.headline.pairs:
        sections += [strategies.section(comparison), *_selection(comparison)]
        sections += [landscape.section(comparison), overlearning.learning_section(comparison)]
        if comparison.settings[0].problem:
            sections.append(boundaries.section(comparison, curves))
        sections.append(overlearning.replay_section(comparison))
        sections.append(overlearning.weights_section(comparison))
    kicker = f"mlp-overlap · {comparison.plan.name}"
    return render(answer.title(comparison), sentences.headline(comparison), sections, kicker)


def _selection(comparison: Comparison) -> list[Section]:
    shown, total = len(examples_of(comparison)), len(comparison.settings)
    note = f"Figures of single settings show up to {shown} of the {total}."
    return [Section("", [Caption(note)])] if shown < total else []
