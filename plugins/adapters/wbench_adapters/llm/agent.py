"""The agent and its options."""

import contextlib
import functools
import re
from collections.abc import AsyncIterator
from typing import Literal

import attrs
from attrs.validators import ge, gt, le

import wbench
from wbench import option
from wbench_adapters.models.endpoint import Endpoint, check_url, find_endpoint

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


@attrs.frozen(kw_only=True)
class LlmAgent(wbench.Agent):
    """A language model of Anthropic, OpenAI or Google, or on any OpenAI-compatible server."""

    name = "llm"
    packages = ("pydantic-ai-slim", "genai-prices", "pydantic-monty", "anthropic", "openai", "google-genai")

    model: str = option("", "PROVIDER:NAME, or with base_url the name on an OpenAI-compatible server.")
    base_url: str | None = option(None, "The server's address, if it is not the provider's own.")
    key_variable: str | None = option(None, "The environment variable with the key, if not the usual one.")
    reasoning_effort: Effort | None = option(None, "How hard the model thinks.")
    temperature: float | None = option(None, "The sampling temperature.", ge(0))
    max_output_tokens: int | None = option(None, "The most tokens in one reply, reasoning included.", gt(0))
    notes: str = option("", "Advice to add to the system prompt, such as 'Run drafts early.'")
    script: bool = option(True, "Offer the scripting tool in games that are played by tools.")
    script_seconds: float = option(10.0, "The time that a script may compute for.", gt(0), le(3600))
    cache: Literal["on", "1h", "off"] = option("on", "Ask the provider to cache prompts; 1h for an hour.")
    context_window: int | None = option(None, "The model's context window in tokens.", gt(0))
    input_price: float | None = option(None, "US dollars for a million input tokens.", ge(0))
    cached_price: float | None = option(None, "The same for cached tokens; input_price if unset.", ge(0))
    output_price: float | None = option(None, "US dollars for a million output tokens.", ge(0))
    requests_per_minute: float | None = option(None, "The most requests a minute to this provider.", gt(0))
    request_seconds: float = option(3600.0, "Give up on a request after this long.", gt(0), le(86_400))
    retries: int = option(8, "How often a failed request is sent again.", ge(0), le(1000))

    def __attrs_post_init__(self) -> None:
        if self.base_url is not None:
            check_url(self.base_url, "The base URL")
        if self.key_variable is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", self.key_variable):
            raise wbench.UsageError("key_variable takes a variable's name, in capitals, and never the key.")
        prices = (self.input_price, self.output_price)
        if None in prices and any(price is not None for price in (*prices, self.cached_price)):
            raise wbench.UsageError("A price needs both input_price and output_price.")
        if self.context_window and (self.max_output_tokens or 0) >= self.context_window:
            raise wbench.UsageError("max_output_tokens must be less than context_window.")

    @property
    def endpoint(self) -> Endpoint:
        return find_endpoint(self.model, self.base_url, self.key_variable)

    @property
    def label(self) -> str:
        return f"{self.model} ({self.reasoning_effort})" if self.reasoning_effort else self.model

    @property
    def marks(self) -> tuple[str, ...]:
        return ("notes",) if self.notes else ()

    def check(self, game: wbench.Game) -> None:
        """The key is not needed yet: a dry run has none, and on a cluster only the workers do."""
        endpoint = self.endpoint
        wbench.require_extra("llm", "pydantic_ai")
        from wbench_adapters.models.settings_check import rehearse

        rehearse(self, endpoint)

    def preview(self, seat: wbench.Seat) -> tuple[str, list[str]]:
        from wbench_adapters.llm import prompts
        from wbench_adapters.llm.player import offered_tools
        from wbench_adapters.llm.script import Sandbox

        system = prompts.system_prompt(seat, self.notes)
        tools = offered_tools(seat, Sandbox(self.script_seconds) if self.script else None)
        prompt = prompts.paragraphs(system, seat.briefing.text, prompts.clock_line(seat))
        return prompt, [tool.name for tool in tools]

    @contextlib.asynccontextmanager
    async def open(self, game: wbench.Game) -> AsyncIterator[wbench.Play]:
        self.check(game)  # On a cluster's worker too, where it loads the SDK before a clock starts.
        from wbench_adapters.models.client import Client
        from wbench_adapters.llm.player import play
        from wbench_adapters.llm.script import Sandbox
        from wbench_adapters.models.transport import Connections

        async with Connections(self.request_seconds) as http, Sandbox(self.script_seconds) as sandbox:
            client = Client(self, http)
            yield functools.partial(play, client, sandbox if self.script else None, self.notes)

    async def play(self, seat: wbench.Seat) -> None:
        async with self.open(seat.game) as play:
            await play(seat)
