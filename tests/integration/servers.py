"""Real servers on loopback, which the tests start and stop."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return value


class MlflowServer:
    def __init__(self, folder, *options, store=None, prefix="", python=sys.executable, env=()):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}{prefix}"
        self._command = [
            *(python, "-m", "mlflow", "server", "--workers", "1", "--port", str(self.port)),
            *("--backend-store-uri", store or f"sqlite:///{folder / 'server.db'}"),
            *("--artifacts-destination", str(folder / "artifacts")),
            *(("--static-prefix", prefix) if prefix else ()),
            *options,
        ]
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("MLFLOW_TRACKING")}
        self._env |= {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **dict(env)}
        self._env["PATH"] = f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"

    def start(self):
        with (self.folder / "server.log").open("a") as log:
            self._process = subprocess.Popen(
                self._command, cwd=self.folder, env=self._env, stdout=log, stderr=log,
                start_new_session=True,
            )  # fmt: skip
        wait_for(self._answers)
        return self

    def stop(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    __enter__, __exit__ = start, stop

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "server.log").read_text()
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/health", timeout=5).ok


@contextmanager
def postgres():
    """Yield the URI of a new database. PostgreSQL refuses to run as root."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        port = free_port()
        run("initdb", "-A", "trust", "-U", "mlflow", "-E", "UTF8")
        run("pg_ctl", "-w", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        try:
            yield f"postgresql+psycopg2://mlflow@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def proxy(target, meddle):
    """Yield the URL of a proxy for `target`.

    `meddle(path, body)` returns a status or (status, content) to answer with, "drop" to lose the
    reply, "cut" to hang up at once, or None to pass.
    """

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (fate := meddle(self.path, body)) == "cut":
                return
            status, content = fate if isinstance(fate, tuple) else (fate, b"busy")
            if not isinstance(status, int):
                headers = {"Content-Type": self.headers.get("Content-Type", "")}
                reply = requests.request(
                    self.command, target + self.path, data=body, headers=headers
                )
                status, content = reply.status_code, reply.content
            if fate != "drop":
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
