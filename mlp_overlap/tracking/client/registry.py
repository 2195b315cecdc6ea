"""Put a study's model in MLflow's model registry."""

import json
from dataclasses import dataclass
from functools import partial

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from mlp_overlap._core.errors import TrackingError
from mlp_overlap.tracking.client.failures import status_of
from mlp_overlap.tracking.client.models import SentModel
from mlp_overlap.tracking.client.runs import every_page
from mlp_overlap.tracking.client.study_log import StudyLog


@dataclass
class Registration:
    """A version of a registered model. `version` is None until the server has made it."""

    name: str
    version: str | None = None

    @property
    def uri(self) -> str | None:
        return f"models:/{self.name}/{self.version}" if self.version else None


def register_model(study: StudyLog, name: str, description: str = "") -> Registration:
    """Make the study's model a new version of `name`, once however often this is repeated."""
    registration = Registration(name)

    def register() -> None:
        if not study.model:
            raise TrackingError("The model has to be sent before it can be registered.")
        try:
            version = _version(study.store.client, name, study.run_id, study.model, description)
        except MlflowException as error:
            if status_of(error) != 403:
                raise
            raise TrackingError(
                f"You may not add versions to the registered model {name}. "
                "Resume with another name in --register."
            ) from None
        registration.version = str(version.version)

    def show_on_logged_model() -> None:
        if registration.version and study.model and study.model.model_id:
            versions = json.dumps([{"name": name, "version": registration.version}])
            tags = {"mlflow.modelVersions": versions}
            study.store.client.set_logged_model_tags(study.model.model_id, tags)

    study.send(register, f"the registration as {name}")
    study.send(show_on_logged_model, "the model's link to its version", optional=True)
    return registration


def _version(
    client: MlflowClient, name: str, run_id: str, model: SentModel, description: str
) -> ModelVersion:
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code not in {"RESOURCE_ALREADY_EXISTS", "ALREADY_EXISTS"}:
            raise
    # Unity Catalog searches by name alone. A filter has no way to escape a quotation mark.
    named = next((f"name = {mark}{name}{mark}" for mark in "'\"" if mark not in name), None)
    for version in every_page(partial(client.search_model_versions, named)):
        if version.run_id == run_id and version.name.lower() == name.lower():
            return version
    return client.create_model_version(
        name, model.source, run_id, description=description or None, model_id=model.model_id
    )
