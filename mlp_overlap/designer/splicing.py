"""Change some keys in the text of a plan, and leave every other line as its author wrote it.

ruamel.yaml finds where each key stands. Its own round trip would not do: it drops the comments
after a replaced key, and respells keys that nobody touched, such as `[a, {b: 1}]` as `[a, b: 1]`.
"""

import json
import re
import textwrap
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import MappingNode, Node, SequenceNode

from mlp_overlap.designer.draft import Keys
from mlp_overlap.plans.files import nodes_of, plain_key


def splice(text: str, old: Keys, new: Keys) -> str:
    """Return `text`, which says `old`, changed to say `new`. Every comment is kept."""
    newline = next(iter(re.findall(r"\r\n?", text)), "\n")
    text = re.sub(r"\r\n?", "\n", text).removesuffix("\n") + "\n"
    root = nodes_of(text)
    margin = 0 if root.flow_style else root.start_mark.column

    def put(span: slice, names: Iterable[str]) -> str:
        """Write the keys `names` in place of a span, beneath the comments that the span held."""
        before, after = text[: span.start], text[span.stop :]
        comments = "".join(re.findall(r"(?<!\S)#.*\n", text[span]))
        # A picture runs on until a line is indented less, so it must stand deeper than the next.
        gap = after.removesuffix(after.lstrip())
        depth = 2 + max(0, max(map(len, gap.split("\n"))) - margin)
        lines = "".join(f"{name}: {_written(new[name], depth)}" for name in names)
        return before + textwrap.indent(comments + lines, " " * margin) + after

    if root.flow_style:  # Within braces, a key need not have lines of its own.
        return put(_lines_of(text, root, root), new).replace("\n", newline)

    spans = {plain_key(key.value): _lines_of(text, key, value) for key, value in root.value}
    removed = [key for key in old if key not in new]
    added = [key for key in new if key not in old]
    if not removed:
        end = max(span.stop for span in spans.values())
        text = put(slice(end, end), added)
    for key, span in reversed(spans.items()):  # Backwards, so that earlier spans stay true.
        if key in removed:
            text = put(span, added if key == removed[0] else [])
        elif new[key] != old[key]:
            text = put(span, [key])
    return text.replace("\n", newline)


def _lines_of(text: str, first: Node, last: Node) -> slice:
    # A block of items runs on to the next key, past comments that are not its own.
    while isinstance(last, SequenceNode | MappingNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, MappingNode) else last.value[-1]
    end = len(text[: last.end_mark.index].rstrip())
    return slice(text.rfind("\n", 0, first.start_mark.index) + 1, text.index("\n", end) + 1)


def _written(value: Any, depth: int) -> str:
    if isinstance(value, str) and value.endswith("\n"):
        return "|\n" + textwrap.indent(value, " " * depth)
    return json.dumps(value, ensure_ascii=False, default=str) + "\n"
