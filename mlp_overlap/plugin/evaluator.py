"""The `mlflow.model_evaluator` named `bayes`: any classifier against the true posterior."""

import time
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric
from mlflow.models.evaluation.base import EvaluationResult, ModelEvaluator


class BayesEvaluator(ModelEvaluator):
    """Configured as `evaluator_config={"problem": problem.to_dict()}`, and silent otherwise."""

    @classmethod
    def can_evaluate(cls, *, model_type: str, evaluator_config: Any, **_: Any) -> bool:
        # MLflow offers every call to every evaluator, so another's `problem` is not for us.
        problem = (evaluator_config or {}).get("problem")
        ours = hasattr(problem, "posterior") or (isinstance(problem, dict) and "kind" in problem)
        return model_type == "classifier" and ours

    def evaluate(
        self, *, dataset: Any, run_id: str, evaluator_config: Any, model: Any = None, **context: Any
    ) -> EvaluationResult:
        from mlp_overlap.plugin.scoring import score_model

        metrics = score_model(model, dataset, evaluator_config)
        if context.get("model_id") is None:  # Otherwise MLflow logs them, linked to the model.
            now = int(time.time() * 1000)
            batch = [Metric(key, value, now, 0) for key, value in metrics.items()]
            MlflowClient().log_batch(run_id, batch, synchronous=True)
        return EvaluationResult(metrics, artifacts={})
