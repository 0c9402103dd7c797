"""The options of every agent that asks a model."""

import json
import re
from typing import TYPE_CHECKING, Any, Literal

import attrs
from attrs.validators import ge, gt, le

import wbench
from wbench import option
from wbench_adapters.models.dialects import OPENS_A_THOUGHT
from wbench_adapters.models.endpoint import Endpoint, check_url, find_endpoint

if TYPE_CHECKING:
    from wbench_adapters.models.pricing import Meter

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
_SECONDS_IN_A_DAY = 86_400


@attrs.frozen(kw_only=True)
class PricedModel(wbench.Agent):
    """An agent that is billed for a model's tokens, whoever sends the requests."""

    model: str = option("", "PROVIDER:NAME, or with base_url the name on an OpenAI-compatible server.")
    base_url: str | None = option(None, "The server's address, if it is not the provider's own.")
    key_variable: str | None = option(None, "The environment variable with the key, if not the usual one.")
    input_price: float | None = option(None, "US dollars for a million input tokens.", ge(0))
    cached_price: float | None = option(None, "The same for cached tokens; input_price if unset.", ge(0))
    output_price: float | None = option(None, "US dollars for a million output tokens.", ge(0))

    def __attrs_post_init__(self) -> None:
        if self.base_url is not None:
            check_url(self.base_url, "The base URL")
        if self.key_variable is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", self.key_variable):
            raise wbench.UsageError("key_variable takes a variable's name, in capitals, and never the key.")
        prices = (self.input_price, self.output_price)
        if None in prices and any(price is not None for price in (*prices, self.cached_price)):
            raise wbench.UsageError("A price needs both input_price and output_price.")

    @property
    def endpoint(self) -> Endpoint:
        return find_endpoint(self.model, self.base_url, self.key_variable)

    @property
    def knows_its_cost(self) -> bool:
        return self.new_meter().has_prices

    def price_tokens(self, input_tokens: int, output_tokens: int) -> float | None:
        """What the model charges for these tokens in US dollars, if that is known."""
        return self.new_meter().estimate(input_tokens, output_tokens).cost_usd

    def new_meter(self) -> "Meter":
        """What prices the replies of one run."""
        wbench.require_extra("llm", "pydantic_ai")
        from wbench_adapters.models.pricing import Meter

        return Meter(self.endpoint, self.input_price, self.cached_price, self.output_price, self.extra_fields)

    @property
    def extra_fields(self) -> dict[str, Any]:
        """What is added to each request's body. It may ask for a tier with prices of its own."""
        return {}


@attrs.frozen(kw_only=True)
class ModelOptions(PricedModel):
    reasoning_effort: Effort | None = option(None, "How hard the model thinks.")
    temperature: float | None = option(None, "The sampling temperature.", ge(0))
    top_p: float | None = option(None, "Sample from the likeliest tokens up to this share.", gt(0), le(1))
    max_output_tokens: int | None = option(None, "The most tokens in one reply, reasoning included.", gt(0))
    extra_body: dict[str, Any] | str | None = option(
        None, "A JSON object to merge into each request's body.", secret=True
    )
    cache: Literal["on", "1h", "off"] = option("on", "Ask the provider to cache prompts; 1h for an hour.")
    context_window: int | None = option(None, "The model's context window in tokens.", gt(0))
    starts_in_thought: bool | None = option(
        None, "Whether the chat template opens a thought. If unset, the effort and the model's name decide."
    )
    requests_per_minute: float | None = option(None, "The most requests a minute to this provider.", gt(0))
    requests_at_once: int | None = option(
        None, "How many requests the server works on at once. If unset it is asked, and Ollama gets 1.", gt(0)
    )
    request_seconds: float = option(
        3600.0, "Give up on a request after this long.", gt(0), le(_SECONDS_IN_A_DAY)
    )
    idle_seconds: float = option(
        900.0, "Give up on a request when nothing has come for this long.", gt(0), le(_SECONDS_IN_A_DAY)
    )
    retries: int = option(8, "How often a failed request is sent again.", ge(0), le(1000))

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.context_window and (self.max_output_tokens or 0) >= self.context_window:
            raise wbench.UsageError("max_output_tokens must be less than context_window.")
        if "stream" in self.extra_fields:
            raise wbench.UsageError("extra_body cannot set stream, since every reply is streamed.")

    @property
    def opens_a_thought(self) -> bool:
        """Whether a reply that was cut before any marker is reasoning. Only a chat server can leave it so."""
        if self.starts_in_thought is not None:
            return self.starts_in_thought
        if self.endpoint.api != "chat" or self.reasoning_effort == "none":
            return False
        return self.reasoning_effort is not None or bool(OPENS_A_THOUGHT.search(self.endpoint.model_name))

    @property
    def extra_fields(self) -> dict[str, Any]:
        """`extra_body` as an object. A command line gives it as text."""
        body = self.extra_body or {}
        try:
            fields = json.loads(body) if isinstance(body, str) else body
            json.dumps(fields, allow_nan=False)
        except (ValueError, TypeError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise wbench.UsageError("""extra_body takes a JSON object, as in 'extra_body={"top_k": 20}'.""")
        return fields
