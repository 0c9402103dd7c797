"""The programs and commands in the docs, and how to run them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import typer

import wbench
from wbench.cli import assignments, build_app

# A model, a person, a client, a download, or a placeholder for a file of the reader's own.
NEEDS_MORE = re.compile(
    r"--model|wbench (play|mcp|sweep)|--suite (test|hard|train)|--watch|\.(txt|user|xlsx|lua)\b|screen\.csv"
    r"|-archive|-leaderboard|\b(PATH|RUN|FILE|DIR|FOLDER|PUZZLE)\b"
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


def steps(text):
    """Each step that needs nothing else: a command's words, or a file's name with its text."""
    for language, code in blocks(text):
        lines = [line for line in commands(language, code) if line.startswith(("wbench ", "pip install ./"))]
        runnable = [line for line in lines if not NEEDS_MORE.search(line)]
        if language == "sh" or runnable == lines:  # In a `console` block, each builds on the one before.
            yield from map(split, runnable)
        if language == "python" and (named := re.match(r"# (\S+\.py)\n", code)):
            yield named[1], code
        elif language == "python" and "sys.argv" not in code:
            yield ["-c", code]


def run_examples(text, folder):
    """Run a page's steps in order. A program that takes arguments is the `my_agent.py` of its commands."""
    for language, code in blocks(text):
        if language == "python" and "sys.argv" in code:
            (folder / "my_agent.py").write_text(code, encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PYTHONPATH": str(folder / "site"), "PATH": path}
    for step in steps(text):
        if isinstance(step, tuple):
            (folder / step[0]).write_text(step[1], encoding="utf-8")
            continue
        if step[0] == "pip":
            step += ["--no-index", "--no-deps", "--no-build-isolation", "--target", "site"]
        command = [sys.executable, *step] if step[0] == "-c" else [sys.executable, "-m", *step]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{shlex.join(step)}\n{done.stdout}{done.stderr}"
