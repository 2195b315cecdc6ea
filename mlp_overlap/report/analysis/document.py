"""The report of an analysis: the paper's ten figures and two tables, and shrinking."""

from mlp_overlap.analysis import claims, summary
from mlp_overlap.analysis.tables import Analysis
from mlp_overlap.report.analysis.panels import Panels
from mlp_overlap.report.page import Block, Caption, Facts, Notes, Picker, Section, render

_ABREAST = 2
_MOST_GROUPS = 8


def analysis_report(analysis: Analysis) -> str:
    """Return the whole report as one HTML page."""
    plan, groups = analysis.plan, _groups(analysis)
    notes = summary.caveats(analysis)
    if (shown := sum(len(g.settings) for g in groups)) < len(analysis.settings):
        notes.append(f"The figures show {shown} settings. analysis.parquet has them all.")
    facts = summary.facts(analysis, groups[0].settings)
    sections = [Section("", [Facts(facts), *map(Caption, summary.terms(analysis)), Notes(notes)])]
    for title, blocks, needs_a_layer in (
        ("What each unit does", Panels.units, True),
        ("How many units are at work?", Panels.tables, True),
        ("Error through training", Panels.errors, False),
        ("Bias and variance through training", Panels.bias_and_variance, False),
        ("Bias and variance against width", Panels.splits, False),
        ("Shrinking", Panels.shrinking, True),
    ):
        if plan.largest_width or not needs_a_layer:
            options = {group.name: blocks(group) for group in groups}
            sections.append(Section(title, [Picker("Settings", options)]))
    if claims.repeats_the_paper(analysis):
        sections.append(Section("Does the paper reproduce?", _claims(analysis)))
    numbers: list[Block] = [
        summary.summary_table(analysis),
        Caption(summary.summary_caption(analysis)),
    ]
    sections.append(Section("In numbers", numbers))
    kicker = (
        f"{plan.name} · {plan.problem} · {plan.replicates} networks for each width · "
        f"{plan.test_size:,} held-out points · figures numbered as in Brad, Mihu and Breazu"
    )
    return render("Inside the hidden layer", summary.headline(analysis), sections, kicker)


def _claims(analysis: Analysis) -> list[Block]:
    table = claims.claims_table(analysis)
    return [
        claims.tally(table),
        table,
        Caption(
            "Each answer compares means, with no test of significance. Errors are taken up to "
            "epoch 750, as in the paper. It gives no learning rate or batch size, and ours may "
            "explain a difference."
        ),
    ]


def _groups(analysis: Analysis) -> list[Panels]:
    """Put settings side by side, by preference those that differ only in their initial weights."""
    others = len(analysis.settings) // len(analysis.plan.init_scale)  # It is the slowest factor.
    settings = sorted(analysis.settings, key=lambda setting: setting.index % others)
    starts = range(0, len(settings), _ABREAST)[:_MOST_GROUPS]
    return [Panels(analysis, settings[start : start + _ABREAST]) for start in starts]
