"""SpaceChem: build machines that turn input molecules into output molecules."""

from typing import TYPE_CHECKING

from wbench import Game, Scorer, SolutionFormat, hookimpl
from wbench_spacechem.formats.files import SaveFormat
from wbench_spacechem.game import SpaceChem
from wbench_spacechem.scoring import SpaceChemScorer

if TYPE_CHECKING:
    import typer

__all__ = ["SpaceChem"]


@hookimpl
def wbench_games() -> list[type[Game]]:
    return [SpaceChem]


@hookimpl
def wbench_solution_formats() -> list[SolutionFormat]:
    return [SaveFormat()]


@hookimpl
def wbench_scorers() -> list[Scorer]:
    return [SpaceChemScorer()]


@hookimpl
def wbench_commands() -> list["typer.Typer"]:
    from wbench_spacechem.commands import app

    return [app]
