"""One try at a provider: its time on the episode's clock, its reply or failure, and its bill."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

import wbench
from wbench_adapters.models import finish_reasons
from wbench_adapters.models.endpoint import Api
from wbench_adapters.models.messages import guess_tokens
from wbench_adapters.models.pricing import CHARACTERS_PER_TOKEN, Meter
from wbench_adapters.models.transport import Exchange, current_exchange

_FAILURES = (errors.ModelAPIError, errors.UnexpectedModelBehavior, httpx2.HTTPError, TimeoutError)


class Attempt:
    """Messages that are sent once.

    Attributes:
        message: As much of the reply as could be read.
    """

    def __init__(
        self, messages: list[ModelMessage], tools: ModelRequestParameters, patch: Mapping[str, Any]
    ) -> None:
        self.messages, self._tools = messages, tools
        self.exchange = Exchange(patch)
        self.message = ModelResponse([])

    @contextlib.contextmanager
    def charging_only_the_model(self, seat: wbench.Seat, heard: Callable[[], None]) -> Iterator[None]:
        """Run the clock only from the request's last byte to the reply's last byte."""
        exchange = self.exchange
        with contextlib.ExitStack() as pause:
            pause.enter_context(seat.paused())
            exchange.on_sent, exchange.on_piece = pause.close, heard
            exchange.on_end = lambda: pause.enter_context(seat.paused())
            token = current_exchange.set(exchange)
            try:
                yield
            finally:
                current_exchange.reset(token)
                exchange.on_sent = exchange.on_piece = exchange.on_end = lambda: None
                exchange.abandon()

    async def send(self, model: Model, settings: ModelSettings, seconds: float) -> None:
        """Raises unless the model ended, was cut at its length or refused."""
        async with (
            asyncio.timeout(seconds),
            model_request_stream(
                model,
                self.messages,
                model_settings=settings,
                model_request_parameters=self._tools,
                instrument=False,
            ) as stream,
        ):
            try:
                async for _ in stream:
                    pass
            finally:
                self.message = stream.get()
        if self.message.finish_reason != "content_filter" or self._reason:
            self.message.finish_reason = finish_reasons.meaning_of(self._reason)
        if self.message.finish_reason is None:
            raise errors.UnexpectedModelBehavior(finish_reasons.describe_failure(self._reason))

    def is_providers_failure(self, error: Exception) -> bool:
        """The libraries raise errors of any kind for a reply of the wrong shape."""
        return isinstance(error, _FAILURES) or self.exchange.status is not None

    def bill(self, meter: Meter, api: Api) -> tuple[wbench.Usage, wbench.Usage | None]:
        """The usage, and an estimate if the provider did not count it all."""
        counts = self.message.usage
        # These two give running counts, which are whole only at the reply's end.
        is_final = api not in ("anthropic", "google") or self.message.finish_reason is not None
        has_output = counts.output_tokens > 0 or not self.message.parts
        if min(counts.input_tokens, counts.cache_read_tokens, counts.output_tokens) < 0:
            known = wbench.Usage()
        else:
            known = meter.usage(counts)
        if known.input_tokens and has_output and is_final:
            return known, None
        streamed = self.exchange.stream.size // CHARACTERS_PER_TOKEN if self.exchange.stream else 0
        output_tokens = guess_tokens([self.message]) if self.message.parts else streamed
        estimate = meter.estimate(
            known.input_tokens or guess_tokens(self.messages, self._tools.function_tools),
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
    def _reason(self) -> object:
        return (self.message.provider_details or {}).get("finish_reason")
