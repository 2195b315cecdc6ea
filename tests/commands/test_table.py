import json

import mlflow
import numpy as np
import pandas as pd
import pytest

from mlp_overlap import InputError, sweep, table
from mlp_overlap.measures.intervals import t_interval
from mlp_overlap.plans.for_tables import table_plan
from mlp_overlap.tables.preparing.sources import TableSplits
from mlp_overlap.tables.reading.loading import load_table
from tests.studies import artifact, assert_whole

SMALL = {
    "replicates": 6,
    "hidden_units": "2,8",
    "epochs": 300,
    "batch_size": "full",
    "checkpoints": 6,
    "metric": "test_error",
}


def birds(n=300):
    """No line separates the classes: they depend on a product."""
    rng = np.random.default_rng(0)
    length, site = rng.normal(size=n), rng.choice(["north", "south"], n)
    kind = np.where((length > 0) == (site == "north"), "=gull", "<b>tern</b>")
    frame = pd.DataFrame(
        {"length": length, "mass": rng.integers(90, 999, n), "site": site, "kind": kind}
    )
    frame.loc[::50, "length"] = np.nan
    return frame


@pytest.fixture(scope="module")
def result(module_store, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "birds.csv"
    birds().to_csv(path, index=False)
    return table(path, " Kind", register="bird's kind", **SMALL)


def test_the_verdict_uses_the_corrected_interval_and_no_posterior(result):
    assert_whole(result.run_id, curves=2, checkpoints=6)
    assert not {"excess_error", "posterior_distance", "posterior_kl"} & set(result.measures)
    errors = result.choices.pivot(index="replicate", columns="strategy", values="test_error")
    test_rows = result.plan.test_size
    expected = t_interval(errors["size"] - errors["duration"], test_rows / (300 - test_rows))
    assert result.verdicts.loc[0, ["difference", "ci_low", "ci_high"]].tolist() == pytest.approx(
        expected
    )


def test_networks_beat_the_baselines_where_no_line_will_do(result):
    errors = result.comparison.baselines.groupby("baseline")["test_error"].mean()
    assert errors.pop("boosted trees") < 0.1
    assert errors.min() > 0.3 > 0.1 > result.verdicts["duration"].item()
    assert "whether the networks beat" not in repr(result)


def test_the_model_takes_raw_columns_and_answers_in_the_user_s_labels(result):
    model, frame = mlflow.pyfunc.load_model("models:/bird's kind/1"), birds()
    answers = model.predict(frame.drop(columns="kind"))
    assert list(answers) == ["prediction", "probability_<b>tern</b>", "probability_=gull"]
    assert (answers["prediction"] == frame["kind"]).mean() > 0.95
    odd = pd.DataFrame(
        {"site": [" NORTH", "mars", None], "mass": ["500", "?", None], "length": [2, 0, None]}
    )
    answers = model.predict(odd)
    assert answers["prediction"][0] == "=gull"
    assert answers.filter(like="probability").sum(axis=1).tolist() == pytest.approx([1, 1, 1])
    with pytest.raises(ValueError, match="mass must hold finite numbers"):
        model.predict(odd.assign(mass="heavy"))


def test_rows_are_uploaded_only_on_request(result, client):
    everything = artifact(result.run_id, "")
    cells = [repr(value)[:9].encode() for value in birds()["length"].dropna()[:20]]
    files = [path for path in everything.rglob("*") if path.is_file()]
    assert not any(cell in path.read_bytes() for path in files for cell in cells)
    assert not client.list_artifacts(result.run_id, "datasets")
    (link,) = client.get_run(result.run_id).inputs.dataset_inputs
    assert link.dataset.name == "birds"
    assert [c["name"] for c in json.loads(link.dataset.schema)["mlflow_colspec"]] == list(birds())

    asked = sweep(birds(), target="kind", upload_rows=True, shrink=True, **SMALL)
    assert len(pd.read_parquet(artifact(asked.run_id, "datasets/table.parquet"))) == 300
    assert asked.measures.equals(result.measures)
    assert 2 <= client.get_run(asked.run_id).data.metrics["hidden_units_kept"] <= 8


def test_the_model_reads_text_as_its_file_was_read_and_keeps_no_rare_values(tmp_path):
    clean = birds().dropna().round(3).reset_index(drop=True)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(clean["mass"] % 300, "D")
    clean = clean.assign(mass=clean["mass"] * 10, seen=(days - pd.Timestamp("1899-12-30")).dt.days)
    clean["finder"] = [f"finder{n}@example.org" if n % 2 else "New York" for n in clean.index]
    typed = clean.assign(
        length=clean["length"].map(lambda value: f"{value} cm".replace(".", ",")),
        mass=clean["mass"].map(lambda value: f"{value:,}".replace(",", ".")),
        seen=days.dt.strftime("%d/%m/%Y"),
    )
    typed.to_csv(tmp_path / "typed.csv", sep=";", index=False)
    result = table(tmp_path / "typed.csv", "kind", keep="seen", **SMALL)
    model = mlflow.pyfunc.load_model(result.model_uri)
    assert model.predict(typed.replace("New York", "new  york")).equals(model.predict(clean))
    files = [path for path in artifact(result.run_id, "").rglob("*") if path.is_file()]
    assert not any(b"@example.org" in path.read_bytes() for path in files)


def test_shuffled_labels_score_at_chance_even_when_sorted_and_numbered():
    frame = birds().assign(kind=np.repeat(["a", "b"], 150), row=range(300))
    result = table(frame, "kind", **SMALL)
    assert result.verdicts["joint"].item() == pytest.approx(0.5, abs=0.08)
    assert "whether the networks beat the commonest class" in repr(result)
    said = result.scores.iloc[0]
    assert said["test_error_ci_low"] < 0.5 < said["test_error_ci_high"]
    assert said["auc_ci_low"] < 0.5 < said["auc_ci_high"]
    assert "was worth it" not in repr(result)


def test_groups_keep_twins_from_leaking_across_splits():
    rng = np.random.default_rng(0)
    people = (
        pd.DataFrame(rng.normal(size=(60, 8)))
        .add_prefix("x")
        .assign(person=range(60), kind=[0, 1] * 30)
    )
    twins = people.loc[people.index.repeat(rng.integers(3, 9, 60))]
    twins = twins.assign(x0=twins["x0"] + rng.normal(0, 0.01, len(twins)))  # Not exact copies.
    leaky = table(twins, "kind", drop="person", **SMALL).verdicts["duration"].item()
    honest = table(twins, "kind", group="person", **SMALL).verdicts["duration"].item()
    assert leaky < 0.15 < 0.35 < honest


def test_held_out_rows_play_no_part_in_the_encoding():
    frame = birds()
    splits = TableSplits(load_table(frame, "kind"), seed=0, replicates=2)
    frame.loc[splits.split(1).test, "length"] = 1e6 + np.arange(60) / 7
    frame.loc[splits.split(1).test, "site"] = "east"
    changed = TableSplits(load_table(frame, "kind"), seed=0, replicates=2)
    before, after = splits.replicate(1).train.x, changed.replicate(1).train.x
    assert np.array_equal(after[:, : before.shape[1]], before)
    assert not after[:, before.shape[1] :].any()


def test_large_tables_get_batches_fewer_splits_and_fewer_epochs_on_a_fixed_ladder():
    small, large = (table_plan({}, {}, "t", rows) for rows in (500, 100_000))
    assert (small.batch_size, small.hidden_units) == (64, (0, 8, 64))
    assert small.batch_size < large.batch_size < 1000
    assert large.replicates < small.replicates
    assert large.epochs < small.epochs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "needs data"),
        ({"target": "weight"}, "length"),
        ({"train_size": 9}, "does not apply"),
        ({"register": "a/b"}, "register must be"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        table(birds(), **{"target": "kind"} | options)
