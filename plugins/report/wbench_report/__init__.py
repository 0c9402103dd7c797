"""The HTML report, and exports of episodes, points, solutions and conversations."""

from typing import TYPE_CHECKING

from wbench import hookimpl
from wbench_report.exports import export_episodes, export_points, export_solutions
from wbench_report.messages import export_messages
from wbench_report.page.writer import write_report

if TYPE_CHECKING:
    import typer

__all__ = ["export_episodes", "export_messages", "export_points", "export_solutions", "write_report"]


@hookimpl
def wbench_commands() -> list["typer.Typer"]:
    from wbench_report.commands import app

    return [app]
