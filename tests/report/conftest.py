import json
import re

import pytest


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
