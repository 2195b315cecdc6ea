import numpy as np
import pytest

from mlp_overlap import sweep
from mlp_overlap.comparison.advice import advise, in_words, replicates_to_settle
from mlp_overlap.comparison.script import advice_script
from mlp_overlap.plans import settings_of
from tests.report.invented import invent
from tests.studies import artifact, python

WITHOUT_US = """
import runpy, sys
import numpy as np
sys.modules["mlp_overlap"] = None
rows = np.load(sys.argv[2])
model = runpy.run_path(sys.argv[1])["fit"](rows["x"], rows["y"], rows["x_val"], rows["y_val"])
print(np.mean(model.predict(rows["x_test"], verbose=0).argmax(axis=1) != rows["y_test"]))
"""


def test_the_script_runs_without_us_and_scores_as_the_study_said(tmp_path):
    study = {"problem": "waveform", "train_size": 200, "val_size": 200, "test_size": 2000}
    result = sweep(**study, replicates=10, hidden_units=[2, 20], epochs=300)
    advice, path = advise(result.comparison), artifact(result.run_id, "advice.py")
    assert path.read_text("utf-8") == result.advice
    assert f"EarlyStopping(patience={advice.patience}," in result.advice
    assert f"a test error of {advice.scores['test_error']:.2%}" in repr(result)

    train, val, test = settings_of(result.plan)[0].source.replicate(99)
    rows = {"x": train.x, "y": train.y, "x_val": val.x, "y_val": val.y}
    np.savez(tmp_path / "rows.npz", **rows, x_test=test.x, y_test=test.y)
    done = python("-c", WITHOUT_US, path, tmp_path / "rows.npz")
    errors = result.patience.query(f"patience == {advice.patience}")["test_error"]
    assert errors.mean() == pytest.approx(advice.scores["test_error"])
    # One fresh replicate lies within three of the replicates' standard deviations.
    assert float(done.stdout) == pytest.approx(errors.mean(), abs=3 * errors.std())


@pytest.mark.parametrize(
    ("options", "words", "code"),
    [
        ({}, "keeping the weights of its best epoch", "Adam(learning_rate=0.02)"),
        ({"lead": -0.01}, "train it for all 100 epochs", "epochs=100,\n        verbose=0"),
        ({"strategies": "joint,size"}, "keeping the weights", "EarlyStopping("),
        ({"lead": 0.0001}, "Take an 8-unit network, and", 'Dense(8, "sigmoid")'),
        ({"learning_rate": [0.9, 0.1]}, "with learning_rate 0.1", "learning_rate=0.1"),
        ({"lead": -0.01, "strategies": "duration,decay"}, "with weight_decay", "Adam("),
        (
            {"loss": "squared_error", "init_scale": 0.3, "optimizer": "momentum", "batch_size": 9},
            "This is for setting 1 (bayes_error 0.3)",
            "SGD(learning_rate=0.02, momentum=0.9)",
        ),
    ],
)
def test_the_advice_follows_the_verdict(options, words, code):
    comparison, _ = invent(**options)
    advice = advise(comparison)
    told = in_words(comparison, advice)
    script, names = advice_script(comparison.plan, advice, told, None), {}
    assert words in told
    assert code in script
    exec(script.replace("epochs=100", "epochs=1"), names)
    x, y = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 2
    assert names["fit"](x, y, x, y)(x).shape == (20, 2)


def test_the_replicates_that_would_settle_a_gap_grow_with_its_smallness():
    comparison, _ = invent(lead=0.0005, bayes_error=0.2)
    verdict = comparison.headline
    needed, _ = replicates_to_settle(comparison)
    margin = (verdict.ci_high - verdict.difference) * np.sqrt(20 / needed)
    assert 0.6 < margin / abs(verdict.difference) <= 0.71
    assert replicates_to_settle(invent()[0]) is None
