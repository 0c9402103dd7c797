"""The programs and commands in the docs, and how to run them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import typer

import wbench
from wbench.cli import assignments, build_app

# A model, unless the run is dry; a person; a client; a download; or a placeholder for the reader's own file.
NEEDS_MORE = re.compile(
    r"(--model|wbench sweep sweep\.toml)(?!.* --dry-run)|codex|wbench (play|mcp)|--suite (test|hard|train)"
    r"|--watch|\.(txt|user|xlsx|lua)\b|screen\.csv"
    r"|wbench (verify|improve) --game \w+$|-archive|-leaderboard|\b(PATH|RUN|FILE|DIR|FOLDER|PUZZLE)\b"
)


def blocks(text):
    """The language and the text of each block of code."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def commands(language, code):
    """The commands in a block. In a `console` block they follow a prompt, and the rest is their output."""
    lines = code.replace("\\\n", " ").splitlines() if language in ("sh", "console") else []
    for line in lines:
        if language == "sh" or line.startswith("$ "):
            yield from line.removeprefix("$ ").replace(".venv/bin/", "").split(" && ")


def split(command):
    """A command's words, up to a pipe or a redirection."""
    words = shlex.split(command, comments=True)
    return words[: min((words.index(sign) for sign in ("|", ">") if sign in words), default=None)]


def parse_commands(text):
    """Parse each `wbench` command with its game's options, and return how many there are."""
    lines = [line for block in blocks(text) for line in commands(*block) if line.startswith("wbench ")]
    for line in lines:
        command, arguments = typer.main.get_command(build_app()), split(line)[1:]
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        given = command.make_context(line, arguments).params
        if given.get("game") in wbench.registry().games():
            wbench.registry().game(given["game"]).configure(assignments(given.get("game_options")))
    return len(lines)


class Command(NamedTuple):
    """`shown` is the output that the page gives it, where `...` stands for anything."""

    words: list[str]
    shown: str = ""


class File(NamedTuple):
    name: str
    text: str


def steps(text):
    """Each `Command` that needs nothing else, and each `File` that the page gives whole."""
    for language, code in blocks(text):
        lines = [line for line in commands(language, code) if line.startswith(("wbench ", "pip install ./"))]
        runnable = [line for line in lines if not NEEDS_MORE.search(line)]
        if language == "sh" or runnable == lines:  # In a `console` block, each builds on the one before.
            outputs = shown_outputs(code) if language == "console" else {}
            yield from (Command(split(line), outputs.get(line, "")) for line in runnable)
        if language in ("python", "toml") and (named := re.match(r"# (\S+\.(py|toml))\n", code)):
            yield File(named[1], code)
        elif language == "python" and "sys.argv" not in code:
            yield Command(["-c", code])


def shown_outputs(code):
    text = code.replace("\\\n", " ").replace(".venv/bin/", "")
    return dict(re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE))


def is_shown_in(shown, printed):
    """Whether the shown lines are printed, in order. How much space parts two words does not count."""
    pieces = [" ".join(piece.split()) for line in shown.splitlines() for piece in line.split("...")]
    position, words = 0, " ".join(printed.split())
    for piece in map(re.escape, filter(None, pieces)):
        if not (found := re.compile(rf"(?<!\w){piece}(?!\w)").search(words, position)):
            return False
        position = found.end()
    return True


def run_examples(text, folder, compares_output=False):
    """Run a page's steps in order. A program that takes arguments is the `my_agent.py` of its commands."""
    for language, code in blocks(text):
        if language == "python" and "sys.argv" in code:
            (folder / "my_agent.py").write_text(code, encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    # pytest's workers inherit a width from readline, and the pages show tables that are not wrapped.
    environment = os.environ | {"PYTHONPATH": str(folder / "site"), "PATH": path, "COLUMNS": ""}
    untrue = []
    for step in steps(text):
        if isinstance(step, File):
            (folder / step.name).write_text(step.text, encoding="utf-8")
            continue
        words = step.words
        if words[0] == "pip":
            words += ["--no-index", "--no-deps", "--no-build-isolation", "--target", "site"]
        command = [sys.executable, *words] if words[0] == "-c" else [sys.executable, "-m", *words]
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        printed = f"$ {shlex.join(words)}\n{done.stdout}"
        assert done.returncode == 0, printed
        if compares_output and not is_shown_in(step.shown, done.stdout):
            untrue.append(printed)
    assert not untrue, "The page shows other output than this:\n" + "\n".join(untrue)
