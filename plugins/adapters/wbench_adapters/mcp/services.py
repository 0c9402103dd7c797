"""What an MCP client can ask of one episode, and of a suite of them. Nothing here knows the protocol."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Any, Protocol

import attrs

from wbench import EpisodeSpec, Observation, Run, Seat, Tool, Usage, UsageError, tools_of
from wbench_adapters.bridging.conversation import call_tool
from wbench_adapters.bridging.episodes import as_meant
from wbench_adapters.bridging.stdin import PlayerLeft
from wbench_adapters.bridging.wording import followed_by, overview, status

SHOW, NEXT = "show_episode", "next_episode"
EPISODE_PROMPT = (
    f"Play one puzzle with the tools of the MCP server wbench. Call {SHOW} first: it gives the rules and the "
    "puzzle. Only what you hand in through those tools is scored. Go on until a tool says that the episode "
    "is over, or until you can improve no further."
)
SUITE_PROMPT = (
    f"This server holds a suite of puzzles, which are played one at a time. Call {NEXT} to get the rules and "
    "the first puzzle, and play it with the other tools. Only what you hand in through them is scored. When "
    f"the episode is over, or you can improve no further, call {NEXT} again, until it says that none is left."
)
_HOW_TO_REPLY = "Give each reply as the argument of the tool reply."
_NONE_LEFT = "No episode is left. The run is complete."


@attrs.frozen
class ListedTool:
    """A tool as the client is told of it."""

    name: str
    description: str
    parameters: Mapping[str, Any] = attrs.field(factory=lambda: {"type": "object", "properties": {}})


_SHOW_TOOL = ListedTool(SHOW, "Show the rules, the puzzle and your progress on it. This is not a move.")
_NEXT_TOOL = ListedTool(
    NEXT, "End the episode in play for good, if there is one, and begin and show the next."
)


class Service(Protocol):
    instructions: str

    async def tools(self) -> list[ListedTool]: ...

    async def call(self, name: str, arguments: object) -> Observation: ...


class EpisodeService:
    """One episode. Its clock stands until the first call, since the puzzle is not known before.

    Attributes:
        calls: How many have come, moves or not.
        called: Set by each call.
        done: Set once a call has met the episode's end.
    """

    instructions = EPISODE_PROMPT

    def __init__(self, seat: Seat, *, is_metered: bool = False) -> None:
        if taken := {SHOW, NEXT} & {tool.name for tool in seat.tools}:
            raise UsageError(f"{seat.game.name} cannot be served: MCP needs the tool name {min(taken)}.")
        self.seat = seat
        self.calls = 0
        self.has_moves = False
        self.called, self.done = asyncio.Event(), asyncio.Event()
        self._has_cost_in_log = is_metered
        self._pause = contextlib.ExitStack()
        self._pause.enter_context(seat.paused())

    def log_unknown_cost(self) -> None:
        """What a client spends is not seen, unless it is metered. That must not read as nothing."""
        if not self._has_cost_in_log:
            self._has_cost_in_log = True
            self.seat.spend(Usage(cost_usd=None))

    async def tools(self) -> list[ListedTool]:
        return [_SHOW_TOOL, *_listed(self.seat.tools)]

    async def call(self, name: str, arguments: object) -> Observation:
        seat = self.seat
        self._pause.close()
        self.calls += 1
        self.called.set()
        if name == SHOW:
            hint = _HOW_TO_REPLY if seat.game.style.replies == "text" else ""
            return followed_by(await overview(seat), hint, status(seat))
        self.log_unknown_cost()
        self.has_moves = True
        try:
            return await call_tool(seat, *as_meant(seat.tools, name, arguments))
        except Exception:
            if seat.ending != "error":
                raise
            # A game's bug has ended the episode. Its traceback is in the log, and is not for the player.
            return Observation(f"The game has failed. {status(seat)}", is_error=True)
        finally:
            if seat.over:
                self.done.set()


class SuiteService:
    """A run's episodes in turn. The run hands each to `play`, and the client takes it when it is ready.

    Some clients read a server's tools only once, so the list holds those of every puzzle from the start.
    """

    instructions = SUITE_PROMPT

    def __init__(self) -> None:
        self._waiting: asyncio.Queue[EpisodeService | None] = asyncio.Queue()
        self._latest: EpisodeService | None = None
        self._current: EpisodeService | None = None
        self._game_tools: Future[list[ListedTool]] = Future()  # It may be awaited on another thread.
        self._lock = asyncio.Lock()
        self._is_complete = self.has_left = False

    def learn_tools(self, run: Run) -> None:
        """A session decides which tools it offers, so each of the run's is started once. None is played."""
        tools: dict[str, Tool] = {}
        for puzzle, repeat in itertools.product(run.puzzles, range(run.manifest.repeats)):
            with contextlib.suppress(Exception):  # A game's bug is recorded when that episode's turn comes.
                seed = EpisodeSpec(run.game, puzzle, repeat, run.manifest.seed).game_seed
                session = run.game.start(puzzle, seed)
                tools |= {
                    name: tool for name, tool in tools_of(type(session)).items() if session.offers(name)
                }
            if tools and run.game.style.replies == "text":
                break
        if tools:
            self._list(tools.values())

    async def play(self, seat: Seat) -> None:
        self._latest = service = EpisodeService(seat)
        if seat.run_folder and not self._game_tools.done():
            await asyncio.to_thread(self.learn_tools, Run(seat.run_folder, seat.game))
        self._list(seat.tools)
        if not self.has_left:
            self._waiting.put_nowait(service)
            await service.done.wait()
        if self.has_left and not service.has_moves and not seat.over:
            raise PlayerLeft

    def complete(self) -> None:
        """The run has no more episodes."""
        self._list(())
        self._waiting.put_nowait(None)

    def leave(self) -> None:
        """The client has gone."""
        self.has_left = True
        if self._latest:
            self._latest.done.set()

    async def tools(self) -> list[ListedTool]:
        return [_NEXT_TOOL, _SHOW_TOOL, *await asyncio.shield(asyncio.wrap_future(self._game_tools))]

    async def call(self, name: str, arguments: object) -> Observation:
        async with self._lock:
            if not self._is_complete and (name == NEXT or self._current is None):
                await self._advance()
            if self._current is None:
                return Observation(_NONE_LEFT, data={"complete": True}, is_error=name != NEXT)
            observation = await self._current.call(SHOW if name == NEXT else name, arguments)
            if self._is_for_other_puzzles(name, self._current.seat):
                observation = followed_by(observation, f"{name} is for other puzzles of this suite.")
            return followed_by(observation, f"Call {NEXT} to go on." if self._current.seat.over else "")

    def _list(self, tools: Iterable[Tool]) -> None:
        """The first list stays."""
        if not self._game_tools.done():
            self._game_tools.set_result(_listed(tools))

    def _is_for_other_puzzles(self, name: str, seat: Seat) -> bool:
        is_listed = any(tool.name == name for tool in self._game_tools.result())
        return is_listed and all(tool.name != name for tool in seat.tools)

    async def _advance(self) -> None:
        if self._current:
            try:
                await self._current.seat.end()
            finally:
                self._current.done.set()
        self._current = await self._waiting.get()
        self._is_complete = self._current is None


def _listed(tools: Iterable[Tool]) -> list[ListedTool]:
    return [ListedTool(tool.name, tool.description, tool.parameters) for tool in tools]
