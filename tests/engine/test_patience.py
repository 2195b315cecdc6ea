from dataclasses import replace

import numpy as np
import pytest

from mlp_overlap.engine.task import Curve
from mlp_overlap.engine.training import train
from mlp_overlap.models.backend import keras
from mlp_overlap.models.export import to_keras
from mlp_overlap.models.network import Network, Scaling
from tests.engine.test_engine import task_of

PLAIN = task_of(8, activation="tanh", learning_rate=0.1, epochs=30, checkpoints=[7], val_size=30)
TASK = replace(PLAIN, patiences=(1, 3, 8, 29))


def as_one_batch(rows):
    return rows.x, np.eye(3)[rows.y]


def test_each_patience_does_what_early_stopping_does():
    frame, shape = Curve(TASK, train(TASK)).patience_frame(), TASK.architecture
    assert len(frame) == 12
    assert frame["epoch"].nunique() > 2
    sample = TASK.setting.source.replicate(1)
    start = Network(shape, shape.initial_weights("glorot", 0, 1), Scaling.of(sample.train.x))
    for row in frame[frame["replicate"] == 1].itertuples():
        model = to_keras(start)
        model.compile(keras.optimizers.Adam(0.1), "categorical_crossentropy", jit_compile=False)
        stop = keras.callbacks.EarlyStopping(patience=row.patience, restore_best_weights=True)
        history = model.fit(
            *as_one_batch(sample.train),
            batch_size=50,
            epochs=30,
            validation_data=as_one_batch(sample.val),
            callbacks=[stop],
            verbose=0,
        )
        assert (row.epoch, row.stopped) == (stop.best_epoch + 1, len(history.epoch))
        # Single precision, summed in another order.
        assert row.val_loss == pytest.approx(min(history.history["val_loss"]), abs=1e-4)
        wrong = model.predict_on_batch(sample.test.x).argmax(axis=1) != sample.test.y
        assert row.test_error == pytest.approx(wrong.mean())


def test_following_patiences_leaves_the_training_alone():
    followed, again, plain = train(TASK), train(TASK), train(PLAIN)
    assert all(np.array_equal(followed[name], plain[name]) for name in plain)
    assert all(np.array_equal(followed[name], again[name]) for name in followed)
    assert Curve(PLAIN, plain).patience_frame().empty
