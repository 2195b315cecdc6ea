import re
import signal
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

from mlp_overlap._core.errors import InputError
from mlp_overlap.designer.app import create_app
from mlp_overlap.designer.examples import EXAMPLES
from mlp_overlap.designer.plan_file import PlanFile
from mlp_overlap.designer.server import listen, serve

OWN = {"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}
DRAFT = EXAMPLES["easy"].model_dump()
SAVE = {"draft": DRAFT, "base": {}}


@pytest.fixture
def client(path):
    return create_app(PlanFile(path)).test_client()


@pytest.fixture
def post(client, path):
    def ask(name, body, headers=OWN, file=path):
        return client.post(f"/api/{name}", json=body, headers=headers, query_string={"file": file})

    return ask


def test_a_missing_file_is_created_by_the_first_save(client, post, path):
    opened = client.get("/api/open", headers=OWN).json
    assert opened["version"]["draft"] is None
    assert post("preview", opened["draft"]).json["truth"]
    assert not path.exists()
    saved = post("save", {"draft": opened["draft"], "base": opened["version"]}).json
    assert saved["draft"] == opened["draft"]
    assert client.get("/api/open", headers=OWN).json == opened | {"version": saved}


def test_a_page_that_was_opened_on_another_file_cannot_save(post, path):
    assert post("save", SAVE, file=path.with_name("other.yaml")).status_code == 410
    assert not list(path.parent.glob("*.yaml"))


def test_randomise_deals_every_cell_evenly(post):
    first, second = (np.array(post("randomise", DRAFT).json["layout"]) for _ in range(2))
    assert first.shape == (5, 5)
    assert np.bincount(first.ravel()).tolist() == [9, 8, 8]
    assert (first != second).any()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (OWN | {"Origin": "http://other.invalid"}, 403),
        (OWN | {"Origin": "http://127.0.0.1:8001"}, 403),
        (OWN | {"Origin": "null"}, 403),
        ({"Host": "other.invalid:8000", "Origin": "http://other.invalid:8000"}, 400),
    ],
)
def test_other_pages_can_neither_read_nor_write(client, post, path, headers, status):
    assert client.get("/api/open", headers=headers).status_code == status
    assert post("save", SAVE, headers).status_code == status
    assert not path.exists()


def test_a_save_must_name_its_origin(post):
    assert post("save", SAVE, {}).status_code == 403


@pytest.mark.parametrize(
    "changes",
    [
        {"file": "other.yaml"},
        {"layout": [[0, 1], [2]]},
        {"layout": []},
        {"layout": [[0, 1, 2] * 20]},
        {"classes": 2},
        {"overlaps": []},
        {"shown": 1},
    ],
)
def test_a_malformed_draft_is_refused(post, path, changes):
    response = post("save", SAVE | {"draft": DRAFT | changes})
    assert response.status_code == 422
    assert response.json["error"].startswith("That is not a draft")
    assert not list(path.parent.glob("*.yaml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("problem: waveform", "this plan's problem is waveform"),
        ("cells: 2x2x2", "this plan's grid is 2x2x2"),
        ("cells: 51x2", "up to 50 cells"),
        ("sigma: much", "sigma cannot be much"),
        ("sigma: [", "line 1"),
    ],
)
def test_a_plan_that_cannot_be_drawn_is_refused_before_serving(path, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        listen(path)


def test_a_place_that_cannot_be_written_is_refused_before_serving(tmp_path):
    with pytest.raises(InputError, match="its folder is missing"):
        listen(tmp_path / "absent" / "problem.yaml")
    with pytest.raises(InputError, match="not a file"):
        listen(tmp_path)


def test_a_busy_or_impossible_port_is_explained(path):
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        pytest.raises(InputError, match=r"port \d+ cannot be used"),
    ):
        serve(path, busy.getsockname()[1], open_browser=False)
    with pytest.raises(InputError, match="between 0 and 65535"):
        serve(path, 70_000, open_browser=False)


def test_it_listens_on_loopback_only(path):
    with listen(path) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"


def test_it_serves_until_interrupted_without_the_heavy_libraries(tmp_path):
    script = """
import signal, sys
from mlp_overlap.designer.server import serve
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts deaf to it.
serve(open_browser=False)
print(sorted({"keras", "tensorflow", "optuna", "mlflow"} & sys.modules.keys()))
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            with build_opener(ProxyHandler({})).open(address) as response:
                assert b"Draw a problem" in response.read()
                assert "default-src 'self'" in response.headers["Content-Security-Policy"]
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20) == ("[]\n", "")
    assert process.returncode == 0
