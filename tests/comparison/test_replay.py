import pytest

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.replay import replay
from mlp_overlap.plans import load_plan
from tests.report.invented import invent


@pytest.mark.parametrize("options", [{}, {"layout_seed": [0, 1, 2]}, {"diverged": 3}])
def test_a_replay_equals_the_comparison_of_a_shorter_study(options):
    whole, _ = invent(**options)
    for row in replay(whole, [10, 30, 100]).itertuples():
        plan = load_plan(whole.plan, epochs=row.epoch, checkpoints=[1, row.epoch])
        measures = whole.measures.query(f"epoch <= {row.epoch}")
        shorter = Comparison(plan, whole.settings, measures, whole.costs)
        for column in ("difference", "ci_low", "ci_high"):
            assert getattr(row, column) == pytest.approx(shorter.overall[column])
        assert row.too_short == shorter.verdicts["too_short"].mean()
