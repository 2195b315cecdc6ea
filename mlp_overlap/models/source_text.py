"""The source of a user's builder, with all that it needs to run somewhere else."""

import ast
import dis
import functools
import hashlib
import inspect
import linecache
import os
import re
import sys
import tokenize
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from mlp_overlap.plans.code import Code


class Source(NamedTuple):
    """`text` defines the builder as `name`. It is `whole` if nothing that it uses is missing.

    `digest` also covers the strings that it uses, which `text` may leave out: one may be a secret.
    """

    name: str
    text: str
    whole: bool
    digest: str


def source_of(code: Code) -> Source:
    """Return a named file as it is, unless it uses this package. Else take what is needed."""
    place, _, name = code.reference.rpartition(":")
    if code.given is None and place.endswith(".py"):
        with tokenize.open(Path(place).expanduser()) as file:
            text = file.read()
        if "mlp_overlap" not in text:
            return Source(name, text, True, _digest(text))
    name = getattr(code.value, "__name__", "")
    gatherer, name = _Gatherer(), name if name.isidentifier() else "build"
    gatherer.define(name, code.value)
    parts = ["\n".join(sorted(set(gatherer.imports))), *dict.fromkeys(gatherer.definitions)]
    text = "\n\n\n".join(filter(None, parts)) + "\n"
    return Source(name, text, gatherer.whole, _digest(text + "".join(gatherer.strings)))


class _Gatherer:
    """Follows the global names that a definition uses, and writes each before its first use."""

    def __init__(self) -> None:
        self.imports: list[str] = []
        self.definitions: list[str] = []
        self.strings: list[str] = []
        self.whole = True
        self._seen: set[str] = set()

    def define(self, name: str, value: Any) -> None:
        """Write an object's own definition."""
        self._seen.add(name)
        if isinstance(value, functools.partial):
            self.imports.append("import functools")
            self.define(f"_{name}", value.func)
            given = {f"_{name}_{key}": item for key, item in value.keywords.items()}
            for alias, item in given.items():
                self._need(alias, item, module=None)
            keywords = "".join(f", {key}=_{name}_{key}" for key in value.keywords)
            self.definitions.append(f"{name} = functools.partial(_{name}{keywords})")
            return
        function = _function_in(value)
        file = function.__code__.co_filename if function else ""
        node = next((n for n in ast.walk(_tree(file)) if _defines(n, value, function)), None)
        if node is None:
            self.whole = False
            # With no source, the compiled form still tells one version from another.
            told = _fingerprint(function.__code__) if function else type(value).__name__
            self.definitions.append(f"{name} = ...  # Its source was not found ({told}).")
            return
        closure = inspect.getclosurevars(function).nonlocals
        text = _text(node, file)
        self._follow(text, function.__globals__, file, closure)
        if isinstance(node, ast.Lambda):
            self.definitions.append(f"{name} = {text}")
        else:
            alias = f"\n\n\n{name} = {value.__name__}" if name != value.__name__ else ""
            self.definitions.append(text + alias)

    def _follow(
        self, text: str, names: Mapping[str, Any], file: str, closure: Mapping[str, Any]
    ) -> None:
        for name in _globals_in(compile(text, file, "exec")):
            if name in self._seen or (name not in closure and name not in names):
                continue
            self._seen.add(name)
            value = closure[name] if name in closure else names[name]
            strings = _strings_in(value)
            self.strings += strings
            # Numbers are written as they now are. Strings are written as the file came by them.
            by_value = name in closure or (_is_literal(value) and not strings)
            bindings = [] if by_value else [*_bindings(name, file)]
            for node in bindings:
                if isinstance(node, ast.Import | ast.ImportFrom):
                    self.imports.append(ast.unparse(node))
                else:
                    self._follow(_text(node, file), names, file, {})
                    self.definitions.append(_text(node, file))
            if not bindings:
                self._need(name, value, names.get("__name__"))

    def _need(self, name: str, value: Any, module: str | None) -> None:
        """Write a name that no statement of the file binds: a notebook's other cells did."""
        home, called = getattr(value, "__module__", module), getattr(value, "__name__", "")
        if _is_literal(value):
            self.strings += (strings := _strings_in(value))
            if all(map(_is_plain_word, strings)):
                self.definitions.append(f"{name} = {value!r}")
            else:
                self.whole = False
                self.definitions.append(f"{name} = ...  # Left out, in case it is a secret.")
        elif isinstance(value, ModuleType):
            self.imports.append(f"import {called} as {name}".removesuffix(f" as {called}"))
        elif home not in (module, "__main__") and hasattr(sys.modules.get(home or ""), called):
            self.imports.append(f"from {home} import {called} as {name}")
        else:
            self.define(name, value)


def _function_in(value: Any) -> Any:
    """Return a function, or one of a class's own methods, which knows the file and the globals."""
    members = vars(value).values() if inspect.isclass(value) else [value]
    return next((inspect.unwrap(m) for m in members if inspect.isfunction(m)), None)


def _defines(node: ast.AST, value: Any, function: Any) -> bool:
    if not isinstance(node, ast.ClassDef | ast.FunctionDef | ast.Lambda):
        return False
    line, first = int(function.__code__.co_firstlineno), _first_line(node)
    if getattr(node, "name", "<lambda>") != value.__name__:
        return False
    return first <= line <= (node.end_lineno or 0) if inspect.isclass(value) else first == line


def _bindings(name: str, file: str) -> Iterator[ast.stmt]:
    """Yield a file's outermost statements that set `name`, imports cut down to that name."""
    for node in _tree(file).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [a for a in node.names if (a.asname or a.name.split(".")[0]) == name]
            bound = bool(node.names) and not getattr(node, "level", 0)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            bound = any(getattr(n, "id", None) == name for t in targets for n in ast.walk(t))
        else:
            bound = getattr(node, "name", None) == name
        if bound:
            yield node


def _globals_in(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and instruction.argval != "__name__":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _globals_in(instruction.argval)


def _fingerprint(code: CodeType) -> str:
    constants = [_fingerprint(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return _digest(repr((code.co_code, code.co_names, constants)))[:12]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _strings_in(value: Any) -> list[str]:
    nodes = ast.walk(ast.parse(repr(value))) if _is_literal(value) else ()
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return sorted(str(constant) for constant in constants if isinstance(constant, str | bytes))


def _is_plain_word(text: str) -> bool:
    """Whether it is like `relu`, `he_normal` or `l2`, and did not come from the environment."""
    return bool(re.fullmatch(r"[a-z_]{1,20}\d?", text)) and text not in os.environ.values()


def _is_literal(value: Any) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value)
    except (ValueError, SyntaxError):
        return False


def _tree(file: str) -> ast.Module:
    linecache.checkcache(file)
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:
        return ast.Module([], [])


def _first_line(node: Any) -> int:
    return int(min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))))


def _text(node: Any, file: str) -> str:
    """Return a statement as it was written, or, from inside another, as Python would write it."""
    if node.col_offset or isinstance(node, ast.Lambda):
        return ast.unparse(node)
    return "".join(linecache.getlines(file)[_first_line(node) - 1 : node.end_lineno]).rstrip()
