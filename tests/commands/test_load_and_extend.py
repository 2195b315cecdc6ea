import json

import mlflow
import pandas as pd
import pytest

from mlp_overlap import InputError, analyze, generate, load, sweep, table, train
from mlp_overlap.engine import training
from tests.commands.test_table import birds
from tests.studies import TINY, runs_of

RIVALS = ["size", "duration", {"batch_size": [20, "full"]}]
SPLITS = {"replicates": 3, "hidden_units": [2, 6], "epochs": 40}


@pytest.fixture(scope="module")
def first(module_store):
    return sweep(**TINY)


@pytest.fixture
def trained(monkeypatch):
    """Every (setting, width, batch size, replicate) that trains."""
    found, train = [], training.train

    def watched(task, *rest):
        knobs = task.setting.index, task.candidate.hidden_units, task.candidate.batch_size
        found.extend((*knobs, replicate) for replicate in task.replicates)
        return train(task, *rest)

    monkeypatch.setattr(training, "train", watched)
    return found


@pytest.mark.parametrize(
    "command",
    [
        lambda: sweep(**TINY, strategies=RIVALS, optimizer="adam,sgd"),
        lambda: table(birds(), "kind", **SPLITS),
        lambda: analyze("quick", **TINY),
        lambda: train(hidden_units=6, epochs=40, shrink=True),
        lambda: generate(**TINY),
    ],
    ids=["sweep", "table", "analyze", "train", "generate"],
)
def test_a_loaded_result_is_the_one_that_was_returned(command, monkeypatch, tmp_path):
    result = command()
    monkeypatch.setenv("MLP_OVERLAP_HOME", str(tmp_path))
    same = load(result.run_id)
    assert (type(same), repr(same), same.plan) == (type(result), repr(result), result.plan)
    assert same._repr_html_() == result._repr_html_()
    for name in ("measures", "choices", "verdicts", "pairs", "patience", "curves", "datasets"):
        if hasattr(result, name):
            pd.testing.assert_frame_equal(getattr(same, name), getattr(result, name))
    for name in ("advice", "model_uri"):
        assert getattr(same, name, None) == getattr(result, name, None)


def test_load_names_what_is_wrong_with_a_run(first, client):
    curve = runs_of(first.run_id, "curve")[0].info.run_id
    role = {"mlp_overlap.role": "sweep"}
    newer = client.create_run("0", tags=role | {"mlp_overlap.format": "3"}).info.run_id
    client.set_terminated(newer)
    for run_id, message in {
        "nothing": "there is no run nothing",
        curve: f"a part of the study {first.run_id}",
        client.create_run("0").info.run_id: "not a study",
        client.create_run("0", tags=role).info.run_id: "has not finished",
        newer: "newer than this release",
    }.items():
        with pytest.raises(InputError, match=message):
            load(run_id)


def test_an_extension_trains_only_what_is_missing_and_equals_one_larger_study(
    first, trained, monkeypatch, tmp_path
):
    monkeypatch.setenv("MLP_OVERLAP_HOME", str(tmp_path))
    more = sweep(extend=first.run_id, replicates=4, hidden_units=[4], strategies=RIVALS[2:])
    assert sorted(key[1:] for key in trained if key[0] == 0 and key[2] == "full") == [
        (2, "full", 3),
        *((4, "full", replicate) for replicate in range(4)),
        (6, "full", 3),
    ]
    assert len(trained) == 2 * (6 + 4)
    strategies = ["size", "duration", "joint", RIVALS[2]]
    whole = sweep(**TINY | {"replicates": 4, "hidden_units": [2, 4, 6]}, strategies=strategies)
    for name in ("measures", "pairs", "patience"):
        pd.testing.assert_frame_equal(getattr(more, name), getattr(whole, name), atol=1e-5)
    assert mlflow.get_run(more.run_id).data.tags["mlp_overlap.extends"] == first.run_id
    assert mlflow.get_run(first.run_id).data.tags["mlp_overlap.extended_by"] == more.run_id


def test_another_range_of_widths_adds_to_those_that_were_trained(first):
    preview = sweep(extend=first.run_id, hidden_units="20:30", trials=2, dry_run=True)
    assert preview.plan.hidden_units == (2, 6, 20, 30)


def test_more_values_of_a_rival_add_to_those_that_were_tried():
    first = sweep(**TINY, strategies=["size", {"learning_rate": [0.1]}])
    preview = sweep(extend=first.run_id, strategies="learning_rate: [0.5]", dry_run=True)
    assert preview.plan.to_dict()["strategies"] == ["size", {"learning_rate": [0.1, 0.5]}]


def test_a_table_is_extended_on_its_own_rows_only(trained):
    first = table(birds(), "kind", **SPLITS)
    with pytest.raises(InputError, match="the data has changed"):
        table(birds()[1:], extend=first.run_id, replicates=4)
    trained.clear()
    assert table(birds(), extend=first.run_id, replicates=4).plan.replicates == 4
    assert {key[-1] for key in trained if key[0] == 0} == {3}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 41}, "epochs 40, not 41. Only replicates"),
        ({"replicates": 2}, "has 3 replicates already"),
        ({"bayes_error": 0.1}, "bayes_error"),
    ],
)
def test_an_extension_only_adds(first, options, message):
    with pytest.raises(InputError, match=message):
        sweep(extend=first.run_id, dry_run=True, **options)


def test_an_extension_keeps_its_problem():
    options = {key: value for key, value in TINY.items() if key != "bayes_error"}
    run_id = sweep(**options, problem="twonorm").run_id
    with pytest.raises(InputError, match="started with problem twonorm, not ringnorm"):
        sweep(extend=run_id, problem="ringnorm")


def test_code_that_a_run_names_is_never_run(client, tmp_path):
    result = sweep(**TINY)
    (tmp_path / "trap.py").write_text("raise SystemExit('It ran.')")
    plan = result.plan.to_dict() | {"model": f"{tmp_path / 'trap.py'}:build"}
    client.log_text(result.run_id, json.dumps(plan), "plan.yaml")
    assert load(result.run_id).verdicts.equals(result.verdicts)
    with pytest.raises(InputError, match="Give model again"):
        sweep(extend=result.run_id, replicates=4)
