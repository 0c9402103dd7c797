"""A reply's tokens and their cost."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import genai_prices
from pydantic_ai.usage import RequestUsage

import wbench
from wbench_adapters.models.endpoint import COMPATIBLE, Endpoint

# Both err on the side of too many tokens.
CHARACTERS_PER_TOKEN = 3
TOKENS_PER_PICTURE = 1500
_TOKENS_PER_PRICE = 1_000_000
_NAMES_IN_THE_LIST = {"bedrock": "aws", "vertex": "google"}
_VERTEX_TIERS = {"ON_DEMAND_PRIORITY": "priority", "ON_DEMAND_FLEX": "flex"}


class Meter:
    """Prices by the user's figures, else by the provider's own bill, else by the list that genai-prices
    ships. Unknown is never zero."""

    def __init__(
        self,
        endpoint: Endpoint,
        input_price: float | None,
        cached_price: float | None,
        output_price: float | None,
        request_fields: Mapping[str, Any],
    ) -> None:
        self._endpoint = endpoint
        self._requested = _price_context(request_fields)
        self._input_price, self._output_price = input_price, output_price
        self._cached_price = (input_price or 0.0) if cached_price is None else cached_price
        self._dearest_token: float | None = None
        try:
            self._list_cost(RequestUsage(), {})
            self._is_listed = True
        except LookupError:
            self._is_listed = False

    @property
    def has_prices(self) -> bool:
        is_billed_in_each_reply = self._endpoint.provider == "openrouter"
        return self._input_price is not None or self._is_listed or is_billed_in_each_reply

    def usage(self, counts: RequestUsage, details: Mapping[str, Any] | None = None) -> wbench.Usage:
        """From the provider's counts, and the `service_tier` and `speed` among its reply's details.

        A reply that names no tier is taken to have the one that was asked for. One that was fast says so.
        """
        tier = {key: value for key, value in self._requested.items() if key == "service_tier"}
        usage = wbench.Usage(
            counts.input_tokens,
            counts.cache_read_tokens,
            counts.output_tokens,
            counts.output_reasoning_tokens,
            self._cost(counts, tier | _price_context(details or {})),
        )
        if counts.cost is not None and usage.tokens:
            self._dearest_token = max(self._dearest_token or 0, float(counts.cost) / usage.tokens)
        return usage

    def estimate(self, input_tokens: int, output_tokens: int) -> wbench.Usage:
        """What limits are charged in place of counts. It takes nothing for cached."""
        cost = self._cost(
            RequestUsage(input_tokens=input_tokens, output_tokens=output_tokens), self._requested
        )
        if cost is None and self._dearest_token is not None:
            cost = (input_tokens + output_tokens) * self._dearest_token
        return wbench.Usage(input_tokens=input_tokens, output_tokens=output_tokens, cost_usd=cost)

    def _cost(self, counts: RequestUsage, context: dict[str, str]) -> float | None:
        if self._input_price is not None and self._output_price is not None:
            return (
                max(counts.input_tokens - counts.cache_read_tokens, 0) * self._input_price
                + counts.cache_read_tokens * self._cached_price
                + counts.output_tokens * self._output_price
            ) / _TOKENS_PER_PRICE
        if self._endpoint.provider == "openrouter" and counts.cost is not None:
            return float(counts.cost)
        try:
            return self._list_cost(counts, context) if self._is_listed else None
        except ValueError:  # Counts that contradict each other must not lose a reply that is paid for.
            return None

    def _list_cost(self, counts: RequestUsage, context: dict[str, str]) -> float:
        endpoint = self._endpoint
        if endpoint.provider == COMPATIBLE:  # Many serve one model, each at its own price.
            price = genai_prices.calc_price(
                counts, endpoint.model_name, provider_api_url=endpoint.base_url, price_context=context
            )
        else:
            vendor = _NAMES_IN_THE_LIST.get(endpoint.vendor, endpoint.vendor)
            price = genai_prices.calc_price(
                counts, endpoint.model_name, provider_id=vendor, price_context=context
            )
        return float(price.total_price)


def _price_context(fields: Mapping[str, Any]) -> dict[str, str]:
    """What chooses among a model's prices, in the list's terms."""
    tier = fields.get("service_tier") or fields.get("serviceTier")
    context = {
        "service_tier": tier or _VERTEX_TIERS.get(fields.get("traffic_type", "")),
        "speed": fields.get("speed"),
    }
    return {key: value.lower() for key, value in context.items() if isinstance(value, str)}


def tokens_in(texts: Iterable[object]) -> int:
    """A guess."""
    return math.ceil(sum(len(str(text)) for text in texts) / CHARACTERS_PER_TOKEN)
