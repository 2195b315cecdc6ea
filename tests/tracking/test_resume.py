import errno
import os
import signal

import mlflow
import numpy as np
import pytest

from mlp_overlap import InputError, generate, sweep, table, train
from mlp_overlap._core.errors import AlreadyFinishedError, UnfinishedError
from mlp_overlap.commands import searching
from mlp_overlap.engine import training
from mlp_overlap.problems import NAMED
from mlp_overlap.tracking.client.folder import Folder
from tests.studies import TINY, assert_whole

SEARCHED = TINY | {"hidden_units": "2:8", "trials": 4}
pytestmark = pytest.mark.usefixtures("fresh_store")


def stop(command, *, after, doing=None):
    """Interrupt a command once `after` curves are on disk. Return its run's id."""
    log_curve, logged = searching.log_curve, []

    def log_or_interrupt(study, *arguments):
        logged.append(study.run_id)
        if len(logged) == after:
            if doing:
                doing(study.run_id)
            raise KeyboardInterrupt
        log_curve(study, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(searching, "log_curve", log_or_interrupt)
        with pytest.raises(KeyboardInterrupt, match="--resume"):
            command()
    return logged[0]


def test_an_interrupted_sweep_ends_as_an_uninterrupted_one_and_repeats_no_training(monkeypatch):
    whole = sweep(**SEARCHED)
    run_id = stop(lambda: sweep(**SEARCHED), after=5)
    assert mlflow.get_run(run_id).info.status == "KILLED"

    original, trained = training.train, []
    monkeypatch.setattr(
        training, "train", lambda task, *rest: trained.append(task) or original(task, *rest)
    )
    resumed = sweep(resume=run_id)
    assert (resumed.run_id, len(trained)) == (run_id, 3)
    assert resumed.measures.equals(whole.measures)
    assert resumed.comparison.trials.equals(whole.comparison.trials)
    assert_whole(run_id, curves=8, checkpoints=4)
    with pytest.raises(AlreadyFinishedError):
        sweep(resume=run_id)


def test_a_full_disk_stops_the_study_and_loses_nothing(monkeypatch):
    savez, saved = np.savez, []

    def fill_up(file, **arrays):
        if len(saved) == 2:
            file.write(b"half a file")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        saved.append(savez(file, **arrays))

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", fill_up)
        with pytest.raises(UnfinishedError, match="No space left") as caught:
            sweep(**TINY)
    run_id = str(caught.value).split()[-1]
    assert mlflow.get_run(run_id).info.status == "FAILED"
    assert sweep(**TINY, resume=run_id).measures.equals(sweep(**TINY).measures)
    assert_whole(run_id, curves=4, checkpoints=4)


def test_an_interrupt_while_tidying_up_leaves_the_run_finished(monkeypatch):
    remove, interrupts = Folder.remove, [KeyboardInterrupt]

    def remove_and_interrupt(folder):
        remove(folder)
        if interrupts:
            raise interrupts.pop()

    monkeypatch.setattr(Folder, "remove", remove_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        generate(**TINY)
    assert mlflow.search_runs(["0"])["status"].tolist() == ["FINISHED"]


def test_a_running_study_and_a_changed_plan_are_refused():
    def resume_too_soon(run_id):
        with pytest.raises(InputError, match="still running"):
            sweep(resume=run_id)

    run_id = stop(lambda: sweep(**TINY), after=1, doing=resume_too_soon)
    with pytest.raises(InputError, match="started with epochs 40, not 41"):
        sweep(resume=run_id, epochs=41)
    with pytest.raises(InputError, match="belongs to the command sweep"):
        table(resume=run_id)


@pytest.mark.parametrize("plan", [None, "quick"])
@pytest.mark.parametrize("tracked", [False, True])
def test_train_resumes_with_the_options_that_started_it(plan, tracked, monkeypatch):
    options = {"setting": 1, "hidden_units": 2, "epochs": 5}
    if tracked:
        options["dataset"] = generate(**TINY, seed=7).run_id
    with monkeypatch.context() as patch:
        patch.setattr(training, "train", lambda *_: signal.default_int_handler(0, None))
        with pytest.raises(KeyboardInterrupt) as caught:
            train(plan, **options)
    run_id = caught.value.__notes__[0].split()[-1]
    assert train(plan, resume=run_id, **options).model_uri == f"runs:/{run_id}/model"


def test_a_table_resumes_on_its_own_data_only(tmp_path):
    sample, path = NAMED["ripley"]().sample(100, seed=0), tmp_path / "rows.csv"
    rows = np.column_stack([sample.x, sample.y])
    options = {"replicates": 3, "hidden_units": "2,6", "epochs": 40}
    np.savetxt(path, rows, "%g", ",")
    run_id = stop(lambda: table(path, 3, **options), after=2)
    np.savetxt(path, rows[1:], "%g", ",")
    with pytest.raises(InputError, match="data has changed"):
        table(resume=run_id)
    np.savetxt(path, rows, "%g", ",")
    assert table(resume=run_id).verdicts.equals(table(path, 3, **options).verdicts)
