"""The contract of an agent."""

import abc
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import ClassVar

import attrs

from wbench._contract.game import Game
from wbench._contract.options import Configurable
from wbench._episode.seat import Seat

Play = Callable[[Seat], Awaitable[None]]


@attrs.frozen
class Agent(Configurable, abc.ABC):
    """Anything that plays through tools. A subclass is `@attrs.frozen`, and its fields are its options.

    Options are written to the run's folder, so keys come from the environment.

    Attributes:
        games: The games that it plays. Empty means all.
        repeatable: Whether it makes the same calls when given the same results; see `Seat`. If not, a
            resumed episode gives it no logged results, and it meets the game as it was left.
        max_jobs: The most episodes that it can play at once.
        files_per_job: The files and sockets that it holds open for an episode.
    """

    games: ClassVar[tuple[str, ...]] = ()
    repeatable: ClassVar[bool] = True
    max_jobs: ClassVar[int | None] = None
    files_per_job: ClassVar[int] = 1

    @abc.abstractmethod
    async def play(self, seat: Seat) -> None:
        """Play one episode. It is cancelled when the time is up.

        `ProviderFault` ends the episode so that it can be resumed, and `UsageError` stops the whole run.
        """

    @property
    def label(self) -> str:
        """Its name in results, such as the model's."""
        return self.name

    @property
    def marks(self) -> tuple[str, ...]:
        """Words shown beside its results, such as `baseline`, `ceiling` or `privileged`."""
        return ()

    @property
    def why_unranked(self) -> tuple[str, ...]:
        """Short reasons, such as `unsandboxed`, for which its runs are listed but not ranked."""
        return ()

    @property
    def knows_its_cost(self) -> bool:
        """Whether its turns come with a price. If not, a cost limit is refused before anything is spent."""
        return True

    def price_tokens(self, input_tokens: int, output_tokens: int) -> float | None:
        """What its model charges for these tokens in US dollars, if that is known. A dry run asks."""
        return None

    def check(self, game: Game) -> None:
        """Raise `UsageError` if it cannot play, before a run's folder is made or anything is paid for."""

    def preview(self, seat: Seat) -> tuple[str, list[str]]:
        """The first prompt and the names of the tools, for a dry run. Spends nothing."""
        return f"{seat.instructions}\n\n{seat.briefing.text}".strip(), [tool.name for tool in seat.tools]

    @contextlib.asynccontextmanager
    async def open(self, game: Game) -> AsyncIterator[Play]:
        """Hold what all episodes of a run share, such as a connection, and give the function that plays."""
        yield self.play
