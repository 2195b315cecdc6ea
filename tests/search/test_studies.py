import random

import numpy as np
import optuna
import pytest

from mlp_overlap.plans import load_plan, settings_of
from mlp_overlap.search.studies import Search


def bowl(width, checkpoints):
    return np.log((width + 1) / 9) ** 2 + np.linspace(-1, 0.5, checkpoints) ** 2


def search(objective=bowl, shuffle=0, **options):
    plan, storage = load_plan(sigma=0.1, **options), optuna.storages.InMemoryStorage()
    search = Search(plan, settings_of(plan)[0], storage)
    waiting, trained = random.Random(shuffle).sample(search.first, len(search.first)), []
    while waiting:
        candidate = waiting.pop()
        trained.append(candidate.hidden_units)
        waiting += search.tell(candidate, objective(trained[-1], len(plan.checkpoint_epochs)))
    assert search.done
    return trained, search.trials(), storage


@pytest.mark.parametrize(
    ("widths", "trials", "count"),
    [("2:50", 10, 10), ("0:9", 9, 9), ("2:5", 10, 4), ("1:12", 11, 11), ("2:50", 2, 2)],
)
def test_a_range_trains_distinct_widths_including_both_ends(widths, trials, count):
    trained, _, _ = search(hidden_units=widths, trials=trials)
    assert len(set(trained)) == len(trained) == count
    assert f"{min(trained)}:{max(trained)}" == widths


def test_a_list_is_a_grid_and_duration_tries_every_checkpoint_of_the_largest():
    trained, trials, _ = search(hidden_units="2,5,50")
    assert sorted(trained) == [2, 5, 50]
    assert trials.groupby("strategy").size().to_dict() == {"size": 3, "duration": 20, "joint": 60}
    assert set(trials.loc[trials["strategy"] == "duration", "hidden_units"]) == {50}


def test_proposals_do_not_depend_on_the_order_in_which_curves_finish():
    assert search(shuffle=1)[1].equals(search(shuffle=2)[1])


def test_the_table_of_trials_is_what_optuna_holds():
    _, trials, storage = search()
    assert {"size", "joint"} == set(trials.loc[trials["origin"] == "tpe", "strategy"])
    for strategy, rows in trials.groupby("strategy"):
        study = optuna.load_study(study_name=f"setting-0/{strategy}", storage=storage)
        assert [(t.number, t.user_attrs["hidden_units"], t.value) for t in study.trials] == list(
            zip(rows["number"], rows["hidden_units"], rows["val_loss"], strict=True)
        )


def test_the_search_ends_even_if_everything_diverges():
    trained, _, _ = search(lambda width, checkpoints: np.full(checkpoints, np.nan))
    assert len(set(trained)) == 10


def test_rivals_and_tuned_knobs_have_studies_of_their_own_space():
    trained, trials, storage = search(
        strategies="size,decay,joint", tune={"batch_size": [8, "full"]}
    )
    assert len(trained) == (10 + 7) * 2
    decay = optuna.load_study(study_name="setting-0/decay", storage=storage).trials
    assert (
        len({(t.params["weight_decay"], t.params["batch_size"]) for t in decay}) == len(decay) == 16
    )
    assert set(trials.query("strategy == 'size'")["weight_decay"]) == {0}
    assert trials.query("strategy == 'joint'")["weight_decay"].nunique() == 8


def test_without_a_strategy_for_widths_only_the_largest_is_trained():
    assert search(strategies="duration,decay")[0] == [50] * 8
