"""The loop between an episode and another harness's model, which obeys the game's style of play."""

import asyncio
import contextlib
from typing import Protocol

import attrs

from wbench import EpisodeOver, Observation, ProviderFault, Seat, Turn, Usage
from wbench.kit import split_reasoning
from wbench_adapters.bridging.wording import followed_by, status
from wbench_adapters.llm.prompts import CUT_OFF, MAX_REMINDERS, REMINDER

RETRY_SECONDS = (1.0, 4.0, 16.0)


class FailedRequest(ProviderFault):
    """The provider failed in a way that another try may get past. `usage` is what it may have billed."""

    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage


class ContextFull(Exception):
    """The conversation no longer fits the model. It ends the episode, which keeps what it saved."""


class Chat(Protocol):
    """A harness's messages and model."""

    def tell(self, observation: Observation) -> None:
        """Add a user's message."""

    def forget(self) -> None:
        """Leave out of later requests every message so far but the instructions."""

    async def ask(self) -> Turn:
        """Add the model's reply, or raise `ContextFull` or a `ProviderFault`."""

    async def make_calls(self) -> bool:
        """Answer the last reply's tool calls by way of `call_tool`, and say whether it had any."""


async def converse(seat: Seat, chat: Chat) -> None:
    """Play until the episode is over. A `ProviderFault` leaves it without a score to report."""
    style = seat.game.style
    silent_turns, has_replied = 0, False
    chat.tell(followed_by(seat.briefing, status(seat)))
    with contextlib.suppress(EpisodeOver):
        while not seat.over:
            turn = await _ask_in_time(seat, chat, has_replied)
            has_replied = True
            if style.replies == "text":
                await seat.reply(turn.text)
            elif await chat.make_calls():
                silent_turns = 0
            else:
                silent_turns += 1
                if silent_turns > MAX_REMINDERS:
                    await seat.end("idle")
            if seat.over:
                return
            if style.history == "fresh":
                chat.forget()
            if style.history == "fresh" or style.replies == "text":
                chat.tell(followed_by(seat.observation, status(seat)))
            if silent_turns:
                chat.tell(followed_by(Observation(CUT_OFF if turn.truncated else ""), REMINDER, status(seat)))


async def call_tool(seat: Seat, name: str, arguments: object) -> Observation:
    """Every call gets an answer, even one that comes too late."""
    try:
        return followed_by(await seat.call(name, arguments), status(seat))
    except EpisodeOver:
        return Observation(status(seat), is_error=True)


async def _ask_in_time(seat: Seat, chat: Chat, has_replied: bool) -> Turn:
    """The episode's clock may stop meanwhile, so the time left is read again after each wait."""
    asking = asyncio.create_task(seat.turn(lambda: _ask_with_retries(seat, chat)))
    try:
        while True:
            await asyncio.wait([asking], timeout=None if seat.limits.turn_seconds else seat.seconds_left)
            if asking.done():
                return asking.result()
            if seat.seconds_left == 0:
                ending = "time_limit"
                break
    except ContextFull:
        ending = "context_limit"
    finally:
        if asking.cancel():
            await asyncio.wait([asking])
            seat.spend(Usage(cost_usd=None))  # The provider may bill what it began.
    if ending == "time_limit" and not has_replied:
        raise ProviderFault("The time ran out before any reply came.")
    await seat.end(ending)
    raise EpisodeOver


async def _ask_with_retries(seat: Seat, chat: Chat) -> Turn:
    waits = list(RETRY_SECONDS)
    while True:
        try:
            async with seat.request():
                turn = await chat.ask()
            reasoning, answer = split_reasoning(turn.text)
            return attrs.evolve(turn, text=answer, reasoning=turn.reasoning or reasoning)
        except FailedRequest as failure:
            if failure.usage:
                seat.spend(failure.usage)
            if not waits:
                raise
        with seat.paused():
            await asyncio.sleep(waits.pop(0))
