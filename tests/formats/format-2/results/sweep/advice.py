# A network, and the way to train it, that a study with mlp-overlap supports.
#
# Run the study again with more epochs. Until then, take a 4-unit network with optimizer adam, and
# stop it early with a patience of 1, restoring its best weights. This is for setting 1
# (bayes_error 0.3), where it gave an excess error of 5.05 points and a test error of 34.67%.

import keras


def fit(x, y, x_val, y_val):
    """Train on rows of numbers, and classes from 0 to 1. Return the model."""
    model = keras.Sequential(
        [
            keras.Input(x.shape[1:]),
            keras.layers.Normalization(mean=x.mean(axis=0), variance=x.var(axis=0)),
            keras.layers.Dense(4, "sigmoid"),
            keras.layers.Dense(2, "softmax"),
        ]
    )
    optimizer = keras.optimizers.Adam(learning_rate=0.02)
    model.compile(optimizer, "sparse_categorical_crossentropy")
    stop = keras.callbacks.EarlyStopping(patience=1, restore_best_weights=True)
    model.fit(
        x,
        y,
        batch_size=len(x),
        epochs=40,
        validation_data=(x_val, y_val),
        callbacks=[stop],
        verbose=0,
    )
    return model
