"""The model that a table's study ends in: its members, its score, and its place in MLflow."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from statistics import median_high
from typing import Any

import numpy as np
import pandas as pd

from mlp_overlap.analysis.shrinking import shrink
from mlp_overlap.commands.searching import Searched
from mlp_overlap.comparison import worth
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.held_out import HeldOut
from mlp_overlap.comparison.scorecard import Scorecard, scorecard_of
from mlp_overlap.models.network import Network
from mlp_overlap.tables.messages import counted
from mlp_overlap.tables.preparing.sources import TableSplits
from mlp_overlap.tracking.client.registry import Registration, register_model
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish.descriptions import as_text
from mlp_overlap.tracking.publish.serving import (
    REGISTERED_URI,
    REQUEST,
    example_request,
    invented_row,
)

_LONGEST_DESCRIPTION = 5_000


@dataclass(frozen=True, eq=False)
class Delivery:
    """A logged model. `opening` says what it predicts and how well, and `note` what it is."""

    uri: str
    scorecard: Scorecard
    opening: list[str]
    note: str
    request: str


def members_of(searched: Searched, comparison: Comparison) -> dict[int, Network]:
    """Return each split's network with the lowest validation loss, unless all of them diverged."""
    finite = comparison.measures.dropna(subset="val_loss")
    chosen = finite.loc[finite.groupby("replicate")["val_loss"].idxmin()]
    members: dict[int, Network] = {}
    for _, alike in chosen.groupby(["setting", *comparison.plan.chosen_knobs]):
        row = alike.to_dict("records")[0]
        curve = searched.curve(row["setting"], row)
        members |= {index: curve.best_network(index) for index in alike["replicate"].tolist()}
    return dict(sorted(members.items()))


def shrunk(splits: TableSplits, members: Mapping[int, Network]) -> dict[int, Network]:
    """Shrink each network on its own training and validation rows, which leaves its test unseen."""

    def seen(index: int) -> Any:
        split = splits.split(index)
        return splits.encoded(index, np.r_[split.train, split.val]).x

    return {index: shrink(network, seen(index)) for index, network in members.items()}


def deliver(
    log: StudyLog,
    comparison: Comparison,
    splits: TableSplits,
    members: Mapping[int, Network],
    tested: HeldOut,
    asked: Mapping[str, Any],
) -> Delivery:
    """Log the mean of the `members` as one model, with its scores."""
    from mlp_overlap.tracking.publish.table_models import save_classifier  # Imports TensorFlow.

    table, encoders = splits.table, [splits.encoder(index) for index in members]
    card = scorecard_of(tested, table, comparison.score, splits.shared_rows)
    for name, frame in vars(card).items():
        log.log_text(f"{name}.csv", frame.to_csv(index=False))

    invented = invented_row(table, encoders[0])
    example: pd.DataFrame = table.features.head() if asked.get("upload_rows") else invented
    request = example_request(invented)
    log.log_text(REQUEST, request)

    widths = [network.architecture.hidden_units for network in members.values()]
    size = "hidden_units_kept" if asked.get("shrink") else "model_hidden_units"
    uri = log.log_model(
        partial(save_classifier, table, encoders, [*members.values()], example),
        card.metrics | {"model_members": len(members), size: median_high(widths)},
    )
    sizes = " to ".join(map(str, dict.fromkeys([min(widths), max(widths)])))
    how = "shrunk to" if asked.get("shrink") else "with"
    note = (
        f"The model is {uri}, the mean of {counted(len(members), 'network')}: each split's best on "
        f"its validation rows, {how} {sizes} hidden units."
    )
    return Delivery(uri, card, worth.opening(table, card.scores), note, request)


def register(log: StudyLog, name: str, delivery: Delivery) -> Registration:
    """Queue a new version in the registry, described so that it can be used from there alone."""
    told = "\n\n".join(map(as_text, delivery.opening))
    description = f"{told}\n\nAn example request for `/invocations`:\n\n    {delivery.request}"
    if len(description) > _LONGEST_DESCRIPTION:
        description = f"{told}\n\nThe source run has an example request, `{REQUEST}`."
    registration = register_model(log, name, description[:_LONGEST_DESCRIPTION])

    def tag() -> None:
        if registration.uri:
            log.store.client.set_tag(log.run_id, REGISTERED_URI, registration.uri, True)

    log.send(tag, "the run's link to the registry", optional=True)
    return registration
