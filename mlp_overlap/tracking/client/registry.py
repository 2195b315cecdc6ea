"""Put a study's model in MLflow's model registry."""

from mlflow.exceptions import MlflowException

from mlp_overlap._core.errors import TrackingError
from mlp_overlap.tracking.client.failures import status_of
from mlp_overlap.tracking.client.study_log import StudyLog


def register_model(study: StudyLog, name: str) -> None:
    """Make the study's model a new version of `name`, once however often this is repeated."""
    client, run_id = study.store.client, study.run_id

    def add_version() -> None:
        if any(v.name == name for v in client.search_model_versions(f"run_id = '{run_id}'")):
            return
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{client.get_run(run_id).info.artifact_uri}/model"
        client.create_model_version(name, source, run_id)

    def add_or_explain() -> None:
        try:
            add_version()
        except MlflowException as error:
            if status_of(error) != 403:
                raise
            raise TrackingError(
                f"All is logged, but you may not add versions to the registered model {name}. "
                "Resume with another name in --register."
            ) from None

    study.send(add_or_explain)
