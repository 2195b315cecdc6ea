"""What each section of the report shows for a few settings, side by side."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from mlp_overlap.analysis import summary
from mlp_overlap.analysis.tables import Analysis
from mlp_overlap.plans import Cell
from mlp_overlap.report.analysis import errors, layers
from mlp_overlap.report.analysis.lines import epoch_axis, log_axis, shared_range
from mlp_overlap.report.page import Block, Caption, Figure, Picker, Row
from mlp_overlap.report.theme import axis, title_of, width_colours

_MOST_WIDTHS = 5
_PAPERS_WIDTH = 15


class Panels:
    """The blocks of each section, for settings whose figures stand side by side."""

    def __init__(self, analysis: Analysis, settings: Sequence[Cell]) -> None:
        self.analysis, self.settings, self.plan = analysis, settings, analysis.plan
        self.name = " | ".join(map(summary.name_of, settings))

    def tables(self) -> list[Block]:
        final = self.analysis.final
        sizes, correlations = (
            [b for name, rows in self._each(final, number) for b in (Caption(name), table(rows))]
            for number, table in (
                ("Table 2", summary.size_table),
                ("Table 1", summary.correlation_table),
            )
        )
        return [
            "The share of pairs of units in each band of |correlation|, at the last epoch.",
            *correlations,
            "The effective size counts the independent patterns in the units’ outputs (the "
            "eigenvalues of their covariance) whose variance is at least 1/f of the strongest "
            "one’s. A unit is constant if it hardly moves, binary if it keeps to the two ends of "
            "its range, and otherwise graded.",
            *sizes,
        ]

    def units(self) -> list[Block]:
        layered = [width for width in self.plan.ladder() if width]
        *narrower, widest = sorted(layered)
        near = sorted(narrower, key=lambda w: abs(w - _PAPERS_WIDTH))[: _MOST_WIDTHS - 1]
        widths = [*sorted(near), widest]
        start = widths.index(_PAPERS_WIDTH if _PAPERS_WIDTH in widths else widest)
        return [Picker("Hidden units", {str(w): self._layer(w) for w in widths}, start)]

    def errors(self) -> list[Block]:
        return [
            self._through_training("Figure 5. Held-out error", "paper_error", "Squared error"),
            self._through_training("Figure 6. Training error", "train_loss", "Training loss"),
            self._through_training(
                "Held-out labels missed", "test_error", "Share", tickformat=".1~%"
            ),
            Caption(
                "Squared errors are means over points, classes and networks. The steep first "
                "epochs lie off to the left: double-click a figure to see them."
            ),
        ]

    def bias_and_variance(self) -> list[Block]:
        return [
            "The paper measures bias against the labels, so its bias holds the problem's noise.",
            self._through_training("Figure 7. Bias", "paper_bias", "Bias, noise included"),
            self._through_training("Figure 8. Variance", "paper_variance", "Variance"),
            "Against the true posterior, the noise falls away and the networks' own bias is left.",
            self._through_training("Bias² without the noise", "bias2", "Bias²"),
        ]

    def splits(self) -> list[Block]:
        minimum, final = self.analysis.at_minimum, self.analysis.final
        both = self._own(pd.concat([minimum, final]))
        y = axis("Squared error", **shared_range(both[["paper_error", "loss"]], from_zero=True))
        papers = {label: ("line", colour) for label, colour in errors.PAPER_TERMS.values()}
        ours = {label: ("square", colour) for label, colour in errors.POSTERIOR_TERMS.values()}
        paper, posterior = (partial(f, y=y) for f in (errors.paper_split, errors.posterior_split))
        return [
            self._row(minimum, "Figure 9. At the minimum", paper, papers),
            self._row(final, "Figure 10. At the end", paper),
            "The same, split against the true posterior. No classifier can remove the noise.",
            self._row(minimum, "At the minimum", posterior, ours),
            self._row(final, "At the end", posterior),
            Caption("As in the paper, the minimum is found on the held-out points themselves."),
        ]

    def shrinking(self) -> list[Block]:
        measures = self.analysis.measures.groupby("setting")
        curves = {
            title: errors.shrinking_curves(rows, measures.get_group(setting.index))
            for setting, (title, rows) in zip(
                self.settings, self._each(self.analysis.shrinking, "Units kept"), strict=True
            )
        }
        values = [value for own in curves.values() for curve in own for value in curve]
        y = log_axis(title_of("excess_error"), values)
        figures = [errors.shrinking_figure(title, own, y) for title, own in curves.items()]
        return [
            f"Each network of {self.plan.largest_width} units is stopped at its lowest validation "
            "loss. Units are removed one by one, and the output layer is refitted to the whole "
            "network's outputs, without labels.",
            Row(figures, errors.SHRINKING_KEY),
        ]

    def _layer(self, width: int) -> list[Block]:
        units, histograms = (
            table[(table["hidden_units"] == width) & (table["replicate"] == 0)]
            for table in (self.analysis.units, self.analysis.histograms)
        )
        activation, largest = self.plan.activation, self._own(units)["eigenvalue"].max()
        kinds = {f"Ends {kind}": ("line", colour) for kind, colour in layers.KIND_COLOURS.items()}
        strips, variances, eigenvalues = (
            partial(layers.histogram_figure, activation=activation),
            partial(layers.variance_figure, activation=activation),
            partial(layers.eigenvalue_figure, largest=largest),
        )
        thresholds = {"Largest ÷ 10, 40 and 60": ("dashed", layers.THRESHOLD_COLOUR)}
        cut = (
            f" Only its first {layers.MOST_UNITS} units are drawn."
            if width > layers.MOST_UNITS
            else ""
        )
        return [
            self._row(histograms, "Figures 1 and 2. Activations", strips),
            Caption(
                "Each strip is one unit's histogram, darker where its activations gather. "
                f"Figures 1 to 4 show the first replicate's network.{cut}"
            ),
            self._row(units, "Figure 3. Variances", variances, kinds),
            self._row(units, "Figure 4. Eigenvalues", eigenvalues, thresholds),
        ]

    def _through_training(self, title: str, column: str, label: str, **style: Any) -> Row:
        curves = self._own(self.analysis.curves)
        # The first epochs' errors would flatten the rest. Every minimum stays in view.
        start = min(self.plan.epochs / 20, self._own(self.analysis.at_minimum)["epoch"].min() / 3)
        shown = curves[curves["epoch"] >= start]
        x, y = epoch_axis(shown), axis(label, **shared_range(shown[column]), **style)
        key = {f"{w} units": ("line", c) for w, c in width_colours(self.plan.ladder()).items()}
        draw = partial(errors.through_training, column=column, x=x, y=y)
        return self._row(curves, title, draw, key)

    def _row(
        self,
        table: pd.DataFrame,
        title: str,
        draw: Callable[[str, pd.DataFrame], Figure],
        key: Mapping[str, tuple[str, str]] | None = None,
    ) -> Row:
        return Row([draw(*named) for named in self._each(table, title)], key or {})

    def _each(self, table: pd.DataFrame, title: str) -> list[tuple[str, pd.DataFrame]]:
        return [
            (f"{title}, {summary.name_of(setting)}", table[table["setting"] == setting.index])
            for setting in self.settings
        ]

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["setting"].isin([setting.index for setting in self.settings])]
