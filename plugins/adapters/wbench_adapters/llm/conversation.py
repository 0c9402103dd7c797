"""What a model is shown, and how it is shortened."""

import dataclasses
import itertools
from collections.abc import Sequence

import attrs
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

import wbench
from wbench_adapters.models.messages import content_of, guess_tokens
from wbench_adapters.models.pricing import CHARACTERS_PER_TOKEN, TOKENS_PER_PICTURE
from wbench_adapters.models.stand_ins import BLANK


@attrs.frozen
class Answer:
    """An observation for the model: the result of its `call`, or else a user's message."""

    observation: wbench.Observation
    call: ToolCallPart | None = None


class Conversation:
    """The system prompt, the briefing, and turns. A turn is a model's reply with the answers to it."""

    def __init__(self, system: str, opening: Sequence[Answer]) -> None:
        self._system, self._opening = system, opening
        self._sent: list[ModelMessage] = []
        self._unsent = opening
        self._turn_tokens: list[int] = []
        self._tokens = len(system) // CHARACTERS_PER_TOKEN + _estimate(opening)

    @property
    def turns(self) -> int:
        return len(self._turn_tokens)

    def tokens(self, dropped: int) -> int:
        """The size without the oldest turns: the provider's last count, and an estimate of the rest."""
        return self._tokens - sum(self._turn_tokens[:dropped])

    def halve(self, dropped: int) -> int:
        """How many of the oldest turns must go so that those still kept shrink to half their size."""
        sizes = list(itertools.accumulate(self._turn_tokens[dropped:]))
        count = next(count for count, size in enumerate(sizes, 1) if size >= sizes[-1] / 2)
        return dropped + min(count, max(len(sizes) - 1, 1))  # The newest turn goes last, on its own.

    def messages(self, dropped: int, footer: str) -> list[ModelMessage]:
        """The next request. The footer joins the last answer, since a user's message after a tool's result
        makes some providers discard the model's reasoning."""
        if dropped == self.turns:
            return [self._first_message(footer)]
        first = self._first_message("") if dropped else self._sent[0]
        return [first, *self._sent[1 + 2 * dropped :], ModelRequest(_parts(self._unsent, footer))]

    def add_turn(
        self, dropped: int, footer: str, reply: ModelResponse, usage: wbench.Usage, answers: Sequence[Answer]
    ) -> None:
        """Add the reply to `messages(dropped, footer)`, and the answers to it."""
        self._sent = [*self.messages(dropped, footer), _never_blank(reply)]
        self._unsent = answers
        reply_tokens = usage.output_tokens or guess_tokens([reply])
        turn_tokens = reply_tokens + _estimate(answers)
        self._tokens = (usage.input_tokens or self.tokens(dropped)) + turn_tokens
        del self._turn_tokens[:dropped]
        self._turn_tokens.append(turn_tokens)

    def _first_message(self, footer: str) -> ModelRequest:
        system = [SystemPromptPart(self._system)] if self._system else []
        return ModelRequest([*system, *_parts(self._opening, footer)])


def _never_blank(reply: ModelResponse) -> ModelResponse:
    """Servers reject a blank reply in the history, or two user's messages in a row."""
    if reply.tool_calls or (reply.text or "").strip():
        return reply
    reasoning = [part for part in reply.parts if isinstance(part, ThinkingPart)]
    return dataclasses.replace(reply, parts=[*reasoning, TextPart(BLANK)])


def _parts(answers: Sequence[Answer], footer: str) -> list[ModelRequestPart]:
    parts: list[ModelRequestPart] = []
    for position, answer in enumerate(answers, 1):
        observation, call = answer.observation, answer.call
        text = observation.text
        if footer and position == len(answers):
            text = f"{text}\n\n{footer}"
        content = content_of(text, observation.images)
        if call is None:
            parts.append(UserPromptPart(content))
        else:
            parts.append(ToolReturnPart(call.tool_name, content, call.tool_call_id))
    return parts


def _estimate(answers: Sequence[Answer]) -> int:
    return sum(
        len(observation.text) // CHARACTERS_PER_TOKEN + len(observation.images) * TOKENS_PER_PICTURE
        for observation in (answer.observation for answer in answers)
    )
