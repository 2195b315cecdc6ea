"""A Keras callback that measures a user's own model against the true posterior."""

import time
import warnings
from functools import partial
from typing import Any

import mlflow
import numpy as np
from mlflow.entities import Metric
from mlflow.utils.autologging_utils import autologging_is_disabled, get_autologging_config

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.errors import InputError
from mlp_overlap._core.progress import Progress
from mlp_overlap.measures.outputs import (
    check_coding,
    check_inputs,
    check_outputs,
    meaning_of,
    score_outputs,
)
from mlp_overlap.measures.scores import Scorer, one_hot
from mlp_overlap.models import backend
from mlp_overlap.problems import Problem, check_problem
from mlp_overlap.tracking.client.outbox import Outbox, Parcel
from mlp_overlap.tracking.client.records import points

with backend.settings("TF_CPP_MIN_LOG_LEVEL"):  # Quietly, on whichever backend the user has.
    import keras

_SEND_SECONDS = 5
_BATCH = 8_192
_OWN_STREAM = 0xBA7E5  # So that `problem.sample(n, seed=0)` never turns out to be the test sample.


class BayesMonitor(keras.callbacks.Callback):  # type: ignore[misc]
    """Adds `test_error`, `excess_error`, `posterior_distance` and `posterior_kl` to the logs.

    It measures on a test sample of its own, after the first and last epochs and each `every`th.
    List it before callbacks that read the logs. If an MLflow run is active, the measures go there
    too, with the count of finished epochs as the step, unless autologging already sends the logs.

    The model takes the problem's raw inputs, and has one output for each class or a single one
    for two classes. `from_logits` is needed only if the model and its loss do not tell.
    """

    def __init__(
        self,
        problem: Problem,
        n_samples: int = 5000,
        every: int = 1,
        *,
        seed: int = 0,
        from_logits: bool | None = None,
    ) -> None:
        super().__init__()
        if every < 1:
            raise InputError(f"every must be at least 1, not {every}.")
        check_problem(problem)
        self.problem, self.every, self.from_logits = problem, every, from_logits
        self.sample = problem.sample(n_samples, (seed, _OWN_STREAM))
        targets = one_hot(self.sample.y, problem.n_classes)
        self._scorer = Scorer(targets, self.sample.posterior.T.astype(np.float32))
        self._unsent: list[Metric] = []
        self._sent_at = 0.0
        self._outbox: Outbox | None = None

    def on_train_begin(self, logs: dict[str, Any] | None = None) -> None:
        check_inputs(getattr(self.model, "input_shape", [None])[-1], self.problem.n_features)
        batches = np.array_split(self.sample.x, len(self.sample.x) // _BATCH + 1)
        dtype = (getattr(self.model, "inputs", None) or [self.model])[0].dtype
        self._batches = [keras.ops.convert_to_tensor(x, dtype) for x in batches]
        self._latest = self._outputs()
        check_outputs(self._latest.shape[1], self.problem.n_classes)
        self._meaning = meaning_of(self._latest, self.model, self.from_logits)
        self._first, self._sent_at = True, time.monotonic()

    def on_epoch_end(self, epoch: int, logs: dict[str, Any]) -> None:
        done = epoch + 1
        last = done == self.params["epochs"] or self.model.stop_training
        if not (self._first or last or done % self.every == 0):
            return
        self._latest = outputs = self._outputs()
        if not (diverged := not np.isfinite(outputs).all()):
            self._meaning = meaning_of(outputs, self.model, self.from_logits)
        with np.errstate(all="ignore"):
            scores = score_outputs(self._scorer, outputs, self._meaning)
        measures = dict.fromkeys(scores, np.nan) if diverged else scores
        logs.update(measures)
        measures = {} if _autolog_sends_the_logs() else measures
        if self._first:
            self._first, measures["bayes_error"] = False, self.problem.bayes_error
        now = int(time.time() * 1000)
        self._unsent += [
            Metric(key, value, now, step) for key, value, step in points(measures, done)
        ]
        if time.monotonic() - self._sent_at > _SEND_SECONDS:
            self._send()

    def on_train_end(self, logs: dict[str, Any] | None = None) -> None:
        self._send()
        outbox, self._outbox = self._outbox, None
        if outbox and (problem := outbox.flush(even_if_silent=True)):
            warnings.warn(
                f"{problem} BayesMonitor keeps trying while this process runs.", stacklevel=2
            )
        elif outbox:
            outbox.close()
        if self._meaning == "probabilities" and self.from_logits is None:
            try:
                check_coding(self._latest, self.sample.y)
            except InputError as error:  # Raising now would cost the user the result of `fit`.
                warnings.warn(f"BayesMonitor's measures are in doubt. {error}", stacklevel=2)

    def _outputs(self) -> FloatArray:
        parts = [self.model.predict_on_batch(x) for x in self._batches]
        if not isinstance(parts[0], np.ndarray):
            raise InputError("BayesMonitor needs a model that returns one tensor.")
        return np.concatenate(parts, dtype=np.float32).reshape(len(self.sample.x), -1)

    def _send(self) -> None:
        if self._unsent and (run := mlflow.active_run()):
            # On another thread, so that a server that stalls does not stop the training.
            client, batch = mlflow.MlflowClient(), self._unsent
            self._outbox = self._outbox or Outbox(client.tracking_uri, Progress(quiet=True))
            send = partial(client.log_batch, run.info.run_id, batch, synchronous=True)
            self._outbox.put(Parcel(send, "the measures", "vital"))
        self._unsent, self._sent_at = [], time.monotonic()


def _autolog_sends_the_logs() -> bool:
    """It counts epochs from 0, so a second copy from us would put each value at two steps."""
    return any(
        not autologging_is_disabled(flavor)
        and get_autologging_config(flavor, "log_every_epoch", True)
        and not get_autologging_config(flavor, "exclusive", False)
        for flavor in ("tensorflow", "keras")
    )
