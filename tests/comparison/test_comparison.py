import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mlp_overlap.comparison import amounts, sentences
from mlp_overlap.comparison.caveats import caveats
from mlp_overlap.comparison.choices import choose, failures
from mlp_overlap.comparison.comparison import Comparison, middle
from mlp_overlap.comparison.verdicts import judge
from mlp_overlap.measures.intervals import t_interval
from mlp_overlap.plans import load_plan, settings_of
from tests.report.invented import invent

KEYS = ["setting", "replicate", "hidden_units", "epoch"]


def simulated(shift=0.0, **options):
    """Random measures in which the widest network, stopped early, is better by `shift`."""
    plan = load_plan(**{"sigma": 0.1, "hidden_units": [2, 5, 9], "epochs": 3} | options)
    settings = settings_of(plan)
    index = itertools.product(range(len(settings)), range(plan.replicates), [2, 5, 9], [1, 2, 3])
    measures, rng = pd.DataFrame(index, columns=KEYS), np.random.default_rng(0)
    for name in ("val_loss", "test_error", "excess_error"):
        measures[name] = 0.2 + 0.01 * rng.random(len(measures))
    measures.loc[(measures["hidden_units"] == 9) & (measures["epoch"] < 3), "excess_error"] -= shift
    overlearnt = measures.assign(train_loss=0.1, posterior_kl=0.01 * measures["epoch"])
    costs = pd.DataFrame({"cost_size": [3.0] * len(settings), "cost_duration": 1.0})
    return Comparison(plan, settings, overlearnt, costs)


def chosen(val_losses):
    index = itertools.product([0], [0], [2, 5, 9], [1, 2, 3])
    measures = pd.DataFrame(index, columns=KEYS).assign(val_loss=np.ravel(val_losses))
    choices = choose(measures, load_plan(hidden_units=[2, 5, 9], epochs=3))
    return {row.strategy: (row.hidden_units, row.epoch) for row in choices.itertuples()}


def judged(gaps, metric="test_error"):
    n = len(gaps)
    scores = {"setting": 0, "replicate": [*range(n)] * 2, "strategy": ["a"] * n + ["b"] * n}
    return judge(pd.DataFrame(scores | {metric: [*gaps, *[0] * n]}), ("a", "b"), metric)


def test_each_strategy_chooses_within_its_own_candidates():
    assert chosen([[1, 9, 5], [9, 9, 4], [9, 3, 6]]) == {
        "size": (5, 3),
        "duration": (9, 2),
        "joint": (2, 1),
    }


def test_ties_go_to_fewer_units_and_then_fewer_epochs():
    assert chosen([[2, 1, 1], [1, 1, 1], [1, 1, 1]]) == {
        "size": (2, 3),
        "duration": (9, 1),
        "joint": (2, 2),
    }


def test_a_diverged_checkpoint_is_never_chosen():
    assert chosen([[5, 4, np.nan], [5, 5, 5], [np.nan] * 3]) == {"size": (5, 3), "joint": (2, 2)}


def test_stalls_and_divergence_are_counted():
    losses = {2: 0.30, 3: 0.10, 5: 0.25, 7: 0.11, 9: np.nan}
    measures = pd.DataFrame(
        [(0, 0, w, 1, loss) for w, loss in losses.items()], columns=[*KEYS, "train_loss"]
    )
    found = failures(measures, load_plan(), chance_loss=0.69).set_index("hidden_units")
    assert (list(found.index[found["stalled"]]), list(found.index[found["diverged"]])) == ([5], [9])


@pytest.mark.parametrize(
    ("shift", "winner", "opening"),
    [
        (0.05, "duration", "Stopping a 9-unit network early beat"),
        (-0.05, "size", "Choosing among widths trained for 3 epochs beat"),
        (0, "unclear", "It is unclear"),
    ],
)
def test_the_words_follow_the_data(shift, winner, opening):
    comparison = simulated(shift)
    assert comparison.headline.winner == winner
    assert sentences.headline(comparison).startswith(opening)
    assert "Adam, no weight decay, this layout" in sentences.headline(comparison)


@pytest.mark.parametrize(
    ("options", "unit"), [({}, "replicate"), ({"layout_seed": range(6)}, "layout")]
)
def test_the_headline_averages_within_its_unit(options, unit):
    comparison = simulated(0.05, sigma=[0.1, 0.2], **options)
    scores = comparison.choices.pivot(index=KEYS[:2], columns="strategy", values="excess_error")
    pairs = (scores["size"] - scores["duration"]).rename("gap").reset_index()
    expected = t_interval(pairs.assign(layout=pairs["setting"] // 2).groupby(unit)["gap"].mean())
    headline = comparison.headline
    assert (headline.difference, headline.ci_low, headline.ci_high) == pytest.approx(expected)
    assert headline.unit == unit


def test_a_pair_is_dropped_only_when_a_strategy_has_no_candidate():
    comparison = simulated()
    measures = comparison.measures
    widest = measures["hidden_units"] == 9
    lost = widest & ((measures["replicate"] == 0) | (measures["epoch"] == 3))
    measures.loc[lost, measures.columns.drop(KEYS)] = np.nan
    row = comparison.verdicts.iloc[0]
    assert (row["pairs"], row["dropped"], row["diverged"]) == (39, 1, 40)
    assert row["size"] - row["duration"] == pytest.approx(row["difference"])


def test_choices_at_the_first_checkpoint_are_flagged():
    comparison = simulated()
    comparison.measures.loc[comparison.measures["epoch"] == 1, "val_loss"] = 0
    assert "100% of the chosen epochs were the first" in " ".join(caveats(comparison))


def test_cost_is_what_each_strategy_needs_alone():
    comparison, _ = invent(hidden_units=[2, 5, 9], strategies="size,duration,decay")
    weights = comparison.verdicts.iloc[0][["cost_duration", "cost_size", "cost_decay"]] / (60 * 100)
    assert weights.tolist() == [47, 12 + 27 + 47, 8 * 47]


@pytest.mark.parametrize(
    ("draw", "tied", "n"),
    [
        ("normal", 0, 20),
        ("lognormal", 0, 40),
        ("exponential", 0.4, 40),
        ("lognormal", 0.6, 40),
        ("poisson", 0, 25),
    ],
)
def test_with_no_true_difference_about_one_firm_verdict_in_twenty_names_a_winner(draw, tied, n):
    rng = np.random.default_rng(0)
    gaps = np.subtract(*getattr(rng, draw)(size=(2, 1000, n))) * (rng.random((1000, n)) >= tied)
    verdicts = [judged(row) for row in gaps]
    firm = [verdict.winner != "unclear" for verdict in verdicts if not verdict.provisional]
    assert np.mean(firm) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / len(firm))
    assert len(firm) < 500 or np.mean(firm) > 0.02


@pytest.mark.parametrize(
    ("gaps", "doubt"), [([1, 2] * 9, "fewer than 20"), ([0, 0, 1] * 14, "many ties")]
)
def test_few_replicates_or_many_ties_are_provisional(gaps, doubt):
    assert doubt in judged(gaps).doubt


def test_a_higher_auc_is_better_and_a_lower_error():
    gaps = [0.1, 0.2, 0.3, 0.2]
    assert (judged(gaps, "auc").winner, judged(gaps).winner) == ("a", "b")
    assert judged(gaps, "auc").advantage("a") == judged(gaps).advantage("b")


def test_rounding_is_never_shown_as_a_lead():
    verdict = judged([0.1 + 0.2 - 0.3] * 20)
    assert (verdict.winner, amounts.number(verdict.difference, "test_error")) == ("unclear", "0.00")
    assert amounts.number(-2e-5, "test_error") == "−0.002"


def test_a_median_width_is_one_that_was_trained():
    comparison, _ = invent(hidden_units=[2, 8], replicates=2, train_size=range(20, 30))
    assert set(comparison.verdicts["median_hidden_units"]) == {2, 8}


def test_each_recipe_has_its_own_verdict_and_the_best_one_leads():
    comparison, _ = invent(
        lambda setting: 0.02 if setting.factors["learning_rate"] == 0.1 else -0.01,
        learning_rate=[0.9, 0.1],
    )
    assert [r.overall["verdict"] for r in comparison.recipes] == ["duration", "size"]
    assert comparison.outcome == "mixed"
    assert comparison.headline.difference == pytest.approx(0.02, abs=0.002)
    assert "With learning_rate 0.1, which had the lowest" in sentences.headline(comparison)
    assert sentences.title(comparison).startswith("Mixed verdict")


def test_opposite_winners_in_one_recipe_are_mixed_and_not_a_tie():
    comparison, _ = invent(lambda setting: 0.01 if setting.index else -0.01)
    assert (comparison.outcome, comparison.headline.winner) == ("mixed", "unclear")
    assert sentences.headline(comparison).startswith("The verdict is mixed")


def test_an_unclear_verdict_says_what_is_ruled_out_and_what_is_cheaper():
    comparison = simulated()
    ends = {"duration": comparison.overall["ci_high"], "size": -comparison.overall["ci_low"]}
    (ahead, most), (behind, less) = sorted(ends.items(), key=lambda item: -item[1])
    assert sentences.headline(comparison).endswith(
        f"A lead of more than {100 * most:.2f} points of excess error for {ahead}, or "
        f"{100 * less:.2f} for {behind}, is ruled out at 95%. "
        "Tuning the duration is cheaper: size needs 3.0 times the training."
    )


def test_rivals_choose_only_their_own_knob_and_allow_for_the_number_of_pairs():
    comparison, _ = invent(
        strategies=["decay", "size", "duration", {"batch_size": [10, 20]}],
        tune={"momentum": [0, 0.5]},
        optimizer="momentum",
    )
    values = comparison.choices.groupby("strategy")[list(comparison.plan.chosen_knobs)].agg(set)
    assert values.loc["size"].tolist() == [{2, 4, 8}, {0}, {"full"}, {0, 0.5}]
    assert values.loc["batch_size"].tolist() == [{8}, {0}, {"10", "20"}, {0, 0.5}]
    assert len(values.loc["decay", "weight_decay"]) == 8
    pairs = comparison.pairs.query("setting == 1").set_index(["first", "second"])
    assert pairs["confidence"].tolist() == pytest.approx([0.95, *[1 - 0.05 / 6] * 5])
    ends = ["difference", "ci_low", "ci_high", "verdict"]
    assert pairs.iloc[0][ends].tolist() == comparison.verdicts.iloc[1][ends].tolist()
    assert "duration beat size" in sentences.ranking(comparison)[0]


def test_with_no_pairs_left_nothing_is_called_too_short():
    whole, _ = invent(diverged=19)
    comparison = replace(
        whole, measures=whole.measures.assign(posterior_kl=1 / whole.measures["epoch"])
    )
    assert {comparison.outcome, *comparison.verdicts["verdict"], *comparison.pairs["verdict"]} == {
        "unclear"
    }


def test_a_median_of_numbers_beside_a_word_is_numeric():
    assert middle(pd.Series(["128", "16", "full", "64", "8"])) == "64"
