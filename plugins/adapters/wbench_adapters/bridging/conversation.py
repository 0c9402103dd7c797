"""Another harness's model in the place of wbench's own client."""

import abc
import asyncio

import attrs

from wbench import EpisodeOver, Observation, ProviderFault, Seat, Turn, Usage
from wbench.kit import split_reasoning
from wbench_adapters.bridging.wording import followed_by, status
from wbench_adapters.llm import loop

RETRY_SECONDS = (1.0, 4.0, 16.0)


class FailedRequest(ProviderFault):
    """The provider failed in a way that another try may get past. `usage` is what it may have billed."""

    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage


class ContextFull(Exception):
    """The conversation no longer fits the model. It ends the episode, which keeps what it saved."""


class HarnessChat(loop.Chat):
    """A harness's messages and model. Its `make_calls` goes by way of `call_tool`."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    @abc.abstractmethod
    def add_user_message(self, observation: Observation) -> None: ...

    @abc.abstractmethod
    async def ask(self) -> Turn:
        """Add the model's reply, or raise `ContextFull` or a `ProviderFault`."""

    def tell(self, observation: Observation) -> None:
        self.add_user_message(followed_by(observation, status(self.seat)))

    async def take_turn(self) -> Turn:
        try:
            return await self.seat.turn(self._ask_with_retries)
        except ContextFull:
            await self.seat.end("context_limit")
            raise EpisodeOver from None

    async def _ask_with_retries(self) -> Turn:
        seat, waits = self.seat, list(RETRY_SECONDS)
        while True:
            try:
                async with seat.request(streams=False):
                    turn = await self.ask()
                reasoning, answer = split_reasoning(turn.text)
                return attrs.evolve(turn, text=answer, reasoning=turn.reasoning or reasoning)
            except asyncio.CancelledError:
                seat.spend(Usage(cost_usd=None))  # The provider may bill what it began.
                raise
            except FailedRequest as failure:
                if failure.usage:
                    seat.spend(failure.usage)
                if not waits:
                    raise
            await seat.wait(waits.pop(0))


async def converse(seat: Seat, chat: HarnessChat) -> None:
    """Play until the episode is over. A `ProviderFault` leaves it without a score to report."""
    await seat.supervise(lambda _: loop.play(seat, chat))


async def call_tool(seat: Seat, name: str, arguments: object) -> Observation:
    """Every call gets an answer, even one that comes too late."""
    try:
        return followed_by(await seat.call(name, arguments), status(seat))
    except EpisodeOver:
        return Observation(status(seat), is_error=True)
