"""What earlier releases stored must open. Each folder here is what one format looked like."""

import html
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric

from mlp_overlap import load, sweep, table
from mlp_overlap.engine import training
from mlp_overlap.plans import load_plan
from mlp_overlap.plugin.source import SamplesSource
from mlp_overlap.tracking.client.folder import Folder
from tests.formats.record import rows
from tests.studies import TINY, history, runs_of


def each_format_of(sample):
    """A format's folder holds only those things whose format it raised."""
    folders = sorted(path.parent for path in Path(__file__).parent.glob(f"format-*/{sample}"))
    assert folders
    return pytest.mark.parametrize("stored", folders, ids=lambda path: path.name)


@each_format_of("plan.yaml")
def test_a_plan_opens(stored):
    assert load_plan(stored / "plan.yaml") == load_plan(**TINY)


@each_format_of("source.json")
def test_a_dataset_opens(stored, client):
    source = SamplesSource.from_dict(json.loads((stored / "source.json").read_text()))
    run_id = client.create_run("0").info.run_id
    client.log_artifact(run_id, stored / "samples.parquet")
    loaded = replace(source, run_id=run_id, path="samples.parquet").load()
    assert loaded.equals(pd.read_parquet(stored / "samples.parquet"))


@each_format_of("progress")
def test_saved_progress_resumes_to_its_results_without_training(stored, client, monkeypatch):
    shutil.copytree(stored / "progress", Folder("saved").path)
    run_id = client.create_run("0", tags={"mlp_overlap.key": "saved"}).info.run_id
    monkeypatch.setattr(training, "train", lambda *_: pytest.fail("It trained again."))
    expected = pd.read_csv(stored / "verdicts.csv")
    if stored.name == "format-1":  # Its rule for "too short" named a winner all the same.
        expected = expected.assign(verdict="too_short")
    pd.testing.assert_frame_equal(
        sweep(resume=run_id).verdicts[expected.columns], expected, check_dtype=False
    )


def restored(client, folder):
    """Put a recorded run into this test's store."""
    facts = json.loads((folder / "run.json").read_text())
    run_id = client.create_run("0", tags=facts["tags"]).info.run_id
    client.log_batch(run_id, [Metric(key, value, 0, 0) for key, value in facts["metrics"].items()])
    for link in facts["datasets"]:
        tags = [InputTag(*tag) for tag in link["tags"].items()]
        client.log_inputs(run_id, [DatasetInput(Dataset(**link["dataset"]), tags)])
    client.log_artifacts(run_id, str(folder))
    client.set_terminated(run_id)
    return run_id


@each_format_of("results")
@pytest.mark.parametrize("command", ["sweep", "table"])
def test_a_finished_comparison_loads_with_the_numbers_that_it_logged(stored, client, command):
    folder = stored / "results" / command
    result = load(restored(client, folder))
    assert result.measures.equals(pd.read_parquet(folder / "measures.parquet"))
    # Format 1 had another rule for "too short".
    judged_anew = ["verdict", "too_short"] if stored.name == "format-1" else []
    for name, changed in (("choices", []), ("verdicts", judged_anew)):
        expected = pd.read_csv(folder / f"{name}.csv").drop(columns=changed)
        loaded = getattr(result, name)[expected.columns]
        pd.testing.assert_frame_equal(loaded.fillna(-1), expected.fillna(-1), check_dtype=False)
    assert result.verdict in html.unescape(result._repr_html_())


@each_format_of("results")
def test_the_other_commands_runs_load(stored, client):
    folder = stored / "results"
    analysis, trained, generated = (
        load(restored(client, folder / name)) for name in ("analyze", "train", "generate")
    )
    assert analysis.curves.equals(pd.read_parquet(folder / "analyze" / "analysis.parquet"))
    assert "hidden" in repr(analysis)
    logged = json.loads((folder / "train" / "run.json").read_text())["metrics"]
    assert trained.metrics["best_test_error"] == logged["best_test_error"]
    assert "shrinking_cost" in repr(trained)
    assert generated.datasets[["rows", "bayes_error"]].to_numpy().tolist() == [
        [150, 0.1],
        [150, 0.3],
    ]


@each_format_of("table-progress")
def test_an_interrupted_table_resumes_with_one_encoding_throughout(stored, client):
    shutil.copytree(stored / "table-progress", Folder("table").path)
    run_id = client.create_run("0", tags={"mlp_overlap.key": "table"}).info.run_id
    tags = {"mlp_overlap.sweep": run_id, "mlp_overlap.role": "curve"}
    begun = client.create_run("0", tags=tags | {"mlp_overlap.key": "table/curve/0/4"}).info.run_id
    client.set_terminated(begun)
    resumed = table(rows(), resume=run_id)
    fresh = table(rows(), "kind", resumed.plan, drop="nest")
    pd.testing.assert_frame_equal(resumed.measures, fresh.measures, atol=1e-5)
    if stored.name == "format-1":  # Its curves came from another encoding, and are replaced.
        assert resumed.plan.metric == "test_error"
        assert [len(history(run.info.run_id, "val_loss")) for run in runs_of(run_id, "curve")] == [
            3,
            3,
        ]
