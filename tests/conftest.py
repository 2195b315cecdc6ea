import json
import os
import re
import shutil

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["KERAS_BACKEND"] = "tensorflow"


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Creating MLflow's tables takes over a second, so each test copies this file instead."""
    import mlflow

    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        mlflow.MlflowClient(f"sqlite:///{folder / 'mlflow.db'}").search_experiments()
    return folder / "mlflow.db"


def use_store(patch, folder, empty_store):
    for name in [name for name in os.environ if name.startswith("MLFLOW_EXPERIMENT")]:
        patch.delenv(name)
    shutil.copy(empty_store, folder)
    patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder / 'mlflow.db'}")
    patch.setenv("MLP_OVERLAP_HOME", str(folder / "home"))


@pytest.fixture(scope="module", autouse=True)
def module_store(tmp_path_factory, empty_store):
    """Each test module logs to a store of its own, and its tests may share runs."""
    with pytest.MonkeyPatch.context() as patch:
        use_store(patch, tmp_path_factory.mktemp("module"), empty_store)
        yield


@pytest.fixture
def fresh_store(tmp_path, monkeypatch, empty_store):
    use_store(monkeypatch, tmp_path, empty_store)


@pytest.fixture
def client():
    import mlflow

    return mlflow.MlflowClient()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    yield page
    page.close()


@pytest.fixture(scope="session")
def figures_of():
    """Read a report's figures as title → one payload for each time that it appears."""

    def read(page):
        found = {}
        pattern = r'<figcaption>(.*?)</figcaption>.*?<script type="application/json">(.*?)</script>'
        for title, payload in re.findall(pattern, page[: page.index("</main>")], re.DOTALL):
            found.setdefault(title, []).append(json.loads(payload))
        return found

    return read
