"""Places to run episodes, and the local one."""

import abc
import asyncio
import contextlib
import functools
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import ClassVar

import attrs

from wbench._contract.errors import ProviderFault, UsageError
from wbench._contract.game import Game
from wbench._contract.options import Configurable
from wbench._episode.agent import Agent, Play
from wbench._episode.episode import Episode, end_data
from wbench._episode.events import Event, Sink
from wbench._episode.judge import Outcome, judge
from wbench._episode.ledger import Ledger
from wbench._episode.seat import Seat
from wbench._episode.spec import EpisodeSpec
from wbench._episode.supervisor import WIND_DOWN, outlast_wind_down
from wbench._episode.workers import off_loop
from wbench.kit import Workers

RunEpisode = Callable[[EpisodeSpec, Sequence[Event], Sink], Awaitable[Outcome]]


@attrs.frozen
class Executor(Configurable, abc.ABC):
    """A place to run episodes. A subclass is `@attrs.frozen`, and its fields are its options.

    Attributes:
        WIND_DOWN: The message of a cancellation that asks for no new request, but wants those in flight to be
            waited for and logged, since they are paid for. A second cancellation stops at once.
    """

    WIND_DOWN: ClassVar[str] = WIND_DOWN

    @abc.abstractmethod
    def open(self, game: Game, agent: Agent) -> contextlib.AbstractAsyncContextManager[RunEpisode]:
        """Get ready for a run, and give the function that plays and judges one episode.

        That function takes the episode's log so far, and calls the sink on the event loop with each new
        event, in order. If it is cancelled, the episode stays open and can be resumed.
        """

    def open_workers(self, jobs: int | None) -> contextlib.AbstractContextManager[Workers]:
        """Processes for `improve` and `generate`, `jobs` at once. They share no disk with the caller."""
        raise UsageError(f"The executor {self.name} only plays episodes: it does not define open_workers.")


@attrs.frozen
class LocalExecutor(Executor):
    """This process: agents on its event loop, and tools on one thread per CPU."""

    name = "local"

    @contextlib.asynccontextmanager
    async def open(self, game: Game, agent: Agent) -> AsyncIterator[RunEpisode]:
        async with agent.open(game) as play:  # First, so that a missing key does not wait for the compiler.
            await off_loop(game.warm_up)
            yield functools.partial(_run_episode, play, agent.repeatable)

    def open_workers(self, jobs: int | None) -> contextlib.AbstractContextManager[Workers]:
        return Workers(jobs)


async def _run_episode(
    play: Play, is_repeatable: bool, spec: EpisodeSpec, events: Sequence[Event], sink: Sink
) -> Outcome:
    pending: deque[Event] = deque()  # Tools log on their threads, and the sink belongs to the event loop.

    def flush() -> None:
        while pending:
            sink(pending.popleft())

    def start() -> Episode:
        episode = Episode(spec, pending.append, events=events)
        episode.clock.hold()  # The supervisor releases it.
        return episode

    try:
        episode = await off_loop(start)
    except UsageError:
        raise
    except Exception as bug:
        end = Event("end", events[-1].seconds if events else 0.0, end_data("error", bug))
        sink(end)
        return await outlast_wind_down(off_loop(lambda: judge(spec, Ledger([*events, end]))))
    flush()
    seat = Seat(episode, flush, events if is_repeatable else ())
    try:
        if not episode.over:
            await seat.supervise(play)
    except UsageError:
        raise
    except Exception as error:
        if episode.over and episode.ending != "error":
            episode.log_note("error", end_data("error", error)["traceback"])
        ending = "fault" if isinstance(error, ProviderFault) else "error"
        await outlast_wind_down(asyncio.ensure_future(seat.end(ending, error)))
    return await outlast_wind_down(off_loop(episode.judge))
