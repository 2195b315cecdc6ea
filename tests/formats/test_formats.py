"""What earlier releases stored must open. Each folder here is what one format looked like."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from mlp_overlap import sweep
from mlp_overlap.engine import training
from mlp_overlap.plans import load_plan
from mlp_overlap.plugin.source import SamplesSource
from mlp_overlap.tracking.client.folder import Folder
from tests.studies import TINY

pytestmark = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name
)


def test_a_plan_opens(stored):
    assert load_plan(stored / "plan.yaml") == load_plan(**TINY)


def test_a_dataset_opens(stored, client):
    source = SamplesSource.from_dict(json.loads((stored / "source.json").read_text()))
    run_id = client.create_run("0").info.run_id
    client.log_artifact(run_id, stored / "samples.parquet")
    loaded = replace(source, run_id=run_id, path="samples.parquet").load()
    assert loaded.equals(pd.read_parquet(stored / "samples.parquet"))


def test_saved_progress_resumes_to_its_results_without_training(stored, client, monkeypatch):
    shutil.copytree(stored / "progress", Folder("saved").path)
    run_id = client.create_run("0", tags={"mlp_overlap.key": "saved"}).info.run_id
    monkeypatch.setattr(training, "train", lambda *_: pytest.fail("It trained again."))
    # The stored rule for "too short" named a winner all the same.
    expected = pd.read_csv(stored / "verdicts.csv").assign(verdict="too_short")
    pd.testing.assert_frame_equal(
        sweep(resume=run_id).verdicts[expected.columns], expected, check_dtype=False
    )
