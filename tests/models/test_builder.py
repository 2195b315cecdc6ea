"""What the door says about a builder, and what it refuses."""

import functools
import sys
import textwrap

import numpy as np
import pytest

from mlp_overlap._core.errors import InputError
from mlp_overlap.models.backend import keras
from mlp_overlap.models.builder import examine
from mlp_overlap.models.source_text import source_of
from mlp_overlap.plans.code import Code

Dense, optimizers = keras.layers.Dense, keras.optimizers
ACTIVATION, PENALTY = "relu", keras.regularizers.L2(0.25)


def stack(*layers, **compiling):
    model = keras.Sequential(layers)
    if compiling:
        model.compile(**compiling)
    return model


def build(n_features, n_classes, hidden_units, dropout=0.0):
    hidden = Dense(hidden_units, ACTIVATION, kernel_regularizer=PENALTY)
    return stack(hidden, keras.layers.Dropout(dropout), Dense(n_classes))


def compiled(optimizer=optimizers.Adam, loss="mse"):
    def builder(hidden_units, **_):
        return stack(Dense(hidden_units), Dense(3), optimizer=optimizer(), loss=loss)

    return builder


class Unseeded(keras.layers.Layer):
    def call(self, x):
        return x + keras.random.normal(keras.ops.shape(x))


class Eager(keras.layers.Layer):
    def compute_output_shape(self, shape):
        return shape

    def call(self, x):
        return x * x.numpy().max()


SHARED = Dense(3)


@pytest.mark.parametrize(
    ("builder", "message"),
    [
        (lambda n_features, n_classes, hidden_units: 1 / 0, "hidden_units=4: it raised ZeroDiv"),
        (lambda **_: None, "must return a keras.Model, not None"),
        (lambda n_features, n_classes: None, "lacks the argument hidden_units"),
        (lambda depth, **_: None, "depth needs a default"),
        (lambda **_: stack(Dense(5), Dense(3)), "ignores hidden_units"),
        (lambda **_: stack(Dense(1)), r"\(None, 3\), but it gives the shape \(None, 1\)"),
        (lambda **_: stack(keras.Input((7,)), Dense(3)), "it raised ValueError: .*7"),
        (lambda **_: stack(SHARED), "a new model"),
        (lambda **_: stack(Unseeded(), Dense(3)), "SeedGenerator"),
        (lambda **_: stack(Eager(), Dense(3)), "numpy"),
        (lambda **_: stack(keras.layers.SpectralNormalization(Dense(3))), "changes the trainable"),
        (compiled(loss="categorical_crossentropy"), "expects probabilities"),
        (compiled(loss=keras.losses.MeanSquaredError("sum")), "a mean over the rows"),
        (compiled(optimizers.Lamb), "the optimizer Lamb"),
        (compiled(lambda: optimizers.Adam(use_ema=True)), "use_ema"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_builder_that_cannot_be_trained_gets_one_message(builder, message):
    with pytest.raises(InputError, match=message) as refusal:
        examine(Code.of(builder), 2, 3, [2, 4], {})
    assert "\n" not in str(refusal.value)


def test_a_knob_that_the_builder_lacks_is_named():
    with pytest.raises(InputError, match=r"no argument dropuot\. Did you mean dropout"):
        examine(Code.of(build), 2, 3, [2, 4], {"dropuot": [0.1]})


def test_the_facts_of_a_builder():
    facts = examine(Code.of(build), 2, 3, [2, 4], {})
    assert (facts.name, facts.notes) == ("build", ())
    assert (facts.compiled, facts.outputs, facts.n_outputs) == (False, "logits", 3)
    sparse = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    adamw = examine(Code.of(compiled(lambda: optimizers.AdamW(0.003), sparse)), 2, 3, [2], {})
    assert (adamw.outputs, adamw.labels) == ("logits", "numbers")
    assert adamw.compiled
    assert adamw.digest != facts.digest


def closure(rate):
    def inner(n_features, n_classes, hidden_units):
        return build(n_features, n_classes, hidden_units, rate)

    return inner


@pytest.mark.parametrize("builder", [closure(0.4), functools.partial(build, dropout=0.4)])
def test_a_functions_source_brings_what_it_uses_and_no_more(builder):
    name, text, whole, _ = source_of(Code.of(builder))
    exec(text, names := {})
    hidden, dropout, _ = names[name](2, 3, 5).layers
    assert (hidden.units, hidden.kernel_regularizer.l2, dropout.rate) == (5, 0.25, 0.4)
    assert whole
    assert "pytest" not in text


def test_a_script_that_uses_this_package_gives_only_its_builder(tmp_path):
    script = """
        import numpy as np, os
        from mlp_overlap import sweep

        x = np.zeros(3)

        class Scale:
            def __call__(self, x):
                return np.sqrt(x)

        def build(hidden_units):
            x = Scale()(hidden_units)  # A comment.
            return x
    """
    (path := tmp_path / "mine.py").write_text(textwrap.dedent(script))
    text = source_of(Code(f"{path}:build")).text
    exec(text, names := {})
    assert names["build"](4) == np.sqrt(4)
    assert names.keys() == {"__builtins__", "np", "Scale", "build"}
    assert "# A comment." in text


def test_a_secret_changes_the_digest_but_is_never_written(tmp_path, monkeypatch):
    script = """
        import os, mlp_overlap
        TOKEN = os.environ["OUR_TOKEN"]

        def around(key):
            return lambda **_: (TOKEN, key)

        build = around({"key": TOKEN})
    """
    (path := tmp_path / "mine.py").write_text(textwrap.dedent(script))
    digests = set()
    for secret in ("hunter", "hf_Xy12"):
        monkeypatch.setenv("OUR_TOKEN", secret)
        source = source_of(Code(f"{path}:build"))
        assert secret not in source.text
        assert 'os.environ["OUR_TOKEN"]' in source.text
        digests.add(source.digest)
    assert len(digests) == 2


def test_a_file_imports_its_neighbours_and_cannot_end_the_process(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "its_neighbour.py").write_text("value = 7")
    (tmp_path / "mine.py").write_text("from its_neighbour import value")
    assert Code(f"{tmp_path / 'mine.py'}:value").value == 7
    (tmp_path / "mine.py").write_text("raise SystemExit(2)")
    with pytest.raises(InputError, match="cannot be run: SystemExit"):
        Code(f"{tmp_path / 'mine.py'}:value").value  # noqa: B018


def test_builders_without_source_are_still_told_apart():
    first, second = (source_of(Code.of(eval(f"lambda **_: {value}"))) for value in (1, 2))
    assert not first.whole
    assert first.text != second.text
