"""The editor and a report in a stock Firefox, which Playwright cannot drive."""

import json
import re
import shutil
import subprocess

import pytest

from mlp_overlap.report.page import Figure, Section, render

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not PROGRAM, reason="needs Firefox")]


class Firefox:
    """One tab, spoken to in the standard protocol WebDriver BiDi."""

    def __init__(self, socket):
        self.socket = socket
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.socket.recv(timeout=60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def until(self, expression):
        """Wait for an expression to be truthy, and return its value."""
        script = f"""new Promise((done) => {{
            const $ = (selector) => document.querySelector(selector);
            setInterval(() => {{ const value = {expression}; if (value) done(value); }}, 50);
        }})"""
        target = {"context": self.tab}
        return self.send("script.evaluate", expression=script, target=target, awaitPromise=True)[
            "result"
        ]

    def click(self, selector):
        origin = {"type": "element", "element": self.until(f"$({selector!r})")}
        steps = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self.send("input.performActions", context=self.tab, actions=[mouse])


@pytest.fixture
def firefox(tmp_path):
    from websockets.sync.client import connect

    options = ["--headless", "--offline", "--remote-debugging-port=0", "--profile", tmp_path]
    with subprocess.Popen([PROGRAM, *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(m[0] for line in process.stderr if (m := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_a_problem_is_painted_and_saved_and_a_report_is_drawn(firefox, start_server, path):
    path.write_text("layout: |\n  1 1\n  0 1\nsigma: 0.1\n")
    firefox.open(f"http://127.0.0.1:{start_server(path).port}/")
    firefox.click("[role=gridcell]")
    firefox.until("$('#priors').textContent == '0 50.0%1 50.0%'")
    firefox.click("#save")
    firefox.until("$('#status').textContent == 'Saved'")
    assert path.read_text() == "layout: |\n  0 1\n  0 1\nsigma: 0.1\n"

    report = path.with_name("report.html")
    figure = Figure("Errors", [{"x": [1, 2, 3], "y": [3, 1, 2]}], {})
    report.write_text(render("Title", "Lead", [Section("", [figure])]), "utf-8")
    firefox.open(report.as_uri())
    assert firefox.until("$('.plot').querySelectorAll('.point').length")["value"] == 3
