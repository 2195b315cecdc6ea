"""Advice as `advice.py`: a short function in plain Keras, which needs nothing of ours."""

from typing import Any

import jinja2

from mlp_overlap.comparison.advice import Advice
from mlp_overlap.models.builder import BuilderFacts
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.optimizers import CLIPPING
from mlp_overlap.plans import Plan, Setting
from mlp_overlap.tables.preparing import encoding
from mlp_overlap.tables.preparing.sources import TableSplits

_OUR_NAMES = {"fit", "scaling", "x", "y", "raw", "scale", "model", "optimizer", "stop"}


def advice_script(plan: Plan, advice: Advice, words: str, builder: BuilderFacts | None) -> str:
    """Return the file's text. `words` head it as a comment."""
    assert isinstance(advice.setting, Setting)
    candidate = Candidate.of(plan, advice.setting, **advice.knobs)
    n_classes, source = advice.setting.n_classes, advice.setting.source
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template("advice.py.jinja").render(
        words=" ".join(words.split()),
        builder=builder,
        n_classes=n_classes,
        encoding=encoding,
        on_table=isinstance(source, TableSplits),
        ramps=isinstance(source, TableSplits) and source.ramps,
        patience=advice.patience,
        epochs=plan.epochs,
        batch_size=candidate.batch_size,
        optimizer=_optimizer(candidate, compiled=bool(builder and builder.compiled)),
        **(_own_model(candidate, builder) if builder else _perceptron(candidate, n_classes)),
    )


def _optimizer(candidate: Candidate, compiled: bool) -> str:
    """Write the optimizer, or nothing if a `compiled` model's own stands as it is."""
    given = {"learning_rate": candidate.learning_rate, "weight_decay": candidate.weight_decay}
    given |= {"momentum": candidate.momentum} if candidate.optimizer == "momentum" else {}
    changes = {name: value for name, value in given.items() if value is not None}
    if candidate.optimizer is None:
        own = f"type(model.optimizer).from_config(model.optimizer.get_config() | {changes})"
        return own if changes else ""
    kind = f"keras.optimizers.{'Adam' if candidate.optimizer == 'adam' else 'SGD'}"
    if compiled:  # Only the rule is replaced.
        kept = tuple(name for name in (*given, *CLIPPING) if name not in changes)
        config = f"{{key: model.optimizer.get_config()[key] for key in {kept}}}"
        return f"{kind}.from_config(\n        {config}\n        | {changes}\n    )"
    return f"{kind}({', '.join(f'{name}={value}' for name, value in changes.items() if value)})"


def _perceptron(candidate: Candidate, n_classes: int) -> dict[str, Any]:
    squared = candidate.loss == "squared_error"
    hidden = [(candidate.hidden_units, candidate.activation)] * candidate.hidden_layers
    output = n_classes, "sigmoid" if squared else "softmax"
    return {
        "layers": [*(hidden if candidate.hidden_units else []), output],
        "start": None if candidate.init_scale == "glorot" else candidate.init_scale,
        "loss": '"mean_squared_error"' if squared else '"sparse_categorical_crossentropy"',
        "one_hot": squared,
    }


def _own_model(candidate: Candidate, builder: BuilderFacts) -> dict[str, Any]:
    arguments = {"hidden_units": candidate.hidden_units} | dict(candidate.arguments)
    single, logits = builder.n_outputs == 1, builder.outputs == "logits"
    kind = "Binary" if single else "SparseCategorical"
    squash = "keras.ops.sigmoid(z)" if logits else "z"
    losses = {
        None: "",
        "cross_entropy": f"keras.losses.{kind}Crossentropy(from_logits={logits})",
        "squared_error": f"lambda y, z: keras.losses.mean_squared_error(y, {squash})",
    }
    own = (
        builder.labels == "indicators"
        if candidate.loss is None
        else candidate.loss == "squared_error"
    )
    return {
        "build": "build_model" if builder.name in _OUR_NAMES else builder.name,
        "arguments": ", ".join(f"{name}={value!r}" for name, value in arguments.items()),
        "loss": losses[candidate.loss],
        "one_hot": own and not single,
    }
