"""Serve the editor on the loopback interface."""

import logging
import os
import socket
import webbrowser
from contextlib import suppress
from pathlib import Path

from werkzeug.serving import BaseWSGIServer, make_server

from mlp_overlap._core.errors import InputError
from mlp_overlap.designer.app import create_app
from mlp_overlap.designer.plan_file import PlanFile

HOST = "127.0.0.1"


def serve(plan_file: Path = Path("problem.yaml"), port: int = 0, open_browser: bool = True) -> None:
    """Edit `plan_file` until interrupted. Port 0 is any free port."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # Or each brush stroke prints a line.
    with listen(plan_file, port) as server, suppress(KeyboardInterrupt):
        address = f"http://{HOST}:{server.port}/"
        print(f"Editing {plan_file} at {address} (Ctrl+C to stop)", flush=True)
        if open_browser:
            webbrowser.open(address)
        server.serve_forever()


def listen(plan_file: Path, port: int = 0) -> BaseWSGIServer:
    """Return a server that is bound but not yet answering, or say why there can be none."""
    file = PlanFile(plan_file.expanduser())
    file.require_writable()
    file.draft()
    if not 0 <= port <= 65_535:
        raise InputError(f"port must be between 0 and 65535, not {port}.")
    try:
        # Werkzeug would bind for us, but it ends the process when it cannot.
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"port {port} cannot be used: {os.strerror(error.errno or 0)}. "
            "Choose another, or leave it out to get a free one."
        ) from None
    with listener:
        return make_server(HOST, port, create_app(file), threaded=True, fd=listener.fileno())
