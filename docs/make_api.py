"""Writes docs/api.md from the sources of the public modules. Usage: python docs/make_api.py"""

import ast
import copy
import functools
import importlib
import importlib.util
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from wbench.cli import build_app

PAGE = Path(__file__).with_name("api.md")
MODULES = (
    "wbench",
    "wbench.kit",
    "wbench.kit.primitives",
    "wbench.jit",
    "wbench.hookspecs",
    "wbench.cli",
    "wbench_adapters.models",
    "wbench_adapters.testing",
    "wbench_adapters.trl",
)
INTRODUCTION = """# API reference

```python
import wbench

run = wbench.evaluate("sparc", "shortest", limit=10)
print(run.table.estimates()["solved"])
```

This page lists what a program may rely on; see [the two promises](contributing.md#two-promises). Names and
members that it leaves out can change in any release. [Writing a game](plugins.md) and
[Writing an agent](agents.md) show them in use. A class's fields are also the arguments of its constructor,
unless it lists an `__init__`.

`python docs/make_api.py` writes this page from the docstrings, so edit those.
"""
SHOWN_DECORATORS = re.compile("abstractmethod|classmethod|contextmanager|property|staticmethod")
FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


@functools.cache
def source_of(module: str) -> ast.Module:
    return ast.parse(Path(importlib.util.find_spec(module).origin).read_bytes())


def name_of(node: ast.stmt) -> str:
    """The name that a statement defines, if any."""
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return getattr(node, "name", "")


def find(module: str, name: str) -> tuple[str, ast.stmt] | None:
    """The module and the statement that define a name, through imports within this project."""
    for node in reversed(source_of(module).body):  # An implementation follows its overloads.
        if name_of(node) == name:
            return module, node
    for node in ast.walk(source_of(module)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("wbench"):
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    return find(node.module, alias.name)
    return None


def exports(module: str) -> list[str]:
    names = vars(importlib.import_module(module))
    return names.get("__all__") or [name for name in names if name.startswith("wbench_")]


def prose(node: Any) -> str:
    """A docstring as Markdown, with the entries under `Attributes:` or `Args:` as a list."""
    text = ast.get_docstring(node) or ""
    head, *sections = re.split(r"^(?:Attributes|Args):\n", text, flags=re.MULTILINE)
    entries = (re.sub(r"^    (\w+):", r"- `\1`:", section, flags=re.MULTILINE) for section in sections)
    return head + re.sub(r"^ {8}", "  ", "".join(entries), flags=re.MULTILINE)


def signature(node: Any) -> str:
    """A function without its body."""
    node = copy.copy(node)
    names = [ast.unparse(each).replace("functools.cached_", "") for each in node.decorator_list]
    node.decorator_list = [ast.Name(name) for name in names if SHOWN_DECORATORS.search(name)]
    node.body = [ast.Expr(ast.Constant(...))]
    return ast.unparse(node)


def field(node: ast.Assign | ast.AnnAssign) -> str:
    """A field with its default, in place of the call of attrs that declares it."""
    node = copy.copy(node)
    if isinstance(node.value, ast.Call) and ast.unparse(node.value.func) == "attrs.field":
        given = {keyword.arg: keyword.value for keyword in node.value.keywords}
        node.value = ast.Call(given["factory"], [], []) if "factory" in given else given.get("default")
    return ast.unparse(node)


def private_base(module: str, base: ast.expr, public: set[str]) -> tuple[str, Any] | None:
    """Where a base class is defined, if it is this project's and has no entry of its own."""
    name = ast.unparse(base).partition("[")[0]
    return None if name in public else find(module, name)


def public_bases(module: str, node: ast.ClassDef, public: set[str]) -> Iterator[str]:
    for base in node.bases:
        parent = private_base(module, base, public)
        yield from public_bases(*parent, public) if parent else [ast.unparse(base)]


def members(module: str, node: ast.ClassDef, public: set[str]) -> dict[str, ast.stmt]:
    """A class's statements by name, with those of its private bases."""
    found: dict[str, ast.stmt] = {}
    for base in node.bases:
        if parent := private_base(module, base, public):
            found |= members(*parent, public)
    for member in node.body:
        found.setdefault(name_of(member), member)  # A property's getter comes before its setter.
        if isinstance(member, FUNCTIONS) and ast.get_docstring(member):
            found[member.name] = member
    return {name: each for name, each in found.items() if name == "__init__" or re.match("[a-zA-Z]", name)}


def assigned_attributes(constructor: ast.FunctionDef) -> Iterator[str]:
    for node in ast.walk(constructor):
        match node:
            case ast.Attribute(ast.Name("self"), name, ast.Store()) if not name.startswith("_"):
                yield name


def code(text: str) -> str:
    return f"```python\n{text}\n```"


def describe_class(module: str, node: ast.ClassDef, public: set[str]) -> Iterator[str]:
    """Fields, and the methods that have a docstring. A method without one is not public."""
    found = members(module, node, public)
    bases = ", ".join(public_bases(module, node, public))
    lines = [field(each) for each in found.values() if isinstance(each, ast.Assign | ast.AnnAssign)]
    if constructor := found.pop("__init__", None):
        lines.append(signature(constructor))
    body = "\n".join(lines or ["..."]).replace("\n", "\n    ")
    decorators = "".join(f"@{ast.unparse(each)}\n" for each in node.decorator_list)
    yield code(f"{decorators}class {node.name}({bases}):\n    {body}")
    yield prose(node)
    if constructor and (attributes := dict.fromkeys(assigned_attributes(constructor))):
        yield f"An instance has {', '.join(f'`{name}`' for name in attributes)}."
    for each in found.values():
        if isinstance(each, FUNCTIONS) and ast.get_docstring(each):
            yield from (code(signature(each)), prose(each))


def describe_module(module: str, public: set[str]) -> Iterator[str]:
    yield f"## `{module}`"
    yield prose(source_of(module))
    for name in exports(module):
        home, node = find(module, name)
        yield f"### `{module}.{name}`"
        if isinstance(node, ast.ClassDef):
            yield from describe_class(home, node, public)
        elif isinstance(node, FUNCTIONS):
            yield from (code(signature(node)), prose(node))
        else:
            yield code(ast.unparse(node))


def command_rows(name: str, command: Any) -> Iterator[str]:
    if flags := [flag for each in command.params for flag in each.opts if flag.startswith("-")]:
        yield f"| `{name}` | {', '.join(f'`{flag}`' for flag in flags)} |"
    elif not hasattr(command, "commands"):
        yield f"| `{name}` | |"
    for child, subcommand in sorted(getattr(command, "commands", {}).items()):
        yield from command_rows(f"{name} {child}", subcommand)


def page() -> str:
    public = {name for module in MODULES for name in exports(module)}
    parts = [INTRODUCTION, *(part for module in MODULES for part in describe_module(module, public))]
    rows = command_rows("wbench", typer.main.get_command(build_app()))
    parts += ["## Commands", "`wbench COMMAND --help` explains each flag."]
    parts.append("\n".join(["| Command | Flags |", "| --- | --- |", *rows]))
    text = "\n\n".join(part.strip() for part in parts if part) + "\n"
    ruff = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(PAGE)]
    return subprocess.check_output(ruff, input=text, encoding="utf-8")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
