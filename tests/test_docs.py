"""The docs' links lead somewhere, their commands parse, and those that need nothing else run."""

import os
import re
import shlex
import subprocess
import sys

import pytest
import typer

import wbench
from tests.processes import ROOT
from wbench.cli import assignments, build_app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A model, a person, a client, another tool, or a file of the reader's own.
NEEDS_MORE = re.compile(r"--model|wbench (play|mcp)|my_agent|PATH/TO|\.txt|screen\.csv|\.user|sys\.argv")
QUICK_PAGES = ("README.md", "plugins.md", "report.md", "scoring.md", "sweeps.md")


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(code):
    for line in code.replace("\\\n", " ").splitlines():
        yield from (part.removeprefix("$ ").replace(".venv/bin/", "") for part in line.split(" && "))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_every_command_parses_and_names_real_options(tmp_path):
    lines = [line for page in PAGES for _, code in blocks(page) for line in commands(code)]
    lines = [line for line in lines if line.startswith("wbench ")]
    assert len(lines) > 40
    for line in lines:
        command, arguments = typer.main.get_command(build_app()), shlex.split(line, comments=True)[1:]
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        given = command.make_context(line, arguments).params
        if given.get("game") in wbench.registry().games():
            wbench.registry().game(given["game"]).configure(assignments(given.get("game_options")))


def test_the_sweep_file_is_valid(cli, tmp_path):
    pytest.importorskip("pydantic_ai", reason="needs the extra llm")
    (tmp_path / "sweep.toml").write_text(dict(blocks(ROOT / "docs/sweeps.md"))["toml"])
    assert len(cli("sweep", "sweep.toml", "--dry-run", "--json").rows) == 4


def steps(page):
    """Each step is a command, or a file's name with its text."""
    for language, code in blocks(page):
        if language == "sh":
            runnable = (line for line in commands(code) if line.startswith(("wbench ", "pip install ./")))
            yield from (shlex.split(line, comments=True) for line in runnable if not NEEDS_MORE.search(line))
        elif language == "python" and (named := re.match(r"# (\S+\.py)\n", code)):
            yield named[1], code
        elif language == "python" and not NEEDS_MORE.search(code):
            yield ["-c", code]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=() if page.name in QUICK_PAGES else pytest.mark.full)
        for page in PAGES
        if any(steps(page))
    ],
)
def test_the_examples_run_in_order(page, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    for step in steps(page):
        if isinstance(step, tuple):
            (tmp_path / step[0]).write_text(step[1])
            continue
        if step[0] == "pip":
            step += ["--no-index", "--no-deps", "--no-build-isolation", "--target", "site"]
        command = [sys.executable, *["-m"] * (step[0] != "-c"), *step]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{shlex.join(step)}\n{done.stdout}{done.stderr}"
