import pytest

from tests.integration.servers import MlflowServer


@pytest.fixture(scope="module")
def server(tmp_path_factory, module_store):
    """A real `mlflow server`, which is the tracking URI for the rest of the module."""
    with (
        MlflowServer(tmp_path_factory.mktemp("server")) as running,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("MLFLOW_TRACKING_URI", running.url)
        yield running
