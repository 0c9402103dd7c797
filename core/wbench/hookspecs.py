"""The hooks that a plugin may implement, each marked with `@wbench.hookimpl`.

A plugin is a module named in the entry-point group `wbench`. Every command loads it, so it imports heavy
libraries only where it uses them.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

from wbench._contract.formats import SolutionFormat
from wbench._contract.game import Game
from wbench._contract.scorer import Scorer
from wbench._episode.agent import Agent
from wbench._episode.events import Event
from wbench._episode.executor import Executor
from wbench._episode.spec import EpisodeSpec

if TYPE_CHECKING:
    import typer

hookimpl = pluggy.HookimplMarker("wbench")
_hookspec = pluggy.HookspecMarker("wbench")


@_hookspec
def wbench_games() -> Iterable[type[Game]]:
    """Game classes."""


@_hookspec
def wbench_solution_formats() -> Iterable[SolutionFormat]:
    """Formats of any game's solutions. A game's own `format` needs no listing."""


@_hookspec
def wbench_scorers() -> Iterable[Scorer]:
    """Scorers, of any game."""


@_hookspec
def wbench_agents() -> Iterable[type[Agent]]:
    """Agent classes. Two may share a name if they play different games."""


@_hookspec
def wbench_executors() -> Iterable[type[Executor]]:
    """Executor classes."""


@_hookspec
def wbench_commands() -> Iterable["typer.Typer"]:
    """Commands. A `Typer` with a name becomes a group; the commands of one without join the top level."""


@_hookspec
def wbench_on_event(spec: EpisodeSpec, event: Event) -> None:
    """Observe an event once it is on disk. It runs on the runner's event loop, so it must not block."""
