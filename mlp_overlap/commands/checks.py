"""Take a plan to the point where it can train: list its settings, and try the user's own code."""

import hashlib
import inspect
import json
from collections.abc import Sequence
from dataclasses import dataclass

from mlp_overlap._core.errors import InputError
from mlp_overlap._core.progress import Progress
from mlp_overlap._core.samples import Source
from mlp_overlap.models import backend
from mlp_overlap.models.builder import SIZES, BuilderFacts, examine
from mlp_overlap.plans import Plan, Setting, load_plan, settings_of
from mlp_overlap.plans.code import Code
from mlp_overlap.plans.fields import suggestion
from mlp_overlap.plans.knobs import COMPILED_KNOBS, KNOBS, PERCEPTRON_KNOBS, plain_value
from mlp_overlap.plans.loading import keys_of
from mlp_overlap.plans.spaces import ladder_of
from mlp_overlap.plans.strategies import WIDTH


@dataclass(frozen=True)
class Design:
    """A plan that is ready to train, with its settings and what is known of a user's builder."""

    plan: Plan
    settings: Sequence[Setting]
    builder: BuilderFacts | None = None

    @property
    def digests(self) -> dict[str, str]:
        """What tells the user's own code from a changed copy, by the key that names it."""
        digests = {"model": self.builder.digest} if self.builder else {}
        if isinstance(self.plan.problem, Code) and (problem := self.settings[0].problem):
            facts = json.dumps(problem.facts(), default=str).encode()
            digests["problem"] = hashlib.sha256(facts).hexdigest()
        return digests


def design_of(plan: Plan, progress: Progress, source: Source | None = None) -> Design:
    """Check a plan on its own problems, or else on the one `source` given."""
    if plan.model:
        plan = _with_arguments(plan, plan.model)
    optimizers = {*ladder_of(plan, "optimizer")}
    if "momentum" in {*plan.chosen_knobs} - {*plan.arguments} and "momentum" not in optimizers:
        raise InputError("momentum can be chosen only if optimizer is momentum.")
    settings = settings_of(plan, source, progress)
    if not plan.model:
        return Design(plan, settings)
    values = {name: ladder_of(plan, name) for name in plan.arguments}
    shapes = dict.fromkeys((s.source.n_features, s.n_classes) for s in settings)
    builder, *_ = (
        examine(plan.model, *shape, plan.ladder(), values, plan.loss) for shape in shapes
    )
    for note in builder.notes:
        progress.note(note)
    if not builder.compiled:
        plan = load_plan({key: getattr(Plan(), key) for key in COMPILED_KNOBS} | keys_of(plan))
    return Design(plan, settings, builder)


def check_comparable(plan: Plan) -> None:
    of_widths = any(WIDTH in strategy.knobs for strategy in plan.strategies)
    for enough, rule in (
        (len(plan.strategies) > 1, "strategies must hold at least 2, such as size,duration"),
        (plan.replicates > 1, "replicates must be at least 2 in a sweep, to give an interval"),
        (
            plan.n_widths > 1 or not of_widths,
            "hidden_units must hold at least 2 widths in a sweep, such as 5,50",
        ),
        (
            len(plan.checkpoint_epochs) > 1,
            "checkpoints and epochs must give at least 2 checkpoints",
        ),
    ):
        if not enough:
            raise InputError(f"{rule}.")


def _with_arguments(plan: Plan, code: Code) -> Plan:
    """Settle which knobs are the builder's, and write down the default of each that is chosen."""
    backend.load()  # So that the user's own `import keras` finds it started.
    if not callable(code.value):
        raise InputError(f"model: {code.reference} is not a function.")
    parameters = inspect.signature(code.value).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    own = [n for n, p in parameters.items() if n not in SIZES and p.kind is not p.VAR_KEYWORD]
    keys, arguments = keys_of(plan), dict(plan.arguments)
    for name in own:
        moved = name == "momentum" and plan.momentum != Plan.model_fields[name].default
        if moved or (name in COMPILED_KNOBS and name in keys):
            keys.pop(name)
            arguments[name] = plan.factors.get(name) or (getattr(plan, name),)
    chosen = [
        k for k in plan.chosen_knobs[1:] if k in own or k in PERCEPTRON_KNOBS or k not in KNOBS
    ]
    for name in (*arguments, *chosen):
        if name in SIZES:
            raise InputError(f"{name} is given to your model's function by the study itself.")
        if name not in own and not takes_any:
            advice = suggestion(name, [*own, *Plan.model_fields.keys() - set(PERCEPTRON_KNOBS)])
            raise InputError(
                f"{name} is not an argument of your model's function, which takes "
                f"{', '.join(parameters)}.{advice}"
            )
        if name not in arguments:
            arguments[name] = plan.tune.get(name, ())[:1] or (_default(name, parameters.get(name)),)
    return load_plan(keys | {"arguments": arguments})


def _default(name: str, parameter: inspect.Parameter | None) -> object:
    try:
        return plain_value(parameter.default if parameter else inspect.Parameter.empty)
    except ValueError:
        raise InputError(
            f"The other strategies need a value for {name}. Give it a default that is a number or "
            f"a word, or set it in arguments."
        ) from None
