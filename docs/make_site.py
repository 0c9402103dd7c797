"""Builds the site into `site/`. Usage: python docs/make_site.py [serve]

The pages are written for the repository, so Zensical is given a copy with what a site needs besides.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe
import typer

from wbench.cli import build_app

ROOT = Path(__file__).parents[1]
PAGES = ROOT / "build" / "pages"
_LINK = re.compile(r"\[([^\]]+)\]\((?!https?:|#)([^)]+)\)")


def main() -> None:
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(ROOT / "docs", PAGES, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    commands = _command_rows("wbench", typer.main.get_command(build_app()))
    table = "\n".join(["| Command | Flags |", "| --- | --- |", *commands])
    sources = {page: ROOT / "docs" / page.relative_to(PAGES) for page in PAGES.rglob("*.md")}
    for page, source in (sources | {PAGES / "index.md": ROOT / "README.md"}).items():
        page.write_text(_relinked(source, page).replace("<!-- commands -->", table), encoding="utf-8")
    command = sys.argv[1:] or ["build", "--clean", "--strict"]
    sys.exit(subprocess.call([sys.executable, "-m", "zensical", *command], cwd=ROOT))


def _relinked(source: Path, page: Path) -> str:
    """A link out of `docs/` leads to the repository that the site is built from, if that is hosted."""

    def relink(link: re.Match[str]) -> str:
        target = Path(os.path.normpath(source.parent / link[2])).relative_to(ROOT)
        if target.parts[0] == "docs":
            return f"[{link[1]}]({os.path.relpath(PAGES.joinpath(*target.parts[1:]), page.parent)})"
        repository = os.environ.get("WBENCH_REPOSITORY_URL")
        return f"[{link[1]}]({repository}/blob/main/{target.as_posix()})" if repository else link[1]

    return _LINK.sub(relink, source.read_text(encoding="utf-8"))


def _command_rows(name: str, command: Any) -> Iterator[str]:
    flags = [f"`{flag}`" for each in command.params for flag in each.opts if flag.startswith("-")]
    if flags or not hasattr(command, "commands"):
        yield f"| `{name}` | {', '.join(flags)} |"
    for child, subcommand in sorted(getattr(command, "commands", {}).items()):
        yield from _command_rows(f"{name} {child}", subcommand)


class PromisedMembers(griffe.Extension):
    def on_class_members(self, *, cls: griffe.Class, **_: Any) -> None:
        """A method without a docstring is not public. The docstring names what `__init__` sets."""
        constructor = cls.members.get("__init__")
        for name, member in list(cls.members.items()):
            if member.is_alias or member.docstring or member is constructor:
                continue
            is_set_later = constructor and constructor.lineno <= member.lineno <= constructor.endlineno
            if is_set_later or member.is_function or "property" in member.labels:
                cls.del_member(name)


if __name__ == "__main__":
    main()
