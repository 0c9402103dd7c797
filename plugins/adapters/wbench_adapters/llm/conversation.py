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
from wbench_adapters.models.dialects import BLANK
from wbench_adapters.models.messages import content_of, guess_tokens, without_thinking
from wbench_adapters.models.pricing import CHARACTERS_PER_TOKEN, TOKENS_PER_PICTURE
from wbench_adapters.models.replies import Reply

# Below this no server cuts a prompt, and counts may be a stand-in.
_SMALLEST_WINDOW = 1024
# No tokenizer makes a text this much shorter than our estimate of it.
_MOST_COMPRESSION = 20


@attrs.frozen
class Answer:
    """An observation for the model: the result of its `call`, or else a user's message."""

    observation: wbench.Observation
    call: ToolCallPart | None = None


class Conversation:
    """The system prompt, the briefing, and turns. A turn is a model's reply with the answers to it.

    Attributes:
        window: The count of tokens at which the server was seen to cut the prompt.
    """

    def __init__(self, system: str, binds_thinking: bool) -> None:
        self._system, self._binds_thinking = system, binds_thinking
        self._sent: list[ModelMessage] = []
        self._opening: list[Answer] = []
        self._unsent = self._opening
        self._turn_tokens: list[int] = []
        self._tokens = len(system) // CHARACTERS_PER_TOKEN
        self._last_count = 0
        self._has_count_grown = self._has_sent_thoughts = False
        self.window: int | None = None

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
        kept = self._sent[1 + 2 * dropped :]
        if dropped and self._binds_thinking:
            kept = list(map(without_thinking, kept))
        return [first, *kept, ModelRequest(_parts(self._unsent, footer))]

    def least_tokens(self) -> int:
        """The least that a server can count for `messages(0, ...)` if it reads them all, or 0 if unknown."""
        # Chat templates leave out the reasoning that came before the last message of the user.
        may_shrink = self._has_sent_thoughts and self._ends_with_user
        if may_shrink or not self._has_count_grown or self._last_count <= _SMALLEST_WINDOW:
            return 0
        new_text = sum(len(answer.observation.text) for answer in self._unsent)
        return self._last_count + 1 + new_text // (CHARACTERS_PER_TOKEN * _MOST_COMPRESSION)

    def add_reply(self, dropped: int, footer: str, reply: Reply) -> None:
        """Add the reply to `messages(dropped, footer)`."""
        count = reply.prompt_tokens
        had_thought = any(isinstance(part, ThinkingPart) for last in self._sent[-1:] for part in last.parts)
        self._has_sent_thoughts = (self._has_sent_thoughts or had_thought) and not self._ends_with_user
        self._has_count_grown |= 0 < self._last_count < count
        self._last_count = count
        self._sent = [*self.messages(dropped, footer), _never_blank(reply.message)]
        self._unsent = []
        reply_tokens = reply.usage.output_tokens or guess_tokens([reply.message])
        self._tokens = (count or self.tokens(dropped)) + reply_tokens
        del self._turn_tokens[:dropped]
        self._turn_tokens.append(reply_tokens)

    def add_answer(self, answer: Answer) -> None:
        """Add to the opening, or to the answers to the last reply."""
        self._unsent.append(answer)
        observation = answer.observation
        tokens = len(observation.text) // CHARACTERS_PER_TOKEN + len(observation.images) * TOKENS_PER_PICTURE
        self._tokens += tokens
        if self._turn_tokens:
            self._turn_tokens[-1] += tokens

    @property
    def _ends_with_user(self) -> bool:
        """A tool's pictures go in a user's message too."""
        return any(answer.call is None or answer.observation.images for answer in self._unsent)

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
