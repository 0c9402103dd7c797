"""Writing a new plugin's package from a template."""

import keyword
import re
import string
from pathlib import Path
from typing import Literal

from wbench._contract.errors import UsageError
from wbench._registry import registry

_TEMPLATES = Path(__file__).parent / "templates"


def scaffold(kind: Literal["game", "agent"], name: str, parent: Path) -> Path:
    """Write the package `wbench-NAME` under `parent`, and return its folder."""
    if not re.fullmatch(r"[a-z]([a-z0-9_-]{0,38}[a-z0-9])?", name):
        raise UsageError(f"{name!r} is no usable name. Use up to 40 lower-case letters, digits, - and _.")
    taken = [*registry().games(), *(agent.name for agent in registry().agents()), *registry().plugin_names()]
    if name.replace("-", "_") in (each.replace("-", "_") for each in taken):
        raise UsageError(f"The name {name} is taken by an installed plugin. Choose another.")
    module = f"wbench_{name.replace('-', '_')}"
    class_name = "".join(part.capitalize() for part in re.split("[-_]", name))
    fields = {
        "name": name,
        "module": module,
        "Class": class_name + kind.capitalize() if keyword.iskeyword(class_name) else class_name,
        "kind": kind,
        "version": registry().versions["wbench"],
    }
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": f"{kind}/README.md",
        f"{module}/__init__.py": f"{kind}/plugin.py",
        f"tests/test_{module.removeprefix('wbench_')}.py": f"{kind}/test.py",
    }
    folder = parent / f"wbench-{name}"
    try:
        folder.mkdir()
        for target, source in files.items():
            template = string.Template((_TEMPLATES / f"{source}.tmpl").read_text(encoding="utf-8"))
            (folder / target).parent.mkdir(exist_ok=True)
            (folder / target).write_text(template.substitute(fields), encoding="utf-8")
        (folder / module / "py.typed").touch()
    except OSError as error:
        raise UsageError(f"Cannot make {folder}: {error.strerror}.") from None
    return folder
