"""TIS-100: parallel assembly puzzles, scored on the Pareto frontier of cycles, nodes and instructions."""

from typing import TYPE_CHECKING

from wbench import Game, hookimpl
from wbench_tis100.game import Tis100

if TYPE_CHECKING:
    import typer

__all__ = ["Tis100"]


@hookimpl
def wbench_games() -> list[type[Game]]:
    return [Tis100]


@hookimpl
def wbench_commands() -> list["typer.Typer"]:
    from wbench_tis100.commands import app

    return [app]
