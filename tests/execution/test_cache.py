import shutil
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mlp_overlap._core.progress import Progress
from mlp_overlap.engine.task import Task
from mlp_overlap.engine.training import train
from mlp_overlap.execution.cache import Cache, upgrade
from mlp_overlap.execution.trainer import Trainer
from mlp_overlap.plans import load_plan, settings_of
from tests.studies import TINY

FORMAT_1 = Path(__file__).parents[1] / "formats" / "format-1" / "progress" / "curves"
PLAN = load_plan(**TINY)
SETTINGS = settings_of(PLAN)
TASK = Task.of(PLAN, SETTINGS[1])


def obtain(folder, task):
    """Return the task's curve from a new trainer, and the replicates that it had to train."""
    trained = []

    def submit(part, listener):
        trained.extend(part.replicates)
        future = Future()
        future.set_result(train(part, listener))
        return future

    trainer = Trainer(submit, folder, Progress(quiet=True), expected=2)
    trainer.request(task)
    trainer.request(task)
    (curve,) = trainer.finished()
    return curve, trained


def test_only_the_replicates_that_no_file_holds_are_trained(tmp_path):
    assert obtain(tmp_path, replace(TASK, replicates=range(1, 2)))[1] == [1]
    pieced, trained = obtain(tmp_path, TASK)
    assert trained == [0, 2]
    for name, whole in train(TASK).items():
        assert pieced.arrays[name] == pytest.approx(whole, abs=1e-4)  # Summed in another order.
    fewer, trained = obtain(tmp_path, replace(TASK, replicates=range(2)))
    assert not trained
    assert np.array_equal(fewer.measures["val_loss"], pieced.measures["val_loss"][:2])


@pytest.mark.parametrize("knob", [{"weight_decay": 0.1}, {"learning_rate": 0.1}], ids=str)
def test_another_candidate_is_not_mistaken_for_a_stored_one(tmp_path, knob):
    obtain(tmp_path, TASK)
    assert obtain(tmp_path, replace(TASK, candidate=TASK.candidate.turned(**knob)))[1] == [0, 1, 2]


def test_a_builders_default_is_the_same_as_no_value(tmp_path):
    plan = load_plan(**TINY, model=lambda dropout=0.0, **_: None)
    cache = Cache(tmp_path)
    cache.write(Task.of(plan, SETTINGS[0]), {})
    assert not cache.missing(Task.of(plan, SETTINGS[0], dropout=0.0))
    assert cache.missing(Task.of(plan, SETTINGS[0], dropout=0.1))


def test_format_1_is_reused_and_merely_has_no_patience(tmp_path):
    folder = Path(shutil.copytree(FORMAT_1, tmp_path / "curves"))
    for _ in range(2):
        upgrade(folder, PLAN, SETTINGS)
    curve, trained = obtain(folder, replace(TASK, patiences=(1, 5)))
    assert not trained
    assert curve.patience_frame().empty
    assert curve.frame().to_numpy() == pytest.approx(
        replace(curve, arrays=train(TASK)).frame().to_numpy(), abs=1e-4
    )
    more = load_plan(PLAN, replicates=4)
    curve, trained = obtain(folder, replace(Task.of(more, settings_of(more)[1]), patiences=(1, 5)))
    assert trained == [3]
    assert curve.patience_frame()["replicate"].tolist() == [3, 3]
