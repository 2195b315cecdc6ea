# A network, and the way to train it, that a study with mlp-overlap supports.
#
# Run the study again with more epochs. Until then, take a 4-unit network, and stop it early with a
# patience of 1, restoring its best weights. In the study, that gave a log loss of 1.083 and a test
# error of 66.34%.

import keras
import numpy as np


def scaling(x):
    """Return a layer that scales numbers as the study did, going by the training rows `x`.

    A gap is NaN. Give each category a column of its own, of zeros and ones. Those are scaled
    here like any other numbers, which the study did not do.
    """
    x = x.astype("float32")  # As Keras does, which keeps about seven digits.
    centre, low, high = np.nanmedian(x, axis=0), np.nanmin(x, axis=0), np.nanmax(x, axis=0)
    spread = np.ones_like(centre)
    for n, distances in enumerate(np.abs(x - centre).T):
        if (distances > 0).any():
            middle, far = np.quantile(distances[distances > 0], [0.5, 0.8], method="lower")
            spread[n] = min(far / 1.28, 10 * middle)

    rows = keras.Input(x.shape[1:])
    z = keras.ops.where(keras.ops.isnan(rows), centre, keras.ops.clip(rows, low, high))
    z = (z - centre) / spread
    z = z / keras.ops.sqrt(1 + keras.ops.square(z / 3))
    inputs = [z]

    # Each number also gets 8 ramps, which rise by 1 along equal stretches of its range.
    first, last = keras.Model(rows, z)(np.stack([low, high])).numpy()
    step = np.maximum(last - first, 1e-6) / 8
    for start in first + np.arange(8, dtype="float32")[:, None] * step:
        inputs.append(keras.ops.clip((z - start) / step, 0, 1) - np.clip(-start / step, 0, 1))

    if len(gappy := np.flatnonzero(np.isnan(x).sum(axis=0) >= 3)):
        gaps = keras.ops.isnan(keras.ops.take(rows, gappy, axis=1))
        inputs.append(keras.ops.cast(gaps, "float32"))
    return keras.Model(rows, keras.ops.concatenate(inputs, axis=1))


def fit(x, y, x_val, y_val):
    """Train on rows of numbers, and classes from 0 to 2. Return the model."""
    model = keras.Sequential(
        [
            keras.Input(x.shape[1:]),
            scaling(x),
            keras.layers.Dense(4, "relu"),
            keras.layers.Dense(4, "relu"),
            keras.layers.Dense(3, "softmax"),
        ]
    )
    optimizer = keras.optimizers.Adam(learning_rate=0.006, weight_decay=0.15)
    model.compile(optimizer, "sparse_categorical_crossentropy")
    stop = keras.callbacks.EarlyStopping(patience=1, restore_best_weights=True)
    model.fit(
        x,
        y,
        batch_size=64,
        epochs=40,
        validation_data=(x_val, y_val),
        callbacks=[stop],
        verbose=0,
    )
    return model
