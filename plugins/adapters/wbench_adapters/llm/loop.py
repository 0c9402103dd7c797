"""The loop between an episode and a model, for the agent `llm` and for other harnesses alike."""

from typing import Protocol

import attrs

from wbench import Observation, Seat, Turn
from wbench_adapters.llm import prompts


class Chat(Protocol):
    """A model and its messages. Each of its messages to the model ends with the clock."""

    def tell(self, observation: Observation) -> None:
        """Add a user's message."""

    def forget(self) -> None:
        """Leave out of later requests every message so far but the instructions."""

    async def take_turn(self) -> Turn:
        """Add the model's reply, by way of `Seat.turn`."""

    async def make_calls(self) -> Observation | None:
        """Answer the last reply's calls, if it had any, and give the last answer."""


async def play(seat: Seat, chat: Chat) -> None:
    """Play in the game's style until the episode is over."""
    style, reminders = seat.game.style, 0
    is_fresh = style.history == "fresh"
    chat.tell(seat.briefing)
    while not seat.over:
        turn, news = await chat.take_turn(), None
        if style.replies == "text":
            news = await seat.reply(turn.text)
        elif answer := await chat.make_calls():
            reminders = 0
            news = answer if is_fresh else None
        elif reminders == prompts.MAX_REMINDERS:
            await seat.end("idle")
        else:
            reminders += 1
            text = prompts.paragraphs(prompts.CUT_OFF if turn.truncated else "", prompts.REMINDER)
            seat.note("reminder", text)
            shown = seat.observation if is_fresh else Observation("")
            news = attrs.evolve(shown, text=prompts.paragraphs(shown.text, text))
        if news and not seat.over:
            if is_fresh:
                chat.forget()
            chat.tell(news)
