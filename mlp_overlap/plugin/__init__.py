"""MLflow's entry points. They load with every `import mlflow`, so they import little."""

# MLflow imports our modules as it loads. If one of them came first, it would be half made then.
import mlflow.data  # noqa: F401
