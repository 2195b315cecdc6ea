import json
import re
from dataclasses import replace

import mlflow
import numpy as np
import pandas as pd
import pytest

from mlp_overlap import InputError, analyze, train
from mlp_overlap.analysis import claims
from mlp_overlap.plans import load_plan
from mlp_overlap.report.analysis.document import analysis_report
from mlp_overlap.report.analysis.panels import Panels
from mlp_overlap.tracking.client.records import DESCRIPTION

SMALL = {"replicates": 3, "test_size": 500, "epochs": 60, "checkpoints": 5, "quiet": True}
NAME = "</script><b>&"


def artifact(result, name):
    return mlflow.artifacts.download_artifacts(run_id=result.run_id, artifact_path=name)


@pytest.fixture(scope="module")
def result():
    return analyze(hidden_units=[0, 15], init_scale=["glorot", 0.01], name=NAME, **SMALL)


def test_the_table_has_a_row_for_each_checkpoint_and_its_terms_sum(result):
    table = pd.read_parquet(artifact(result, "analysis.parquet"))
    assert len(table) == len(table.drop_duplicates(["setting", "hidden_units", "epoch"])) == 20
    assert table.notna().all(axis=None)
    assert set(table["init_scale"]) == {"glorot", "0.01"}
    np.testing.assert_allclose(table["noise"] + table["bias2"] + table["variance"], table["loss"])
    sizes = table.filter(like="effective_units").to_numpy()
    assert (np.diff(np.column_stack([sizes, table["hidden_units"]])) >= 0).all()


def test_the_runs_hold_the_tables_values_and_no_key_for_a_unit(result, client):
    run = client.get_run(result.run_id)
    assert (run.info.status, run.data.tags["mlp_overlap.role"]) == ("FINISHED", "analysis")
    kept = client.get_metric_history(result.run_id, "hidden_units_kept")
    expected = result.analysis.shrunk.groupby("setting")["hidden_units_kept"].mean()
    assert {point.step: point.value for point in kept} == expected.to_dict()

    nested = f"tags.mlflow.parentRunId = '{result.run_id}' and params.setting = '1'"
    wide, linear = client.search_runs(
        [run.info.experiment_id], nested, order_by=["params.hidden_units DESC"]
    )
    assert wide.data.metrics.keys() == linear.data.metrics.keys()
    logged = {p.step: p.value for p in client.get_metric_history(wide.info.run_id, "variance")}
    rows = result.curves.query("setting == 1 and hidden_units == 15")
    assert logged == rows.set_index("epoch")["variance"].to_dict()


def test_the_description_opens_with_the_report_and_explains_its_numbers(result, client):
    link, headline, *rest = client.get_run(result.run_id).data.tags[DESCRIPTION].split("\n\n")
    assert f"/runs/{result.run_id}/artifacts/report.html?workflowType=machine_learning" in link
    sizes = result.curves.query("epoch == 60 and hidden_units == 15")["effective_units_60"]
    assert f"15 units behaved like {sizes.min():.1f} to {sizes.max():.1f} independent" in headline
    assert "1/60 of the strongest" in rest[-1]


def test_the_widest_layer_is_always_on_offer(result):
    plan = load_plan(result.plan, hidden_units=[2, 4, 8, 12, 16, 24, 50])
    tables = {
        name: pd.concat(table.assign(hidden_units=width) for width in plan.ladder())
        for name, table in vars(result.analysis).items()
        if name in {"units", "histograms"}
    }
    (picker,) = Panels(replace(result.analysis, plan=plan, **tables), []).units()
    assert list(picker.options) == ["8", "12", "16", "24", "50"]
    assert picker.start == 4


def test_the_report_has_every_figure_and_table_and_keeps_text_as_text(result):
    page = analysis_report(result.analysis)
    assert {int(n) for n in re.findall(r"Figures? (?:1 and )?(\d+)\.", page)} == {*range(2, 11)}
    assert all(title in page for title in ("Figures 1 and 2", "Table 1", "Table 2", "Units kept"))
    assert NAME not in page
    assert "Does the paper reproduce?" not in page
    figures = re.findall(r'<script type="application/json">(.*?)</script>', page)
    bars = next(f["data"] for f in map(json.loads, figures) if f["data"][0].get("type") == "bar")
    lowest = result.curves.query("setting == 0").sort_values("paper_error").groupby("hidden_units")
    stacked = np.sum([bar["y"] for bar in bars], axis=0)
    np.testing.assert_allclose(stacked, lowest["loss"].first(), rtol=1e-4)


@pytest.mark.browser
@pytest.mark.parametrize("width", [570, 1366])
def test_the_report_draws_in_a_browser(result, page, width):
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda sent: sent.url.startswith("file:") or problems.append(sent.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"file://{artifact(result, 'report.html')}")
    plots = page.locator(".plot:visible").all()
    for plot in plots:
        plot.scroll_into_view_if_needed()
        plot.locator(".trace, .hm").first.wait_for(state="attached")
    assert len(plots) == 28
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not problems


@pytest.mark.browser
def test_a_double_click_shows_the_first_epochs(result, page, tmp_path):
    late = result.curves.assign(paper_error=1 / result.curves["epoch"])
    report = tmp_path / "report.html"
    report.write_text(analysis_report(replace(result.analysis, curves=late)), "utf-8")
    page.goto(report.as_uri())
    plot = page.locator(".plot[aria-label^='Figure 5']").first
    plot.scroll_into_view_if_needed()
    plot.locator(".trace").first.wait_for(state="attached")
    assert plot.evaluate("plot => plot.layout.xaxis.range[0]") > 0
    plot.dblclick(delay=20)
    page.wait_for_function("plot => plot.layout.xaxis.range[0] <= 0", arg=plot.element_handle())


def test_claims_are_judged_from_the_numbers(result):
    rows = pd.MultiIndex.from_product(
        [[1.0, 0.01], [0, 5, 10, 15, 35, 60], [50, 100, 750]],
        names=["init_scale", "hidden_units", "epoch"],
    ).to_frame(index=False)
    agrees, width = np.where(rows["init_scale"] == 1, 1, -1), rows["hidden_units"]
    curves = rows.assign(**dict.fromkeys(result.curves.columns.drop(rows.columns), 0.0)).assign(
        paper_error=agrees * (abs(width - 5) + (rows["epoch"] != 100)),
        train_loss=-agrees * width,
        effective_units_10=agrees * width.map({15: 12, 35: 26, 60: 20}),
    )
    analysis = replace(result.analysis, curves=curves)
    table = claims.claims_table(analysis).set_index("The paper")
    for claim in (
        "15, 35, 60 units count as 12, 26, 20 (f = 10)",
        "5 units reach the lowest error",
        "Each widening raises the final error",
        "Each widening lowers the training error",
    ):
        assert [answer.split(":")[0] for answer in table.loc[claim]] == ["Yes", "No"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_diverged_networks_are_reported_and_never_logged(client):
    result = analyze(
        "quick", hidden_units=4, bayes_error=0.1, activation="relu", optimizer="sgd",
        learning_rate=1e30, **SMALL,
    )  # fmt: skip
    assert "3 of 3 networks diverged" in repr(result)
    assert np.isfinite(list(client.get_run(result.run_id).data.metrics.values())).all()
    assert result.analysis.units.query("epoch == 60").empty


def test_any_plan_gets_a_shared_test_sample_and_a_ladder():
    preview = analyze("default", problem="ripley", hidden_units="2:32", trials=5, dry_run=True)
    assert preview.plan.shared_test
    assert preview.plan.hidden_units == (2, 4, 8, 16, 32)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replicates": 1}, "replicates must be at least 2"),
        ({"test_size": 1}, "test_size must be at least 2"),
        ({"shared_test": False}, "shared_test cannot be false"),
        ({"hidden_units": 2000}, "hidden_units in an analysis"),
        ({"hidden_units": 1000, "test_size": 100_000}, "activations at a checkpoint"),
        ({"replicates": 100, "checkpoints": "every 1"}, "rows about single units"),
        ({"replicates": 100, "train_size": 50_000, "batch_size": "full"}, "bytes to train"),
    ],
)
def test_what_cannot_be_analysed_is_refused_up_front(options, message):
    with pytest.raises(InputError, match=message):
        analyze(dry_run=True, **options)


def test_train_logs_the_shrunk_model_and_what_it_cost(client):
    result = train(bayes_error=0.2, epochs=600, shrink=True, quiet=True)
    metrics = client.get_run(result.run_id).data.metrics
    model = mlflow.keras.load_model(result.model_uri)
    assert model.get_layer("hidden").units == metrics["hidden_units_kept"] < 50

    (path,) = client.list_artifacts(result.run_id, "datasets")
    test = pd.read_parquet(artifact(result, path.path)).query("split == 'test'")
    posterior = test.filter(like="posterior").to_numpy()
    predicted = model.predict_on_batch(test[["x0", "x1"]].to_numpy()).argmax(axis=1)
    excess = (posterior.max(axis=1) - posterior[np.arange(len(test)), predicted]).mean()
    assert metrics["shrunk_excess_error"] == pytest.approx(excess, abs=1e-6)
    assert metrics["shrinking_cost"] == pytest.approx(
        excess - metrics["best_excess_error"], abs=1e-6
    )
