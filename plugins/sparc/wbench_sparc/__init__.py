"""SPaRC: draw one line from the start to the exit that satisfies every symbol."""

from typing import TYPE_CHECKING

from wbench import Agent, Game, Scorer, hookimpl
from wbench_sparc.baselines import RandomWalker, ShortestPath, Solver
from wbench_sparc.game import Sparc
from wbench_sparc.scoring import PathScorer

if TYPE_CHECKING:
    import typer

__all__ = ["Sparc"]


@hookimpl
def wbench_games() -> list[type[Game]]:
    return [Sparc]


@hookimpl
def wbench_scorers() -> list[Scorer]:
    return [PathScorer()]


@hookimpl
def wbench_agents() -> list[type[Agent]]:
    return [ShortestPath, RandomWalker, Solver]


@hookimpl
def wbench_commands() -> list["typer.Typer"]:
    from wbench_sparc.commands import app

    return [app]
