"""Ask the question of your own NumPy arrays, and end with a model that knows how good it is."""

import mlflow
from sklearn.datasets import load_wine

from mlp_overlap import table

x, y = load_wine(return_X_y=True)
result = table(x[::2], y[::2], hidden_units=[8, 64], replicates=10)
print(result)

answers = mlflow.pyfunc.load_model(result.model_uri).predict(x[1::2])
print(f"\nError on the rows that were kept back: {(answers['prediction'] != y[1::2]).mean():.1%}")
