"""A finished run's result, read back from the server."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from mlp_overlap.analysis.tables import Analysis
from mlp_overlap.commands.results import AnalysisResult, GenerateResult, SweepResult, TrainResult
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.plans import Plan
from mlp_overlap.tracking.client.records import MODEL_URI
from mlp_overlap.tracking.client.settings import client_settings
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.publish.links import urls_of
from mlp_overlap.tracking.publish.serving import REGISTERED_URI, REQUEST, how_to_serve
from mlp_overlap.tracking.publish.stored import ADVICE, StoredStudy

AnyResult = SweepResult | AnalysisResult | TrainResult | GenerateResult
Address = tuple[str, Plan, str | None, str | None]


def load(run_id: str) -> Any:
    """Return what the command that made this run returned. No code that the run names is run.

    That is a `SweepResult` for a sweep or a table, and otherwise the command's own result.
    """
    with client_settings():
        stored = StoredStudy(Store(), run_id, "load")
        ui = stored.store.ui
        address = stored.run.info.run_id, stored.plan, ui.run_url(stored.run), ui.command
        return _READERS[stored.command](stored, address)


def _sweep(stored: StoredStudy, address: Address) -> SweepResult:
    plan, facts = stored.plan, stored.facts
    measures = stored.table("measures.parquet")
    words = measures.select_dtypes(exclude="number").dtypes.to_dict()  # As CSV cannot tell.
    patience = stored.optional_table("patience.csv", words)
    comparison = Comparison(
        plan,
        stored.settings,
        measures,
        stored.table("verdicts.csv").set_index("setting").filter(regex="^cost_"),
        stored.table("trials.csv", words),
        pd.DataFrame() if patience is None else patience,
        facts["shared_rows"],
        stored.optional_table("baselines.csv"),
    )
    advice = stored.file(ADVICE)
    tags, run_id, request = stored.run.data.tags, address[0], stored.file(REQUEST)
    scores = stored.optional_table("scores.csv")
    model, registered = tags.get(MODEL_URI), tags.get(REGISTERED_URI)
    serving: tuple[str, ...] = ()
    if model and request:
        serving = how_to_serve(stored.store.uri, run_id, model, registered, request.read_text())
    return SweepResult(
        *address,
        comparison=comparison,
        urls=urls_of(stored.store, stored.run, comparison),
        steps=tuple(facts["steps"]),
        advice=advice.read_text("utf-8") if advice else None,
        notes=tuple(facts["notes"]),
        opening=tuple(facts.get("opening", ())),
        model_uri=model,
        scores=scores,
        registered_uri=registered,
        serving=serving,
    )


def _analyze(stored: StoredStudy, address: Address) -> AnalysisResult:
    names = "analysis", "measures", "units", "histograms"
    files = [*(f"{name}.parquet" for name in names), "shrinking.csv"]
    analysis = Analysis(stored.plan, stored.settings, *map(stored.table, files))
    return AnalysisResult(*address, analysis=analysis)


def _train(stored: StoredStudy, address: Address) -> TrainResult:
    return TrainResult(
        *address,
        measures=stored.table("measures.parquet"),
        metrics=stored.facts["metrics"],
        model_uri=stored.run.data.tags.get(MODEL_URI),
    )


def _generate(stored: StoredStudy, address: Address) -> GenerateResult:
    return GenerateResult(*address, datasets=pd.DataFrame(stored.facts["datasets"]))


_READERS: dict[str, Callable[..., AnyResult]] = {
    "sweep": _sweep,
    "table": _sweep,
    "analyze": _analyze,
    "train": _train,
    "generate": _generate,
}
