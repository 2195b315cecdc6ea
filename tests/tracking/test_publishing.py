import html
import json
import re
from urllib.parse import parse_qs

import mlflow
import pytest
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import PERMISSION_DENIED, TEMPORARILY_UNAVAILABLE

from mlp_overlap import load, sweep
from mlp_overlap.commands.generate import generate
from mlp_overlap.commands.table import table
from mlp_overlap.tracking.publish import views
from mlp_overlap.tracking.publish.descriptions import experiment_description, run_description
from mlp_overlap.tracking.publish.views import strategies_view
from tests.report.invented import invent
from tests.studies import TINY, artifact, history, runs_of

NOTE = "mlflow.note.content"


@pytest.fixture(scope="module")
def result(module_store):
    return sweep(layout_seed="0,1", **TINY)


def query_of(url):
    return {key: value for key, (value,) in parse_qs(url.partition("?")[2]).items()}


def fail_experiment_tags(monkeypatch, code, times):
    real, left = mlflow.MlflowClient.set_experiment_tag, iter(range(times))

    def set_experiment_tag(*arguments):
        if next(left, None) is not None:
            raise MlflowException("no", code)
        real(*arguments)

    monkeypatch.setattr(mlflow.MlflowClient, "set_experiment_tag", set_experiment_tag)


def test_the_printed_link_is_the_tagged_one_and_its_charts_exist(result, client):
    tags = client.get_run(result.run_id).data.tags
    assert result.links()["Compare strategies"] == tags["mlp_overlap.comparison_url"]
    for url, count in ((result.comparison_url, 3), (result.links()["Learning curves"], 4)):
        key = f"mlflow.sharedViewState.{query_of(url)['viewStateShareKey']}"
        preset = client.get_experiment("0").tags[key]
        assert len(preset) < 5000, "the limit of a 2.x server"
        state = json.loads(json.loads(preset)["state"])
        runs = client.search_runs(["0"], state["searchFilter"])
        assert len(runs) == count
        assert all(c["metricKey"] in runs[0].data.metrics for c in state["compareRunCharts"])


def test_strategy_runs_also_hold_the_means_over_layouts(result):
    for run in runs_of(result.run_id, "strategy"):
        _, logged = zip(*history(run.info.run_id, "mean_excess_error"), strict=True)
        assert logged == pytest.approx(list(result.comparison.pooled[run.info.run_name]))


def test_the_descriptions_lead_to_the_comparison(result, client):
    link = "#" + result.comparison_url.partition("#")[2]
    links, opening, verdicts, *_ = client.get_run(result.run_id).data.tags[NOTE].split("\n\n")
    assert html.unescape(opening) == result.verdict
    assert link in links
    assert len(verdicts.splitlines()) == 2 + 2
    assert link in client.get_experiment("0").tags[NOTE]
    assert "Training was too short" in client.get_experiment("0").tags[NOTE]
    assert result.verdict in artifact(result.run_id, "report.html").read_text("utf-8")
    assert artifact(result.run_id, "comparison.png").read_bytes().startswith(b"\x89PNG")


def test_a_notebook_shows_the_table_and_the_figure(result):
    shown = result._repr_html_()
    for part in (result.verdict, "<table", "data:image/png", html.escape(result.comparison_url)):
        assert part in shown


@pytest.mark.parametrize(
    ("code", "times", "key"),
    [(PERMISSION_DENIED, 99, "searchFilter"), (TEMPORARILY_UNAVAILABLE, 2, "viewStateShareKey")],
)
def test_only_a_refused_preset_gives_the_plain_link(monkeypatch, client, code, times, key):
    fail_experiment_tags(monkeypatch, code, times)
    found = sweep(**TINY, experiment_name=key)
    run = client.get_run(found.run_id)
    assert run.info.status == "FINISHED"
    assert run.data.tags["mlp_overlap.comparison_url"] == found.comparison_url
    assert found.run_id in query_of(found.comparison_url)[key]


def test_generate_logs_a_picture_of_its_samples():
    assert artifact(generate(**TINY).run_id, "samples.png").read_bytes().startswith(b"\x89PNG")


def test_an_experiment_s_description_keeps_what_others_wrote(result):
    run = mlflow.get_run(result.run_id)
    assert experiment_description("Ours. [a](#/b)", "#/new", run, "Won") == "Ours. [a](#/b)"
    old, new = (experiment_description("", f"#/{word}", run, word) for word in ("old", "new"))
    released = "[Open the latest comparison of size and duration](#/old?a=1)"
    for ours in (old, released):
        assert (
            experiment_description(f"Mine ({ours}) too", "#/new", run, "new") == f"Mine ({new}) too"
        )


def test_a_nested_study_leaves_the_experiment_s_description_alone(client):
    experiment = mlflow.create_experiment("a team's")
    with mlflow.start_run(experiment_id=experiment):
        sweep(**TINY, nested=True)
    assert NOTE not in client.get_experiment(experiment).tags


def test_saved_views_are_named_and_bounded_and_leave_no_dead_link(monkeypatch, client):
    monkeypatch.setattr(views, "MOST_VIEWS", 2)
    old, new = (sweep(**TINY, name=name, experiment_name="views") for name in ("old", "new"))
    tags = client.get_experiment_by_name("views").tags
    names = sorted(json.loads(text)["name"] for key, text in tags.items() if "ViewState" in key)
    assert [re.sub(r"[\d: -]+$", "", name) for name in names] == [
        "Learning curves · new ·",
        "Strategies · new ·",
    ]
    assert "viewStateShareKey" in load(new.run_id).comparison_url
    assert old.run_id in query_of(load(old.run_id).comparison_url)["searchFilter"]
    assert "viewStateShareKey" not in client.get_run(old.run_id).data.tags[NOTE]


def test_widths_have_colours_of_their_own_and_charts_show_the_table_s_medians():
    result = sweep(**TINY | {"bayes_error": 0.1, "hidden_units": "2:12"})
    curves = runs_of(result.run_id, "curve")
    assert len({run.data.tags["mlflow.runColor"] for run in curves}) == len(curves) == 10
    (size,) = (run for run in runs_of(result.run_id, "strategy") if run.info.run_name == "size")
    bars = [
        size.data.metrics[c["metricKey"]] for c in strategies_view(result.comparison, "").charts
    ]
    row = result.verdicts.iloc[0]
    assert bars == pytest.approx([100 * row["size"], row["median_hidden_units"], 40])


def test_notes_stay_text_and_a_description_stays_within_the_limit():
    note = "# <b>x</b> ![i](http://a/b) `c` *d* | e\n- f"
    comparison, _ = invent(bayes_error=0.2)
    last = run_description(comparison, "id", {}, [note]).split("\n\n")[-1]
    assert html.unescape(last) == note
    assert not set(last) & set("<>[]!`*|/\n")
    assert len(run_description(comparison, "id", {}, [note * 9] * 99)) <= 5000


@pytest.mark.parametrize(
    ("options", "kinds", "x"),
    [
        ({}, ["LINE"] * 5, "bayes_error"),
        ({"bayes_error": 0.2}, ["BAR"] * 3, None),
        ({"bayes_error": 0.2, "train_size": [20, 40]}, ["LINE"] * 5, "train_size"),
        ({"train_size": [20, 40]}, ["LINE"] * 5, "mean_bayes_error"),
        ({"bayes_error": 0.2, "optimizer": ["adam", "sgd"]}, ["BAR"] * 2, None),
    ],
)
def test_charts_run_along_the_factor_that_the_plan_varies(options, kinds, x):
    charts = strategies_view(invent(**options)[0], "id").charts
    assert [(c["type"], c.get("selectedXAxisMetricKey")) for c in charts] == [(k, x) for k in kinds]


def test_a_table_s_report_has_its_baselines_and_none_of_its_rows(tmp_path, figures_of):
    rows = [f"{987_000 + 7 * i % 61}.5,{'ab'[i % 2]}" for i in range(60)]
    (tmp_path / "rows.csv").write_text("\n".join(["length,kind", *rows]))
    options = {key: TINY[key] for key in ("replicates", "hidden_units", "epochs", "checkpoints")}
    found = table(tmp_path / "rows.csv", "kind", experiment_name="table", **options)
    report = artifact(found.run_id, "report.html").read_text("utf-8")
    assert "<td>linear model</td>" in report
    assert "Log loss (nats)" in figures_of(report)
    assert not re.search(r"987\d\d\d|Bayes|Posterior", report[: report.index("</main>")])
