"""A user's Keras model as an `Architecture`: one copy of it runs every member's weights."""

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.models import backend
from mlp_overlap.models.architecture import Evaluation, State
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.head import Head
from mlp_overlap.models.isolation import isolated
from mlp_overlap.models.members import all_at_once, one_by_one
from mlp_overlap.models.optimizers import bare
from mlp_overlap.models.variables import cut, joined, size_of, state_of, variables_of

_PROBE_ROWS = 67  # Unlike any other size, so that no slip of shape is hidden by broadcasting.
_CHUNK_ROWS = 8_192
_KEPT_WEIGHTS = 2**20


class Built:
    """The model that a candidate's builder returns, run through `stateless_call`."""

    mixes_rows = True  # As batch normalisation does.

    def __init__(self, candidate: Candidate, n_features: int, n_classes: int) -> None:
        assert candidate.model
        self.n_features, self.n_classes = n_features, n_classes
        self.hidden_units = candidate.hidden_units
        self._builder, self._arguments = candidate.model.value, dict(candidate.arguments)
        self._calling = threading.Lock()  # A Keras model keeps notes on the call in hand.
        self._starts: dict[tuple[int, int], State] = {}
        self.model = isolated(self.build)
        self.variables = variables_of(self.model)
        self._seeds = state_of(self.model).seeds
        self.optimizer = getattr(self.model, "optimizer", None)
        self.n_weights = size_of(*self.model.weights)
        matrices = [v for v in self.model.weights if len(v.shape) > 1]
        self.n_activations = sum(matrix.shape[-1] for matrix in matrices)
        x, state = self.probe()
        self.head = Head.of(self.model, self.call(state, x, False)[0], n_classes, candidate.loss)

    def build(self) -> Any:
        """Call the builder, and see that its model takes our rows and gives a value per class."""
        sizes = {name: getattr(self, name) for name in ("n_features", "n_classes", "hidden_units")}
        model = self._builder(**sizes, **self._arguments)
        if not isinstance(model, backend.keras.Model):
            got = "None" if model is None else f"a {type(model).__name__}"
            raise InputError(f"it must return a keras.Model, not {got}.")
        if isinstance(model, backend.keras.Sequential) and not model.built:
            model.build((None, self.n_features))  # A call would fix its batch size for good.
        values = model(backend.tf.zeros((3, self.n_features)))
        shape = tuple(values.shape) if hasattr(values, "shape") else None
        if shape not in [(3, self.n_classes), *([(3, 1), (3,)] if self.n_classes == 2 else [])]:
            got = f"the shape {(None, *shape[1:])}" if shape else "several outputs"
            raise InputError(
                f"its model must give one value for each of the {self.n_classes} classes, as the "
                f"shape (None, {self.n_classes}), but it gives {got}."
            )
        if not model.trainable_weights:
            raise InputError("its model has no trainable weights.")
        return model

    def probe(self) -> tuple[Any, State]:
        """Return random rows, and a state with random weights, which show what the model does."""
        rng, state = np.random.default_rng(0), state_of(self.model)
        x = backend.tf.constant(rng.normal(size=(_PROBE_ROWS, self.n_features)), "float32")
        # Each bias takes both signs over the rows' outputs only if the matrices outweigh it.
        weights = [
            rng.normal(size=v.shape) * 3 / math.sqrt(math.prod(v.shape[:-1]) if v.ndim > 1 else 99)
            + (0 if v.ndim > 1 else v.numpy())
            for v in self.variables.trainable
        ]
        return x, state._replace(trainable=np.concatenate(weights, None, dtype=np.float32))

    def call(self, state: State, x: Any, training: bool) -> tuple[Any, State, Any]:
        """Run one member on rows (n_samples, n_features). Return values, state and penalty."""
        tf, (trainable, fixed, seeds) = backend.tf, map(cut, state, self.variables)
        others = self.variables.fixed + self.variables.seeds
        given = dict(zip(map(id, others), fixed + seeds, strict=True))
        order = [id(variable) for variable in self.model.non_trainable_variables]
        with self._calling:
            values, after, penalties = self.model.stateless_call(
                trainable, [given[key] for key in order], x, training=training, return_losses=True
            )
        left = dict(zip(order, after, strict=True))
        fixed, seeds = ([left[id(v)] for v in variables] for variables in self.variables[1:])
        state = State(state.trainable, joined(fixed), joined(seeds, "int64"))
        penalty = sum((tf.cast(tf.reduce_sum(p), "float32") for p in penalties), tf.zeros(()))
        return values if values.dtype == "float32" else tf.cast(values, "float32"), state, penalty

    @property
    def compiles(self) -> bool:
        """Whether XLA can compile a step of its training."""
        return self._way is not None

    @cached_property
    def _way(self) -> Callable[..., Any] | None:
        """Find the fastest way through the members that XLA compiles. It raises if none traces."""
        tf = backend.tf
        state = State(*(tf.constant(np.stack([part, part])) for part in state_of(self.model)))
        x, targets = (tf.zeros((2, n, 4)) for n in (self.n_features + 1, self.n_classes))
        for way in (all_at_once, one_by_one):
            step = tf.function(partial(self._gradients, way), jit_compile=True, autograph=False)
            with suppress(Exception):
                step.experimental_get_compiler_ir(state, x, targets, 0.25)(stage="hlo")
                return way
        step.get_concrete_function(state, x, targets, 0.25)
        return None

    @cached_property
    def decays(self) -> FloatArray:
        trainable, optimizer = self.variables.trainable, self.optimizer
        with self._calling:
            if optimizer and not optimizer.built:
                optimizer.build(trainable)
        # Keras has no public way to read what `exclude_from_weight_decay` was told.
        shrunk = [not optimizer or optimizer._use_weight_decay(v) for v in trainable]
        return np.repeat(np.array(shrunk, np.float32), [size_of(v) for v in trainable])

    def new_optimizer(self) -> Any:
        return self.optimizer and bare(isolated(self.build).optimizer)

    def start(self, candidate: Candidate, seed: int, replicate: int) -> State:
        """Building takes long, and other settings start alike, so small states are kept."""
        state = self._starts.get((seed, replicate)) or self.draw(seed, replicate)
        if len(self._starts) * self.n_weights < _KEPT_WEIGHTS:
            self._starts[seed, replicate] = state
        return state

    def draw(self, seed: int, replicate: int) -> State:
        return isolated(lambda: state_of(self.build()), (seed, replicate, self.hidden_units))

    def gradients(self, state: State, x: Any, targets: Any, shares: Any) -> tuple[Any, State]:
        with backend.tf.init_scope():  # The way is found outside the function being traced.
            way = self._way or one_by_one
        return self._gradients(way, state, x, targets, shares)

    def _gradients(
        self, way: Callable[..., Any], state: State, x: Any, targets: Any, shares: Any
    ) -> tuple[Any, State]:
        tf = backend.tf

        def of_member(state: State, x: Any, targets: Any, shares: Any) -> State:
            with tf.GradientTape() as tape:
                tape.watch(state.trainable)
                values, after, penalty = self.call(state, x, training=True)
                loss = tf.reduce_sum(self.head.row_losses(targets, values) * shares) + penalty
            gradient = tape.gradient(loss, state.trainable, unconnected_gradients="zero")
            return after._replace(trainable=self._clipped(gradient))

        shares = tf.broadcast_to(shares, (x.shape[0], x.shape[2]))
        after = way(of_member, state, *_as_rows(x, targets), shares)
        return after.trainable, after._replace(trainable=state.trainable)

    def constrained(self, trainable: Any) -> Any:
        variables = self.variables.trainable
        if not any(variable.constraint for variable in variables):
            return trainable

        def of_member(flat: Any) -> Any:
            pairs = zip(variables, cut(flat, variables), strict=True)
            return joined([v.constraint(w) if v.constraint else w for v, w in pairs])

        return one_by_one(of_member, backend.tf.convert_to_tensor(trainable))

    def evaluate(self, weights: Any, x: Any, targets: Any) -> Evaluation:
        def of_member(weights: Any, x: Any, targets: Any) -> Evaluation:
            values, _, penalty = self.call(self._state_with(weights), x, training=False)
            outputs = backend.tf.transpose(self.head.outputs(values))
            return Evaluation(outputs, self.head.row_losses(targets, values), penalty)

        evaluation: Evaluation = one_by_one(of_member, weights, *_as_rows(x, targets))
        return evaluation

    def logits(self, weights: FloatArray, x: FloatArray) -> FloatArray:
        """The logarithms of the outputs: the model may have no logits of its own."""
        chunks = np.array_split(x[:-1].T, math.ceil(x.shape[1] / _CHUNK_ROWS) or 1)
        state = self._state_with(weights)
        values = [self.call(state, backend.tf.constant(rows), False)[0] for rows in chunks]
        outputs = np.vstack([self.head.outputs(part) for part in values]).T
        logits: FloatArray = np.log(np.maximum(outputs, 1e-30))
        return logits

    def outputs(self, logits: FloatArray) -> FloatArray:
        return np.exp(logits)

    def keras_layers(self, weights: FloatArray) -> list[Any]:
        keras, model = backend.keras, isolated(self.build)
        model.set_weights(self.arrays(weights))
        # Its optimizer and loss are not saved: serving needs neither, and they may be the user's.
        model.compile(optimizer=None)
        model.compiled = False
        rows = keras.Input((self.n_features,), dtype="float32")
        outputs = self.head.outputs(keras.ops.cast(model(rows), "float32"))
        return [keras.Model(rows, outputs, name="own_network")]

    def arrays(self, weights: FloatArray) -> list[FloatArray]:
        """Return one network's weights as Keras's `get_weights` lists them."""
        variables = self.variables.trainable + self.variables.fixed
        values = dict(zip(map(id, variables), cut(weights, variables), strict=True))
        return [values[id(variable)].numpy() for variable in self.model.weights]

    def _state_with(self, weights: Any) -> State:
        count = size_of(*self.variables.trainable)
        return State(weights[:count], weights[count:], self._seeds)

    def _clipped(self, gradient: Any) -> Any:
        """Clip one member's gradient as the model's optimizer would."""
        tf, optimizer = backend.tf, self.optimizer
        if optimizer and optimizer.clipnorm:
            parts = cut(gradient, self.variables.trainable)
            return joined([tf.clip_by_norm(part, optimizer.clipnorm) for part in parts])
        if optimizer and optimizer.global_clipnorm:
            return tf.clip_by_norm(gradient, optimizer.global_clipnorm)
        if optimizer and optimizer.clipvalue:
            return tf.clip_by_value(gradient, -optimizer.clipvalue, optimizer.clipvalue)
        return gradient


def _as_rows(x: Any, targets: Any) -> list[Any]:
    """Put the samples before the columns, as Keras has them, and drop the ones."""
    return [backend.tf.linalg.matrix_transpose(a) for a in (x[:, :-1], targets)]
