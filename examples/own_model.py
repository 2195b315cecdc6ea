"""Ask the question of your own Keras model: tune its size, its training time or its dropout?"""

import keras

from mlp_overlap import sweep


def build(n_features, n_classes, hidden_units, dropout=0.0):
    model = keras.Sequential(
        [
            keras.Input((n_features,)),
            keras.layers.Dense(hidden_units, activation="relu"),
            keras.layers.Dropout(dropout),
            keras.layers.Dense(hidden_units, activation="relu"),
            keras.layers.Dense(n_classes, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    return model


if __name__ == "__main__":
    result = sweep(
        model=build,
        strategies=["size", "duration", {"dropout": [0.1, 0.3]}],
        hidden_units=[4, 32],
        bayes_error=0.2,
        replicates=10,
        epochs=500,
    )
    print(result)
