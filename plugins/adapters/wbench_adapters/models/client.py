"""The one place where requests are paced, retried and blamed on the user or on the provider."""

import asyncio
import random
import re
import time

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters

import wbench
from wbench_adapters.llm.agent import LlmAgent
from wbench_adapters.models.pricing import Meter
from wbench_adapters.models.providers import connect, request_settings
from wbench_adapters.models.transport import Connections, charging_only_the_model

FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 60.0
MAX_RETRY_AFTER_SECONDS = 3600.0
_RETRIES_TO_REACH = 2
_LOOP_ROUNDS_TO_READ_A_REPLY = 8
_CONTEXT_SHARE = 0.8
_MAX_ERROR_LENGTH = 300
_FAILURES = (errors.ModelAPIError, errors.UnexpectedModelBehavior, httpx2.HTTPError, TimeoutError)
_POLICY_CODES = ("invalid_prompt", "content_policy_violation", "content_filter")
# Wordings of local servers that the library does not know, such as llama.cpp's.
_OVERFLOW = re.compile(r"context (size|length|window)|prompt is too long", re.IGNORECASE)

# By server, for all runs of the process.
_last_slots: dict[str, float] = {}


class ContextOverflow(Exception):
    """The conversation does not fit the model's context window."""


class Client:
    """A model, shared by the episodes of a run.

    Attributes:
        max_input_tokens: The size past which a conversation is to be shortened, if the window is known.
    """

    def __init__(self, agent: LlmAgent, http: Connections) -> None:
        self._agent = agent
        self._endpoint = endpoint = agent.endpoint
        self._key = endpoint.read_key()
        self._model = model = connect(endpoint, self._key, http)
        self._settings = {
            will_go_on: request_settings(agent, endpoint, model, will_go_on) for will_go_on in (False, True)
        }
        self._jitter = random.Random()
        self._has_answered = False
        self._in_flight = 0
        self._turnstile = asyncio.Lock()
        self.meter = Meter(agent, endpoint)
        self.max_input_tokens: float | None = None
        if window := agent.context_window or model.context_window:
            self.max_input_tokens = min(window * _CONTEXT_SHARE, window - (agent.max_output_tokens or 0))

    async def request(
        self, seat: wbench.Seat, messages: list[ModelMessage], tools: ModelRequestParameters, will_go_on: bool
    ) -> ModelResponse:
        """Raises `ContextOverflow`, `UsageError` to stop the run, or `ProviderFault` to end the episode."""
        retries = 0
        while True:
            try:
                with charging_only_the_model(seat):
                    await self._wait_for_slot()
                    await self._give_way()
                    response = await self._send(messages, tools, will_go_on)
            except _FAILURES as error:
                failure = error
            else:
                self._has_answered = True
                return response
            # Outside the handler, so that no traceback chains to the provider's own words.
            if _is_refusal(failure):
                return ModelResponse([], finish_reason="content_filter")
            self._raise_unless_transient(failure, retries, is_under_way=len(messages) > 1)
            seconds = self._wait_seconds(failure, retries)
            seat.note("retry", f"{self._describe(failure)} Trying again in {seconds:.1f} s.")
            with seat.paused():
                await asyncio.sleep(seconds)
            retries += 1

    async def _send(
        self, messages: list[ModelMessage], tools: ModelRequestParameters, will_go_on: bool
    ) -> ModelResponse:
        self._in_flight += 1
        try:
            async with asyncio.timeout(self._agent.request_seconds):
                response = await model_request(
                    self._model,
                    messages,
                    model_settings=self._settings[will_go_on],
                    model_request_parameters=tools,
                    instrument=False,
                )
        finally:
            self._in_flight -= 1
        # Anthropic's replies are streamed, and the library takes a stream that stops early for a whole one.
        if self._endpoint.provider == "anthropic" and "finish_reason" not in (
            response.provider_details or ()
        ):
            raise errors.UnexpectedModelBehavior("The stream ended before the reply did")
        return response

    async def _wait_for_slot(self) -> None:
        if rate := self._agent.requests_per_minute:
            now, server = time.monotonic(), self._endpoint.server
            slot = max(now, _last_slots[server] + 60 / rate) if server in _last_slots else now
            _last_slots[server] = slot
            await asyncio.sleep(slot - now)

    async def _give_way(self) -> None:
        """Building a request blocks the event loop, so replies, whose clocks are running, go first."""
        if self._in_flight:
            async with self._turnstile:
                for _ in range(_LOOP_ROUNDS_TO_READ_A_REPLY):
                    await asyncio.sleep(0)

    def _raise_unless_transient(self, failure: Exception, retries: int, is_under_way: bool) -> None:
        """Until the model has answered once, a rejection is put down to the settings and stops the run."""
        endpoint = self._endpoint
        # Only the SDK's own error has the status of a redirect.
        status = getattr(failure, "status_code", 0) or getattr(failure.__cause__, "status_code", 0)
        server, cause = endpoint.server, self._describe(failure)
        is_rejected = isinstance(failure, errors.ModelRequestRejectedError) or (
            300 <= status < 500 and status not in (408, 409, 425, 429)
        )
        if isinstance(failure, errors.ModelAuthenticationError) or status == 401:
            problem = "refused the key in" if self._key else "wants a key. Put it in"
            detail = f" {cause}" if status == 403 else ""  # With a 401, providers quote part of the key.
            raise wbench.UsageError(f"{server} {problem} {' or '.join(endpoint.key_variables)}.{detail}")
        if isinstance(failure, errors.ModelQuotaExceededError):
            raise wbench.UsageError(f"Your quota or credit at {server} is spent. {cause}")
        if isinstance(failure, errors.ModelNotFoundError) or status == 404:
            flags = "--model and --base-url" if endpoint.base_url else "--model"
            raise wbench.UsageError(f"{server} has no model {endpoint.model_name!r}. Check {flags}. {cause}")
        if isinstance(failure, errors.ModelContextWindowExceededError) or (
            is_rejected and (status == 413 or _OVERFLOW.search(cause))
        ):
            raise ContextOverflow(cause)
        if is_rejected:
            kind = wbench.ProviderFault if self._has_answered or is_under_way else wbench.UsageError
            raise kind(f"{server} rejected the request. {cause}")
        is_unreachable = getattr(failure, "phase", None) == "connect" and not self._has_answered
        if is_unreachable and retries >= min(_RETRIES_TO_REACH, self._agent.retries):
            raise wbench.UsageError(f"Cannot reach {server}. Check the address, and that it is up. {cause}")
        if retries >= self._agent.retries:
            raise wbench.ProviderFault(f"{server} still failed after {retries} retries. {cause}")

    def _wait_seconds(self, failure: Exception, retries: int) -> float:
        asked: float | None = getattr(failure, "retry_after", None)
        if asked is None:
            return min(FIRST_WAIT_SECONDS * 2.0**retries, MAX_WAIT_SECONDS) * self._jitter.uniform(0.5, 1)
        if asked > MAX_RETRY_AFTER_SECONDS:
            raise wbench.ProviderFault(
                f"{self._endpoint.server} asks for a wait of {asked:,.0f} s, "
                f"past the limit of {MAX_RETRY_AFTER_SECONDS:,.0f} s."
            )
        return asked

    def _describe(self, failure: Exception) -> str:
        """One line without the key, which a server may echo."""
        if isinstance(failure, errors.ModelHTTPError):
            text = f"HTTP {failure.status_code}: {_message_in(failure.body)}"
        elif isinstance(failure, TimeoutError):
            text = f"No reply in {self._agent.request_seconds:g} s"
        else:
            text = str(failure) or type(failure).__name__
        text = text.replace(self._key, "[key]") if self._key else text
        return wbench.printable(" ".join(text.split())[:_MAX_ERROR_LENGTH]).rstrip(".: ") + "."


def _is_refusal(failure: Exception) -> bool:
    code = getattr(failure, "provider_error_code", None)
    return isinstance(failure, errors.ContentFilterError) or code in _POLICY_CODES


def _message_in(body: object) -> object:
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        return _message_in(inner)
    return body or ""
