import itertools

import numpy as np
import pandas as pd
import pytest

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.choices import choose, failures
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.verdicts import judge
from mlp_overlap.measures.intervals import t_interval
from mlp_overlap.plans import load_plan, settings_of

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
    return Comparison(plan, settings, measures.assign(train_loss=0.3))


def chosen(val_losses):
    index = itertools.product([0], [0], [2, 5, 9], [1, 2, 3])
    choices = choose(pd.DataFrame(index, columns=KEYS).assign(val_loss=np.ravel(val_losses)))
    return {row.strategy: (row.hidden_units, row.epoch) for row in choices.itertuples()}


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
    found = failures(measures, chance_loss=0.69).set_index("hidden_units")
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
    assert "100% of the choices of duration were the first" in " ".join(
        sentences.caveats(comparison)
    )


def test_cost_is_what_each_strategy_needs_alone():
    row = simulated().verdicts.iloc[0]
    assert (row["cost_duration"], row["cost_size"]) == (47 * 500 * 3, (12 + 27 + 47) * 500 * 3)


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
    verdicts = [judge(pd.DataFrame({"replicate": range(n), "difference": row})) for row in gaps]
    firm = [verdict.winner != "unclear" for verdict in verdicts if not verdict.provisional]
    assert np.mean(firm) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / len(firm))
    assert len(firm) < 500 or np.mean(firm) > 0.02


@pytest.mark.parametrize(
    ("gaps", "doubt"), [([1, 2] * 9, "fewer than 20"), ([0, 0, 1] * 14, "many ties")]
)
def test_few_replicates_or_many_ties_are_provisional(gaps, doubt):
    assert doubt in judge(pd.DataFrame({"replicate": range(len(gaps)), "difference": gaps})).doubt
