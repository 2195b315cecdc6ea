import threading

import pytest

from mlp_overlap.designer.server import listen


class Editor:
    """The page, used as a person would use it. Cell (i, j) is i along x0 and j along x1."""

    def __init__(self, page, server):
        self.page, self.server = page, server

    def field(self, name):
        return self.page.get_by_role("textbox", name=name, exact=True)

    def cell(self, i, j):
        return self.page.get_by_role("row").nth(-1 - j).get_by_role("gridcell").nth(i)

    def picture(self):
        return self.page.get_by_role("row").evaluate_all(
            "rows => rows.map(row => [...row.children].map(c => c.textContent || '.').join(''))"
        )

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, name):
        self.page.get_by_role("radio", name=name, exact=True).click()

    def enter(self, name, value):
        field = self.field(name)
        field.fill(str(value))
        field.press("Enter")

    def drag(self, start, end):
        self.cell(*start).hover()
        self.page.mouse.down()
        self.cell(*end).hover()
        self.page.mouse.up()

    def settled(self, name):
        """Return an element's text once the page has caught up with the last change."""
        self.page.locator("#truth[aria-busy=false]").wait_for()
        return self.page.locator(f"#{name}").text_content()

    def save(self, status="Saved"):
        with self.page.expect_response("**/api/save?*"):
            self.press("Save")
        self.page.get_by_text(status, exact=True).wait_for()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "problem.yaml"


@pytest.fixture
def start_server():
    servers = []

    def start(path, port=0):
        servers.append(server := listen(path, port))
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        server.stop = lambda: (server.shutdown(), thread.join())
        return server

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def open_editor(page, start_server):
    """Serve a plan file and open it. The page may not throw, nor ask anything of another host."""
    faults = []

    def open_at(path, page=page):
        server = start_server(path)
        address = f"http://127.0.0.1:{server.port}/"
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
        page.goto(address)
        editor = Editor(page, server)
        editor.settled("bayes-error")
        return editor

    yield open_at
    assert not faults
