import pandas as pd
import pytest

from mlp_overlap import sweep
from mlp_overlap.comparison.replay import cut_short
from mlp_overlap.comparison.stages import stage_of

EPOCHS = [10, 30, 100, 300, 1000]


@pytest.mark.parametrize(
    ("errors", "train_loss", "stage"),
    [
        ([0.4, 0.2, 0.05, 0.1, 0.3], 0.2, "overlearnt"),
        ([0.4, 0.2, 0.05, 0.02, 0.02], 0.49, "levelled"),
        ([0.4, 0.3, 0.2, 0.1, 0.05], 0.4, "improving"),
        ([0.45, 0.4, 0.4, 0.41, 0.42], 0.48, "plateau"),
        ([0.4, 0.1, 0.2, 0.2, 0.12], 0.2, "improving"),
        ([0.4, 0.9, 1.5, 1.6, 1.5], 0.1, "overlearnt"),
        ([0.4, 0.4, 0.4, 0.4, 0.4], 0.01, "overlearnt"),
    ],
)
def test_a_curve_s_stage(errors, train_loss, stage):
    means = pd.DataFrame({"kl": errors, "train_loss": train_loss, "val_loss": 0.5}, index=EPOCHS)
    assert stage_of(means, "kl", chance=0.5, floor=0) == stage


def test_no_shorter_training_gives_a_verdict_while_there_was_still_much_to_gain():
    """The whole curve tells the truth about each of its beginnings."""
    whole = sweep(
        bayes_error=[0.02, 0.3],
        replicates=10,
        hidden_units=[2, 50],
        checkpoints=[1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000],
        test_size=1000,
    ).comparison
    errors = whole.measures.query("hidden_units == 50").groupby(["setting", "epoch"])
    errors = errors["excess_error"].mean()
    assert not whole.verdicts["too_short"].any()
    for ending in (10, 20, 30, 50, 100, 200, 300, 500, 1000):
        for setting, stage in cut_short(whole, ending).stages.items():
            to_gain = errors[setting].loc[:ending].min() - errors[setting].min()
            assert stage.too_short or to_gain < 0.002, (setting, ending)


def test_a_network_that_levels_off_is_a_finding():
    result = sweep(
        problem="mixture",
        means=[[0], [1]],
        labels=[0, 1],
        sigma=0.5,
        train_size=2000,
        replicates=4,
        hidden_units=[1, 4],
        epochs=500,
    )
    assert not result.verdicts["too_short"].item()
    assert "There was no overfitting to prevent" in repr(result)
