"""Try a user's builder before any training, and say what there is to know about it."""

import inspect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mlp_overlap._core.errors import InputError
from mlp_overlap.models import backend
from mlp_overlap.models.built import Built
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.fidelity import check_faithful
from mlp_overlap.models.kinds import built_from
from mlp_overlap.models.source_text import source_of
from mlp_overlap.plans.code import Code
from mlp_overlap.plans.fields import Loss, suggestion

SIZES = ("n_features", "n_classes", "hidden_units")


@dataclass(frozen=True)
class BuilderFacts:
    """`source` runs on its own and defines the builder as `name`.

    The model gives `n_outputs` values for each row, and its compiled loss takes `labels` as class
    "numbers" or as "indicators" of the outputs' shape.
    """

    name: str
    source: str
    digest: str
    compiled: bool
    outputs: Literal["logits", "probabilities"]
    n_outputs: int
    labels: Literal["numbers", "indicators"]
    notes: tuple[str, ...]


def examine(
    code: Code,
    n_features: int,
    n_classes: int,
    widths: Sequence[int],
    knob_values: Mapping[str, Sequence[Any]],
    loss: Loss | None = None,
) -> BuilderFacts:
    """Build a model of each width, and of each value of each knob, or raise one `InputError`.

    `knob_values` are for the builder's own arguments. `loss` is the plan's, if it names one.
    """
    backend.load()  # Before the user's file imports Keras, so that it starts under our settings.
    builder = code.value
    with _blamed(code.reference):
        _check_signature(builder, knob_values)
    first = {knob: values[0] for knob, values in knob_values.items()}

    def candidate(width: int, **knobs: Any) -> Candidate:
        arguments = tuple(sorted((first | knobs).items()))
        return Candidate(width, loss=loss, model=code, arguments=arguments)

    turned = [{knob: value} for knob, values in knob_values.items() for value in values[1:]]
    thorough = [candidate(max(widths), **knobs) for knobs in ({}, *turned)]
    built: dict[Candidate, Built] = {}
    for one in dict.fromkeys([*thorough, *map(candidate, widths)]):
        given = {"hidden_units": one.hidden_units, **dict(one.arguments)}
        with _blamed(f"{code.reference}, with {', '.join(f'{k}={v!r}' for k, v in given.items())}"):
            built[one] = built_from(one, n_features, n_classes)
            if one in thorough:
                check_faithful(built[one])
    shapes = {str([w.shape for w in built[candidate(n)].model.weights]) for n in widths}
    if len(set(widths)) > len(shapes) == 1:
        raise InputError(
            f"model {code.reference}: it ignores hidden_units. Its model has the same weights for "
            f"{min(widths)} as for {max(widths)}, so there are no sizes to compare."
        )

    largest, (name, source, whole, digest) = built[thorough[0]], source_of(code)
    notes = [*_notes(largest, all(built[one].compiles for one in thorough))]
    if not whole:
        notes.append(
            f"Not all the source of {code.reference} could be found, so the run records only part "
            "of it, and advice.py needs the rest pasted in."
        )
    return BuilderFacts(
        name,
        source,
        digest,
        compiled=bool(largest.optimizer),
        outputs="probabilities" if largest.head.link in ("none", "clip") else "logits",
        n_outputs=largest.head.n_values,
        labels="numbers" if largest.head.sparse else "indicators",
        notes=tuple(notes),
    )


@contextmanager
def _blamed(what: str) -> Iterator[None]:
    """Tell whatever goes wrong in the user's code as one message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"model {what}: {error}") from None
    except Exception as error:
        # Keras wraps a layer's error in a paragraph on the call, with the cause in bold.
        text = str(error).partition("\x1b[1m")[2].partition("\x1b[0m")[0] or str(error)
        cause = " ".join(itertools.takewhile(bool, text.strip().splitlines()))[:500]
        raise InputError(f"model {what}: it raised {type(error).__name__}: {cause}") from error


def _check_signature(builder: Any, knobs: Mapping[str, Any]) -> None:
    """Check that the builder takes what it will be given, and needs nothing more."""
    if isinstance(builder, backend.keras.Model) or not callable(builder):
        raise InputError(
            f"give a function of {', '.join(SIZES)} that returns a new model, "
            f"not a {type(builder).__name__}."
        )
    parameters = inspect.signature(builder).parameters.values()
    named = {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    takes_any = any(p.kind == p.VAR_KEYWORD for p in parameters)
    own = [name for name in named if name not in SIZES]
    for name in () if takes_any else (*SIZES, *knobs):
        if name in SIZES and name not in named:
            raise InputError(f"it lacks the argument {name}. It must take {', '.join(SIZES)}.")
        if name not in named:
            knobs_are = f" Its knobs are {', '.join(own)}." if own else ""
            raise InputError(f"it has no argument {name}.{suggestion(name, own)}{knobs_are}")
    for name in own:
        if named[name].default is inspect.Parameter.empty and name not in knobs:
            raise InputError(f"its argument {name} needs a default, or a value in the plan.")


def _notes(built: Built, compiles: bool) -> Iterator[str]:
    if not compiles:
        yield "XLA cannot compile the model, so it trains more slowly."
    first, again, second = (built.draw(0, r).trainable for r in (0, 0, 1))
    if np.array_equal(first, second):
        yield "The builder fixes its seeds, so every replicate starts from the same weights."
    if not np.array_equal(first, again):
        yield (
            "The builder draws its first weights from a generator that the study's seed does not "
            "reach, so a second run will give other numbers."
        )
