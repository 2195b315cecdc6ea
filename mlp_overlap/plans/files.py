"""Plans as YAML text. YAML 1.2 keeps `1e-3` a number and `2:50` a range, and runs no code."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, AliasEvent, MappingNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from mlp_overlap._core.decoding import encoding_of
from mlp_overlap._core.errors import InputError

MAX_FILE_BYTES = 2_000_000


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_FILE_BYTES:,} bytes for a plan.")
    raw = path.read_bytes()
    encoding = encoding_of(raw)
    if encoding is None:
        raise InputError(f"{path} is not a text file.")
    return raw.decode(encoding, errors="replace")


def plain_key(key: object) -> str:
    """`Bayes error` and `bayes-error` both mean `bayes_error`."""
    return re.sub(r"[-\s]+", "_", str(key).strip().lower())


def parse_plan(text: str, origin: str) -> dict[str, Any]:
    """Return a plan file's keys and values, which are not yet validated."""
    document = _parse_yaml(text, origin)
    if not isinstance(document, dict):
        raise InputError(f"{origin} must hold lines of the form `key: value`.")
    keys: dict[str, Any] = {}
    for spelling, value in document.items():
        key = plain_key(spelling)
        if key in keys:
            raise InputError(f"{origin} gives {key} twice.")
        if value is None:
            raise InputError(f"{origin} gives {key} no value.")
        if key != "name" and isinstance(value, str) and re.fullmatch(r"\d+,\d+", value):
            raise InputError(
                f"{origin}: {key} {value} is ambiguous. Write a number as "
                f"{value.replace(',', '.')} or {value.replace(',', '')}, and a list as [{value}]."
            )
        keys[key] = value
    return keys


def is_empty(text: str, origin: str) -> bool:
    """Say whether a file holds nothing but blank lines and comments."""
    return _parse_yaml(text, origin) is None


def nodes_of(text: str) -> MappingNode:
    """Return the tree of a plan that `parse_plan` accepts. Its marks are positions in `text`."""
    root: MappingNode = YAML(typ="safe", pure=True).compose(_tidied(text))
    return root


def dump_plan(keys: Mapping[str, Any]) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = None
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(dict(keys), text)
    return text.getvalue()


def _tidied(text: str) -> str:
    """Swap one character for another, so that every position in the text stays true."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # As pasted from a web page.
    return re.sub(r"(?m)^%YAML", "#YAML", text)  # YAML 1.1 reads 2:50 as 170, in base 60.


def _parse_yaml(text: str, origin: str) -> Any:
    text = _tidied(text)
    try:
        # A few nested aliases can stand for gigabytes.
        if "*" in text and any(isinstance(e, AliasEvent) for e in YAML().parse(text)):
            raise InputError(f"{origin} uses a YAML alias (*name). Write the value out.")
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(f"{origin}, line {mark.line + 1}: {error.problem}.") from None
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{origin} is not valid YAML: {str(error).splitlines()[0]}.") from None
