"""From a shipped name, a file or a mapping, and the options that override it, to a plan."""

import os
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans.code import Code
from mlp_overlap.plans.fields import refusal, suggestion
from mlp_overlap.plans.files import parse_plan, read_text
from mlp_overlap.plans.knobs import PERCEPTRON_KNOBS, structure
from mlp_overlap.plans.plan import FORMAT, OVERLAP_KEYS, PROBLEM_KEYS, RANDOM_LAYOUT_KEYS, Plan
from mlp_overlap.problems import (
    NAMED,
    GridProblem,
    MixtureProblem,
    NoisyProblem,
    Problem,
    is_built_in,
)

PlanLike = str | os.PathLike[str] | Mapping[str, Any] | Plan

_SHIPPED = resources.files("mlp_overlap.plans") / "shipped"
SHIPPED = tuple(sorted(entry.name.removesuffix(".yaml") for entry in _SHIPPED.iterdir()))

CODE_KEYS = {"model", "problem"}  # Those that may name a user's own code.

# Overriding a key sets aside the keys of the plan that say the same thing in another way.
_SAID_ANOTHER_WAY = {
    "sigma": OVERLAP_KEYS | {"spreads"},
    "bayes_error": OVERLAP_KEYS | {"spreads"},
    "layout": RANDOM_LAYOUT_KEYS | {"cells", "classes", "prototypes"},
    "prototypes": RANDOM_LAYOUT_KEYS | {"classes", "layout"},
}


def load_plan(plan: PlanLike = "default", /, **options: Any) -> Plan:
    """Validate a plan. An option that is None was not given, and overrides nothing."""
    return validate(override(keys_of(plan), options))


def keys_of(plan: PlanLike) -> dict[str, Any]:
    """Return what a plan says itself, unvalidated and without defaults."""
    if isinstance(plan, Plan):
        return plan.to_dict() | {key: value for key, value in plan if isinstance(value, Code)}
    if isinstance(plan, Mapping):
        return override({"name": "custom"}, plan)
    if isinstance(plan, str) and plan.lower() in SHIPPED:
        return parse_plan((_SHIPPED / f"{plan.lower()}.yaml").read_text("utf-8"), plan)
    if not isinstance(plan, str | os.PathLike):
        raise InputError(f"plan must be a name, a file or a mapping, not a {type(plan).__name__}.")
    path = Path(plan).expanduser()
    if not path.is_file():
        raise InputError(f"plan: {plan} is neither a file nor one of {', '.join(SHIPPED)}.")
    keys = {"name": path.stem[:100]} | parse_plan(read_text(path), str(path))
    return keys | {key: _beside(path.parent, keys[key]) for key in keys.keys() & CODE_KEYS}


def override(keys: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in options.items() if value is not None}
    dropped = set().union(*(_SAID_ANOTHER_WAY.get(key, ()) for key in given))
    problem = given.get("problem")
    if isinstance(problem, Problem) and is_built_in(problem) and problem.has_density:
        dropped = PROBLEM_KEYS
        del given["problem"]
        given = override(_keys_of_problem(problem), given)
    elif problem and str(problem).lower() != str(keys.get("problem", "grid")).lower():
        dropped = PROBLEM_KEYS
    return {key: value for key, value in keys.items() if key not in dropped} | given


def validate(keys: Mapping[str, Any]) -> Plan:
    if str(keys.get("format", FORMAT)) != str(FORMAT):
        raise InputError(
            f"format: this release reads plans of format {FORMAT}, not {keys['format']}. "
            "Upgrade mlp-overlap."
        )
    given = {key: value for key, value in keys.items() if value is not None}
    unknown = [key for key in given if key not in Plan.model_fields]
    if "model" in given:  # Which arguments it takes is known only once its code may run.
        theirs = {key: given.pop(key) for key in [*unknown, *PERCEPTRON_KNOBS] if key in given}
        listed = structure(given.get("arguments", {}), "arguments", "{}")
        given["arguments"] = {**listed, **theirs} if isinstance(listed, Mapping) else listed
    elif unknown:
        advice = suggestion(str(unknown[0]), Plan.model_fields)
        raise InputError(f"{unknown[0]} is not a key of a plan.{advice}")
    try:
        return Plan.model_validate(given)
    except ValidationError as error:
        raise refusal(error) from None


def _beside(folder: Path, value: Any) -> Any:
    """Look for the code that a plan's file names in that file's own folder first."""
    place = str(value).rpartition(":")[0]
    return str(folder / value) if place.endswith(".py") and (folder / place).is_file() else value


def _keys_of_problem(problem: Problem) -> dict[str, Any]:
    keys = problem.to_dict()
    if isinstance(problem, NoisyProblem) and not isinstance(problem.problem, NoisyProblem):
        noise = {key: keys[key] for key in ("irrelevant_features", "label_noise")}
        return _keys_of_problem(problem.problem) | noise
    if problem.name in NAMED and keys == NAMED[problem.name]().to_dict():
        return {"problem": problem.name}
    if isinstance(problem, MixtureProblem):
        keys["spreads"] = keys.pop("sigma")
        del keys["name"]
    elif not isinstance(problem, GridProblem):
        raise InputError(f"problem: a plan cannot describe {problem!r}.")
    return {"problem": keys.pop("kind"), **keys}
