"""The commands for those who write plugins."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from wbench._authoring.check import check
from wbench._authoring.scaffold import scaffold
from wbench._contract.codec import to_json
from wbench.cli import _flags as flags
from wbench.cli._output import say, say_json, say_table

app = typer.Typer()


@app.command()
def new(
    kind: Annotated[Literal["game", "agent"], typer.Argument(help="What to write.")],
    name: Annotated[str, typer.Argument(help="Its name, in lower case.")],
) -> None:
    """Write the installable package wbench-NAME, with a working game or agent and its tests."""
    folder = scaffold(kind, name, Path())
    say(f"Wrote {folder}. Next:\n  pip install -e ./{folder}\n  wbench check {name}")


@app.command("check")
def check_command(
    name: Annotated[str, typer.Argument(help="An installed game or agent.")],
    game: Annotated[str | None, typer.Option(help="The game for an agent. By default each it plays.")] = None,
    suite: flags.SuiteFlag = None,
    game_options: flags.GameOptionsFlag = None,
    agent_options: flags.AgentOptionsFlag = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Test a game or an agent against the contract. The exit status is 1 if a check fails."""
    options = flags.assignments(game_options), flags.assignments(agent_options)
    findings = check(name, game=game, suite=suite, game_options=options[0], agent_options=options[1])
    if as_json:
        for finding in findings:
            say_json(to_json(finding))
    else:
        say_table([("FAILED" if f.problem else "ok", f.subject, f.check, f.problem or "") for f in findings])
    if any(finding.problem for finding in findings):
        raise typer.Exit(1)
