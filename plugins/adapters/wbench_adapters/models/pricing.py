"""A reply's tokens and their cost."""

import genai_prices
from pydantic_ai.usage import RequestUsage

import wbench
from wbench_adapters.llm.agent import LlmAgent
from wbench_adapters.models.endpoint import COMPATIBLE, Endpoint

_TOKENS_PER_PRICE = 1_000_000


class Meter:
    """Prices by the user's figures, else by the list that genai-prices ships. Unknown is never zero."""

    def __init__(self, agent: LlmAgent, endpoint: Endpoint) -> None:
        self._agent, self._endpoint = agent, endpoint
        try:
            self._list_cost(RequestUsage())
            self._is_listed = True
        except LookupError:
            self._is_listed = False

    def usage(self, counts: RequestUsage) -> wbench.Usage:
        return wbench.Usage(
            counts.input_tokens,
            counts.cache_read_tokens,
            counts.output_tokens,
            counts.output_reasoning_tokens,
            None if counts.unmeasured_requests else self._cost(counts),
        )

    def _cost(self, counts: RequestUsage) -> float | None:
        agent = self._agent
        if agent.input_price is None or agent.output_price is None:
            try:
                return self._list_cost(counts) if self._is_listed else None
            except ValueError:  # Counts that contradict each other must not lose a reply that is paid for.
                return None
        cached_price = agent.input_price if agent.cached_price is None else agent.cached_price
        return (
            (counts.input_tokens - counts.cache_read_tokens) * agent.input_price
            + counts.cache_read_tokens * cached_price
            + counts.output_tokens * agent.output_price
        ) / _TOKENS_PER_PRICE

    def _list_cost(self, counts: RequestUsage) -> float:
        endpoint = self._endpoint
        if endpoint.provider == COMPATIBLE:  # Many serve one model, each at its own price.
            price = genai_prices.calc_price(counts, endpoint.model_name, provider_api_url=endpoint.base_url)
        else:
            price = genai_prices.calc_price(counts, endpoint.model_name, provider_id=endpoint.vendor)
        return float(price.total_price)
