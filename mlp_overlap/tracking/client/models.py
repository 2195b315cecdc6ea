"""A study's saved model, sent as a logged model or, to a server without those, as artifacts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, Metric, Run
from mlflow.exceptions import MlflowException
from mlflow.models import Model

from mlp_overlap.tracking.client.failures import is_transient, stops_everything
from mlp_overlap.tracking.client.records import SWEEP, points

NAME = "model"


@dataclass(frozen=True)
class SentModel:
    """Where the registry finds a model. Only MLflow 3 gives it a `model_id`."""

    source: str
    model_id: str | None = None


def send_model(
    client: MlflowClient, run: Run, path: Path, metrics: Mapping[str, float | None]
) -> SentModel:
    """Send the folder `path`, which `runs:/RUN_ID/model` then loads. It is safe to repeat."""
    run_id = run.info.run_id
    if logged := _logged_model(client, run):
        sent = SentModel(logged.model_uri, logged.model_id)
        _fill(client, run_id, logged, path)
    else:
        sent = SentModel(f"{run.info.artifact_uri}/{NAME}")
        client.log_artifacts(run_id, str(path), NAME)
    batch = [
        Metric(key, value, run.info.start_time, step, model_id=sent.model_id)
        for key, value, step in points(metrics)
    ]
    client.log_batch(run_id, batch, synchronous=True)
    return sent


def _logged_model(client: MlflowClient, run: Run) -> LoggedModel | None:
    experiment_id, run_id = run.info.experiment_id, run.info.run_id
    try:
        earlier = client.search_logged_models([experiment_id], f"tags.`{SWEEP}` = '{run_id}'")
        if earlier:
            return earlier[0]
        return client.create_logged_model(experiment_id, NAME, run_id, tags={SWEEP: run_id})
    except NotImplementedError:
        return None
    except MlflowException as error:
        if is_transient(error) or stops_everything(error):
            raise
        return None


def _fill(client: MlflowClient, run_id: str, logged: LoggedModel, path: Path) -> None:
    # With these, what is later measured on the loaded model is linked to it.
    description = Model.load(path)
    description.model_id, description.run_id = logged.model_id, run_id
    description.save(path / "MLmodel")
    client.log_model_artifacts(logged.model_id, str(path))
    client.finalize_logged_model(logged.model_id, "READY")
    outputs = client.get_run(run_id).outputs
    if not (outputs and any(o.model_id == logged.model_id for o in outputs.model_outputs)):
        client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
