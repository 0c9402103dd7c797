"""One try at a provider: its time on the episode's clock, its reply or failure, and its bill."""

import asyncio
from collections.abc import Mapping
from typing import Any

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

import wbench
from wbench_adapters.models import dialects
from wbench_adapters.models.arrivals import Arrivals
from wbench_adapters.models.endpoint import Api
from wbench_adapters.models.messages import guess_tokens
from wbench_adapters.models.pricing import CHARACTERS_PER_TOKEN, Meter
from wbench_adapters.models.streams import describe_ending
from wbench_adapters.models.transport import Exchange, current_exchange

_FAILURES = (errors.ModelAPIError, errors.UnexpectedModelBehavior, httpx2.HTTPError, TimeoutError)


class Attempt:
    """Messages that are sent once.

    Args:
        least_input_tokens: A server that counts fewer has cut the prompt.

    Attributes:
        message: As much of the reply as could be read.
    """

    def __init__(
        self,
        api: Api,
        messages: list[ModelMessage],
        tools: ModelRequestParameters,
        patch: Mapping[str, Any],
        least_input_tokens: int = 0,
    ) -> None:
        self._api, self.messages, self.tools = api, messages, tools
        self._least_input_tokens = least_input_tokens
        self.exchange = Exchange(patch)
        self.message = ModelResponse([])

    async def send(self, model: Model, settings: ModelSettings, seconds: float | None) -> None:
        """Raises unless the model ended, was cut at its length or refused."""
        token = current_exchange.set(self.exchange)
        try:
            async with self.exchange.cleanup, asyncio.timeout(seconds):
                await (self._chat if self._api == "chat" else self._stream)(model, settings)
        finally:
            current_exchange.reset(token)
        if self.message.finish_reason != "content_filter" or self.reason:
            self.message.finish_reason = dialects.meaning_of(self.reason)
        if self.message.finish_reason is None or self.exchange.chat.error:
            raise errors.UnexpectedModelBehavior(describe_ending(self.reason))

    async def _chat(self, model: Model, settings: ModelSettings) -> None:
        """The transport reads the stream, so the library maps one whole completion."""
        chat = self.exchange.chat
        try:
            self.message = await model_request(
                model,
                self.messages,
                model_settings=settings,
                model_request_parameters=self.tools,
                instrument=False,
            )
        finally:
            counts, tokens = self.message.usage, dialects.chat_tokens(chat.head)
            counts.input_tokens, counts.cache_read_tokens = tokens.input_tokens, tokens.cached_tokens
            counts.output_tokens, counts.output_reasoning_tokens = (
                tokens.output_tokens,
                tokens.reasoning_tokens,
            )
        if chat.text and self.message.finish_reason != "content_filter":
            parts = list(self.message.parts)
            parts.insert(len(parts) - len(self.message.tool_calls), TextPart(chat.text))
            self.message.parts = parts

    async def _stream(self, model: Model, settings: ModelSettings) -> None:
        async with model_request_stream(
            model,
            self.messages,
            model_settings=settings,
            model_request_parameters=self.tools,
            instrument=False,
        ) as stream:
            try:
                async for _ in stream:
                    pass
            finally:
                self.message = stream.get()

    def put_on_the_clock(self, request: wbench.Request, may_be_queued: bool) -> Arrivals:
        self.exchange.arrivals, self.exchange.may_be_queued = Arrivals(request), may_be_queued
        return self.exchange.arrivals

    def is_providers_failure(self, error: Exception) -> bool:
        """The libraries raise errors of any kind for a reply of the wrong shape."""
        return isinstance(error, _FAILURES) or self.exchange.status is not None

    def bill(self, meter: Meter) -> tuple[wbench.Usage, wbench.Usage | None]:
        """The usage, and an estimate if the provider did not count it all."""
        counts, details = self.message.usage, self.message.provider_details
        # These may give running counts, which are whole only at the reply's end.
        is_final = self._api not in ("anthropic", "google", "chat") or self.message.finish_reason is not None
        has_output = counts.output_tokens > 0 or not self.message.parts
        if min(counts.input_tokens, counts.cache_read_tokens, counts.output_tokens) < 0:
            known = wbench.Usage()
        else:
            known = meter.usage(counts, details)
        if known.input_tokens and has_output and is_final:
            return known, None
        unread = self.exchange.deltas.characters_held + (0 if self.message.parts else self.exchange.chat.size)
        output_tokens = guess_tokens([self.message]) + unread // CHARACTERS_PER_TOKEN
        estimate = meter.estimate(
            known.input_tokens or guess_tokens(self.messages, self.tools.function_tools),
            max(known.output_tokens, output_tokens),
        )
        return known + wbench.Usage(cost_usd=None), estimate

    @property
    def was_billed(self) -> bool:
        """Whether the model began to work, as far as a failed request shows."""
        return self.exchange.is_heard or self.was_counted

    @property
    def was_counted(self) -> bool:
        return self.message.usage.input_tokens > 0

    @property
    def is_counted_short(self) -> bool:
        return 0 < self.message.usage.input_tokens < self._least_input_tokens

    @property
    def is_void(self) -> bool:
        """Whether a chat server answered without a token. Some do so when the prompt fills their window."""
        message = self.message
        is_empty = not (message.parts or message.usage.output_tokens)
        is_explained = message.finish_reason == "content_filter" or self.has_unreadable_call
        return self._api == "chat" and is_empty and not is_explained

    @property
    def has_unreadable_call(self) -> bool:
        return str(self.reason).lower() in dialects.BAD_CALLS

    @property
    def reason(self) -> object:
        """The provider's own word for why the reply ended."""
        if self._api == "chat":
            return None if self.message.finish_reason == "content_filter" else self.exchange.chat.reason
        return (self.message.provider_details or {}).get("finish_reason")
