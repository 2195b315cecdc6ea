"""Change some keys in the text of a plan, and leave every other line as its author wrote it.

A YAML round trip would not do: it indents anew, and drops the comments after a replaced key.
"""

import json
import re
import textwrap
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML, Node, SequenceNode

from mlp_overlap.designer.draft import Keys
from mlp_overlap.plans.files import plain_key


def splice(text: str, old: Keys, new: Keys) -> str:
    """Return `text`, which says `old`, changed to say `new`. Every comment is kept."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    root = YAML(typ="safe", pure=True).compose(text)
    if root.flow_style:  # Within braces, a key need not have lines of its own.
        whole = _lines_of(text, root, root)
        return _replace(text, whole, _written(new, new)).replace("\n", newline)

    spans = {plain_key(key.value): _lines_of(text, key, value) for key, value in root.value}
    removed = [key for key in old if key not in new]
    added = _written(new, (key for key in new if key not in old))
    if not removed:
        end = max(span.stop for span in spans.values())
        text = text[:end] + textwrap.indent(added, " " * root.start_mark.column) + text[end:]
    for key, span in reversed(spans.items()):  # Backwards, so that earlier spans stay true.
        if key in removed:
            text = _replace(text, span, added if key == removed[0] else "")
        elif new[key] != old[key]:
            text = _replace(text, span, _written(new, [key]))
    return text.replace("\n", newline)


def _lines_of(text: str, first: Node, last: Node) -> slice:
    # A block list runs on to the next key, past comments that are not its own.
    while isinstance(last, SequenceNode) and not last.flow_style:
        last = last.value[-1]
    end = len(text[: last.end_mark.index].rstrip())
    return slice(text.rfind("\n", 0, first.start_mark.index) + 1, text.index("\n", end) + 1)


def _replace(text: str, span: slice, lines: str) -> str:
    """Put `lines` in place of a span, beneath the comments that the span held."""
    old = text[span]
    comments = "".join(re.findall(r"(?<!\S)#.*\n", old))
    indent = old.removesuffix(old.lstrip(" "))
    return text[: span.start] + textwrap.indent(comments + lines, indent) + text[span.stop :]


def _written(keys: Keys, names: Iterable[str]) -> str:
    return "".join(f"{name}: {_value(keys[name])}" for name in names)


def _value(value: Any) -> str:
    if isinstance(value, str) and value.endswith("\n"):
        return "|\n" + textwrap.indent(value, "  ")
    return json.dumps(value, ensure_ascii=False) + "\n"
