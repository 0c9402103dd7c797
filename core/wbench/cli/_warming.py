"""The command that compiles kernels ahead."""

from typing import Annotated

import typer

from wbench._registry import configured_game, registry
from wbench._warming import side_by_side
from wbench.cli._output import say

app = typer.Typer()


@app.command()
def warm(
    games: Annotated[
        list[str] | None, typer.Argument(metavar="[GAME]...", help="By default every installed game.")
    ] = None,
) -> None:
    """Compile the games' kernels now, as for an image or a cluster's workers, so that no command waits."""
    names = list(dict.fromkeys(games or registry().games()))
    side_by_side(*[warm_up for name in names for warm_up in configured_game(name).warm_ups("all")])
    say(f"Ready: {', '.join(names)}.")
