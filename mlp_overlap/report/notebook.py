"""A result as the HTML that a notebook shows."""

import base64
from collections.abc import Mapping, Sequence
from html import escape

import pandas as pd


def fragment(
    blocks: Sequence[str | pd.DataFrame], links: Mapping[str, str], picture: bytes | None = None
) -> str:
    """Use no script and no style, so that it also shows in a saved or untrusted notebook."""
    parts = [
        f"<p>{escape(block)}</p>"
        if isinstance(block, str)
        else block.to_html(index=False, border=0)
        for block in blocks
    ]
    if picture:
        source = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
        parts.append(f'<img alt="The strategies compared" src="{source}">')
    anchors = (f'<a href="{escape(url)}">{escape(title)}</a>' for title, url in links.items())
    return "\n".join([*parts, f"<p>{' · '.join(anchors)}</p>"])
