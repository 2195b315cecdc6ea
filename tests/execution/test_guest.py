"""Training in a process that has ideas of its own, and on workers that have not seen its code."""

import sys
import textwrap

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mlp_overlap._core.errors import InputError
from mlp_overlap.execution.workers import workers_for
from tests.studies import PROJECT, python

UNSET = dict.fromkeys(("KERAS_BACKEND", "XLA_FLAGS", "TF_CPP_MIN_LOG_LEVEL"))
PRELUDE = """
import os
import numpy as np
from mlp_overlap.engine.task import Curve, Task
from mlp_overlap.execution.workers import workers_for
from mlp_overlap.plans import load_plan, settings_of

def build(n_features, n_classes, hidden_units):
    import keras

    class Twice(keras.layers.Layer):
        def call(self, x):
            return 2 * x

    dense = keras.layers.Dense
    return keras.Sequential([dense(hidden_units), keras.layers.Dropout(0.2), Twice(), dense(2)])

def trained(workers=None, **options):
    plan = load_plan(bayes_error=0.2, replicates=2, epochs=4, test_size=50, **options)
    task = Task.of(plan, settings_of(plan)[0], hidden_units=3)
    with workers_for(workers, None) as submit:
        return Curve(task, submit(task, lambda *_: None).result())
"""


def run(folder, script):
    (folder / "script.py").write_text(PRELUDE + textwrap.dedent(script))
    done = python("script.py", cwd=folder, env=UNSET | {"PYTHONPATH": str(PROJECT)})
    assert done.returncode == 0, done.stderr
    return done


def test_overlapping_studies_put_blas_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = workers_for(None, None), workers_for(None, None)
    with threadpool_limits(2, "blas"):
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_another_backend_is_refused_and_not_overwritten(monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.delitem(sys.modules, "keras", raising=False)
    with pytest.raises(InputError, match="backend jax"):
        workers_for(None, None)


@pytest.mark.servers
def test_the_callers_settings_and_ours_leave_each_other_alone(tmp_path, fresh_store):
    run(
        tmp_path,
        """
        import random
        before = dict(os.environ)
        plain = [trained(), trained(model=build)]
        assert not [name for name in os.environ.keys() - before if name[:3] in "XLA TF_ KER"]

        import keras, mlflow
        from mlp_overlap.models.export import to_keras
        mlflow.autolog()
        keras.config.set_floatx("float64")
        keras.config.set_dtype_policy("mixed_float16")
        state = random.getstate()
        from mlp_overlap.engine import training
        training._idle.clear()
        for one, other in zip(plain, [trained(), trained(model=build)]):
            assert one.frame().equals(other.frame())
            network, x = other.best_network(), np.random.default_rng(0).normal(size=(9, 2))
            assert np.allclose(to_keras(network)(x), network.outputs(x).T, atol=1e-6)
            assert to_keras(network)(x).dtype == "float32"
        assert random.getstate() == state
        assert keras.config.dtype_policy().name == "mixed_float16"
        assert mlflow.search_runs().empty

        keras.config.set_floatx("float32")
        theirs = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
        theirs.compile("sgd", "mse")
        mlflow.tensorflow.autolog(log_models=False)
        theirs.fit(x, x[:, 0], verbose=0)
        assert len(mlflow.search_runs()) == 1
        """,
    )


@pytest.mark.servers
def test_workers_train_a_builder_from_a_script_or_a_file(tmp_path):
    (tmp_path / "mine.py").write_text(PRELUDE)
    done = run(
        tmp_path,
        """
        if __name__ == "__main__":
            here = trained(model=build).frame()
            import distributed
            before = dict(os.environ)
            for model in (build, "mine.py:build"):
                assert np.allclose(trained(workers=1, model=model).frame(), here, atol=1e-5)
            assert dict(os.environ) == before
        """,
    )
    assert done.stderr == ""
