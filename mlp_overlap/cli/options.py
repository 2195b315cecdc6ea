"""The command line's options, derived from the commands' keywords and the plan's fields."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from cyclopts import Group, Parameter

from mlp_overlap.commands.options import ProblemKeys, RunOptions
from mlp_overlap.plans import Plan
from mlp_overlap.plans.loading import SHIPPED

_OWN, _PROBLEM, _TRAINING, _RUN = map(Group.create_ordered, ("Options", "Problem", "Plan", "Run"))
_PLAN = f"A YAML file, or one of {', '.join(SHIPPED)}. Other options override it."


def options_of(keywords: type, leading: Mapping[str, str]) -> Iterator[inspect.Parameter]:
    """List the options of a command that takes these `keywords`, after its `leading` arguments.

    Most are taken as text, because the plan checks their values, and not the parser.
    """
    hints = get_type_hints(keywords, include_extras=True)
    yield from (_option(name, str, text, _OWN) for name, text in leading.items())
    if hints.keys() & Plan.model_fields:
        yield _option("plan", str, _PLAN, _TRAINING)
        yield _option("dry_run", bool, "Show the settings and the work, and stop.", _RUN)
    for name, hint in hints.items():
        if field := Plan.model_fields.get(name):
            if field.description:
                group = _PROBLEM if name in ProblemKeys.__annotations__ else _TRAINING
                yield _option(name, str, field.description, group)
        elif get_origin(hint) is Annotated:
            taken, text = get_args(hint)
            kind = next((kind for kind in (bool, int) if kind in get_args(taken)), str)
            yield _option(name, kind, text, _RUN if name in RunOptions.__annotations__ else _OWN)


def _option(name: str, kind: Any, text: str, group: Group) -> inspect.Parameter:
    hint: Any = Annotated[kind | None, Parameter(help=text, group=group)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
