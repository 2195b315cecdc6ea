"""Ask any logged model for its answers, and score them against a problem's posterior."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.measures.outputs import (
    check_coding,
    check_inputs,
    check_outputs,
    meaning_of,
    score_outputs,
)
from mlp_overlap.measures.scores import Scorer, one_hot
from mlp_overlap.plugin.columns import inputs_in_order, named_for_model, outputs_in_order
from mlp_overlap.problems import Problem, check_problem, problem_from_dict


def score_model(model: Any, dataset: Any, config: Mapping[str, Any]) -> dict[str, float]:
    given, from_logits = config["problem"], config.get("from_logits")
    problem = given if isinstance(given, Problem) else problem_from_dict(given)
    check_problem(problem)
    data = _inputs(dataset.features_data, problem)
    labels = _classes(dataset.labels_data, problem, "targets")
    scorer = Scorer(one_hot(labels, problem.n_classes), problem.posterior(data).T)

    answers = dataset.predictions_data if model is None else _answers(model, data, problem)
    answers = np.asarray(answers).reshape(len(labels), -1)
    if answers.dtype.kind == "f" and not np.isfinite(answers).all():
        raise InputError("The model's outputs hold NaN or infinity.")
    if answers.shape[1] == 1 and (answers.dtype.kind != "f" or not (answers % 1).any()):
        predicted = one_hot(
            _classes(answers, problem, "The model's predictions"), problem.n_classes
        )
        scores = {key: float(value) for key, value in scorer.score_classes(predicted).items()}
    else:
        check_outputs(answers.shape[1], problem.n_classes)
        outputs = answers.astype(float)
        meaning = meaning_of(outputs, _raw_model(model), from_logits)
        if meaning == "probabilities" and from_logits is None:
            check_coding(outputs, labels)
        scores = score_outputs(scorer, outputs, meaning)
    return scores | {"bayes_error": problem.bayes_error}


def _inputs(data: Any, problem: Problem) -> Any:
    if isinstance(data, pd.DataFrame):
        data = inputs_in_order(data, problem.n_features)
    if (columns := np.shape(data)[-1]) != problem.n_features:
        raise InputError(
            f"The data has {columns} inputs, but the problem has {problem.n_features}."
        )
    return data


def _classes(values: Any, problem: Problem, what: str) -> IntArray:
    flat = np.ravel(values)
    if strange := set(flat.tolist()) - set(range(problem.n_classes)):
        raise InputError(
            f"{what} hold {strange.pop()!r}, but the classes are 0 to {problem.n_classes - 1}."
        )
    return flat.astype(int)


def _answers(model: Any, data: Any, problem: Problem) -> Any:
    """Prefer probabilities, which scikit-learn's models give only when asked by name."""
    raw = _raw_model(model)
    schema = model.metadata.get_input_schema() if getattr(model, "metadata", None) else None
    tensor = schema.inputs[0] if schema and schema.is_tensor_spec() else None
    expected = (
        getattr(raw, "n_features_in_", None)
        or getattr(raw, "input_shape", [None])[-1]
        or (tensor.shape[-1] if tensor else len(schema.inputs) if schema else None)
    )
    check_inputs(expected, problem.n_features)
    names = schema.input_names() if schema and not tensor and schema.has_input_names() else []
    if names := list(getattr(raw, "feature_names_in_", names)):
        data = named_for_model(data, names)
    if hasattr(raw, "predict_proba") and hasattr(raw, "classes_"):
        check_outputs(len(raw.classes_), problem.n_classes)
        known = _classes(raw.classes_, problem, "The model's classes")
        return raw.predict_proba(data)[:, known.argsort()]
    if tensor:
        data = np.asarray(data, tensor.type)
    elif schema:
        data = pd.DataFrame(data)
    answers = model.predict(data)
    if isinstance(answers, Mapping) and len(answers) == 1:
        (answers,) = answers.values()
    if isinstance(answers, Mapping | pd.DataFrame | pd.Series):
        return outputs_in_order(pd.DataFrame(answers), problem.n_classes)
    return answers


def _raw_model(model: Any) -> Any:
    try:
        return model.get_raw_model()
    except (AttributeError, NotImplementedError):
        return None
