"""From a shipped name, a file or a mapping, and the options that override it, to a plan."""

import difflib
import os
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans.files import parse_plan, read_text
from mlp_overlap.plans.plan import FORMAT, OVERLAP_KEYS, PROBLEM_KEYS, RANDOM_LAYOUT_KEYS, Plan
from mlp_overlap.problems import NAMED, GridProblem, MixtureProblem, NoisyProblem, Problem

PlanLike = str | os.PathLike[str] | Mapping[str, Any] | Plan

_SHIPPED = resources.files("mlp_overlap.plans") / "shipped"
SHIPPED = tuple(sorted(entry.name.removesuffix(".yaml") for entry in _SHIPPED.iterdir()))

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
        return plan.to_dict() | ({"model": plan.model} if plan.model else {})
    if isinstance(plan, Mapping):
        return {"name": "custom"} | dict(plan)
    if isinstance(plan, str) and plan.lower() in SHIPPED:
        return parse_plan((_SHIPPED / f"{plan.lower()}.yaml").read_text("utf-8"), plan)
    path = Path(plan).expanduser()
    if not path.is_file():
        raise InputError(f"plan: {plan} is neither a file nor one of {', '.join(SHIPPED)}.")
    return {"name": path.stem[:100]} | parse_plan(read_text(path), str(path))


def override(keys: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in options.items() if value is not None}
    dropped = set().union(*(_SAID_ANOTHER_WAY.get(key, ()) for key in given))
    problem = given.get("problem")
    if isinstance(problem, Problem):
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
    for key in keys:
        if key not in Plan.model_fields:
            nearest = difflib.get_close_matches(str(key), Plan.model_fields, n=1, cutoff=0)
            raise InputError(f"{key} is not a key of a plan. Did you mean {nearest[0]}?")
    try:
        return Plan.model_validate({k: v for k, v in keys.items() if v is not None})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            raise cause from None
        rule = str(cause or first["msg"]).replace("Input should", "it must")
        value = repr(first["input"])[:60].strip("'")
        raise InputError(f"{first['loc'][0]} cannot be {value or 'empty'}: {rule}.") from None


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
