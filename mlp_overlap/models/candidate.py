"""All that decides how one network is built and trained."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from mlp_overlap.plans import Plan, Setting
from mlp_overlap.plans.code import Code
from mlp_overlap.plans.fields import Activation, Loss, Optimizer
from mlp_overlap.plans.knobs import KNOBS


@dataclass(frozen=True)
class Candidate:
    """A value for every knob. It keys tasks, the cache, curves and the rows of measures.

    With a `model`, the network is the user's own, and `arguments` are its builder's knobs. A knob
    that is None then leaves the choice to the compiled model.
    """

    hidden_units: int
    hidden_layers: int = 1
    activation: Activation = "sigmoid"
    loss: Loss | None = "cross_entropy"
    init_scale: Literal["glorot"] | float = "glorot"
    optimizer: Optimizer | None = "adam"
    learning_rate: float | None = 0.02
    momentum: float = 0.9
    weight_decay: float | None = 0.0
    batch_size: Literal["full"] | int = "full"
    model: Code | None = None
    arguments: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def of(cls, plan: Plan, setting: Setting, **knobs: Any) -> Self:
        """Take the plan's value of each knob in this setting, unless `knobs` gives another."""
        arguments = tuple(plan.arguments_in(setting.factors).items())
        planned = cls(**plan.knobs(setting.factors), model=plan.model, arguments=arguments)
        return planned.turned(**knobs)

    @property
    def knobs(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in KNOBS} | dict(self.arguments)

    def turned(self, **knobs: Any) -> Self:
        """Return the candidate that differs from this one in these knobs.

        A name that is among `arguments` is the builder's, even if a plan has a knob of that name.
        """
        ours = set(KNOBS) - dict(self.arguments).keys()
        own = {name: knobs.pop(name) for name in ours & knobs.keys()}
        arguments = sorted((dict(self.arguments) | knobs).items())
        return replace(self, **own, arguments=tuple(arguments))
