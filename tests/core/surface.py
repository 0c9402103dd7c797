"""Everything that users may rely on, one fact to a line. Run it to print them."""

import inspect
import json
import tempfile
from pathlib import Path

import attrs
import typer
from typer.testing import CliRunner

import wbench
import wbench.cli
import wbench.hookspecs
import wbench.jit

RUNS = Path(__file__).with_name("runs-v1")


def signature(name, function):
    """Each parameter is a fact of its own, so that adding one removes no line."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        is_positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        required = " required" * (parameter.default is parameter.empty)
        if parameter.name not in ("self", "cls") and not parameter.name.startswith("_"):
            yield f"{name}({parameter.name}){f' at {position}' * is_positional}{required}"


def members(name, kind):
    fields = [field.name for field in attrs.fields(kind)] if attrs.has(kind) else []
    ours = [base for base in kind.__mro__ if base.__module__.startswith("wbench")]
    for member in {*fields, *(m for base in ours for m in [*vars(base), *inspect.get_annotations(base)])}:
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(value := getattr(kind, member, None)) or inspect.ismethod(value):
                yield from signature(f"{name}.{member}", value)
    if "__init__" in vars(kind):
        yield from signature(name, kind.__init__)


def python():
    hooks = [name for name in vars(wbench.hookspecs) if name.startswith("wbench_")]
    for module in (wbench, wbench.cli, wbench.jit, wbench.hookspecs):
        for name in getattr(module, "__all__", hooks):
            value, full = getattr(module, name), f"{module.__name__}.{name}"
            yield full
            if inspect.isfunction(value):
                yield from signature(full, value)
            elif inspect.isclass(value) and value.__module__.startswith("wbench"):
                yield from members(full, value)


def commands(name, command):
    yield name
    yield from (f"{name} {flag}" for each in command.params for flag in each.opts if flag.startswith("-"))
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {child}", subcommand)


def parts():
    registry = wbench.registry()
    for name, game in registry.games().items():
        yield from (f"{name} -o {key}" for key in game.option_fields())
        yield from (f"{name} --suite {suite}" for suite in game.suites)
        yield from (f"{name} metric {metric}" for metric in wbench.score_table(game(), (), ()).metrics)
    for part in [*registry.agents(), *registry.executors().values()]:
        name = " ".join(["part", *getattr(part, "games", ()), part.name])
        yield from [name, *(f"{name} option {key}" for key in part.option_fields())]


def fields():
    run = RUNS / "sparc"
    with tempfile.TemporaryDirectory() as folder:
        for arguments in (
            ["eval", "--game", "sparc", "--limit", 1, "--out", folder],
            ["verify", run / "solutions"],
            ["leaderboard", run],
            ["compare", run, run],
            ["check", "shortest"],
            ["games"],
            ["agents"],
            ["puzzles", "--game", "sparc"],
        ):
            printed = CliRunner().invoke(wbench.cli.build_app(), [*map(str, arguments), "--json"]).stdout
            yield from (f"{arguments[0]} --json {key}" for key in json.loads(printed.splitlines()[0]))
        yield from (f"run.json {key}" for key in json.loads(Path(folder, "run.json").read_text()))
        yield from (f"results.jsonl {key}" for key in json.loads(Path(folder, "results.jsonl").read_text()))
        for event in wbench.Run(folder).events(wbench.Run(folder).results[0].episode):
            yield from (f"event {event.kind} {key}" for key in event.data)


def surface():
    return {
        *python(),
        *commands("wbench", typer.main.get_command(wbench.cli.build_app())),
        *parts(),
        *fields(),
    }


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
