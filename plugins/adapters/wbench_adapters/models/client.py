"""The one place where requests are paced, retried and blamed on the user or on the provider."""

import asyncio
import random
import time
import weakref
from collections.abc import Sequence
from typing import Any

import attrs
from pydantic_ai import exceptions as errors
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

import wbench
from wbench_adapters.models import ollama
from wbench_adapters.models.attempt import Attempt
from wbench_adapters.models.chat_form import ChatForm, chat_tool
from wbench_adapters.models.failures import Failure
from wbench_adapters.models.messages import Prompt, definition_of, has_pictures, messages_of, without_pictures
from wbench_adapters.models.options import ModelOptions
from wbench_adapters.models.overflow import ContextOverflow
from wbench_adapters.models.providers import connect
from wbench_adapters.models.replies import Reply, make_encodable, split_off_reasoning
from wbench_adapters.models.settings import request_settings
from wbench_adapters.models.transport import Connections

FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 60.0
MAX_RETRY_AFTER_SECONDS = 3600.0
_RETRIES_TO_REACH = 2
_CONTEXT_SHARE = 0.8
_MAX_NAME_LENGTH = 200

# By server, for all runs of the process.
_last_slots: dict[str, float] = {}


class Client:
    """A model, shared by the episodes of a run.

    Attributes:
        max_input_tokens: The size past which a conversation is to be shortened, if the window is known.
    """

    def __init__(self, options: ModelOptions, http: Connections) -> None:
        self._options, self._http = options, http
        self._endpoint = endpoint = options.endpoint
        self._key = endpoint.read_key()
        self._model = model = connect(endpoint, self._key, http)
        self._settings = {
            will_go_on: request_settings(options, model, will_go_on) for will_go_on in (False, True)
        }
        # A request to Bedrock is signed, so its extra fields are among the settings.
        self._extra_fields = {} if endpoint.api == "bedrock" else options.extra_fields
        self._removals: dict[str, Any] = {}
        self._meter = options.new_meter()
        self._last_tools: tuple[list[ToolDefinition], list[dict[str, Any]]] = ([], [])
        self._jitter = random.Random()
        self._has_answered = False
        self._seats_without_pictures: weakref.WeakSet[wbench.Seat] = weakref.WeakSet()
        self._chat_forms: weakref.WeakKeyDictionary[wbench.Seat, ChatForm] = weakref.WeakKeyDictionary()
        self.max_input_tokens: float | None = None
        if window := options.context_window or model.context_window:
            self.max_input_tokens = min(window * _CONTEXT_SHARE, window - (options.max_output_tokens or 0))

    async def ask(
        self, seat: wbench.Seat, prompt: Prompt, *, system: str = "", tools: Sequence[wbench.Tool] = ()
    ) -> Reply:
        """Take a turn. The reply is logged, counted against the limits, and not asked for again on resuming.

        `prompt` is text, an observation with its pictures, or pydantic-ai's messages. Raises `EpisodeOver` at
        a limit, and what `request` raises.
        """

        async def take_turn() -> wbench.Turn:
            messages = messages_of(prompt, system)
            definitions = [definition_of(tool) for tool in tools]
            return (await self.request(seat, messages, definitions, will_go_on=len(messages) > 1)).to_turn()

        return Reply.from_turn(await seat.turn(take_turn))

    async def sample(
        self,
        seat: wbench.Seat,
        prompt: Prompt,
        count: int,
        *,
        system: str = "",
        tools: Sequence[wbench.Tool] = (),
    ) -> list[Reply]:
        """Take `count` turns at once. If one raises, the others are logged first, since they are paid for."""
        asks = [self.ask(seat, prompt, system=system, tools=tools) for _ in range(count)]
        replies = []
        for outcome in await asyncio.gather(*asks, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            replies.append(outcome)
        return replies

    async def request(
        self,
        seat: wbench.Seat,
        messages: Sequence[ModelMessage],
        tools: Sequence[ToolDefinition] = (),
        will_go_on: bool = False,
    ) -> Reply:
        """Get a reply inside a `Seat.turn` of your own. `will_go_on` asks for the messages to be cached.

        Raises `ContextOverflow`, `ProviderFault` to end the episode, or `UsageError` to stop the run.
        """
        parameters = ModelRequestParameters(function_tools=list(tools))
        if self._model.profile.get("supports_image_input") is False and has_pictures(messages):
            self._leave_out_pictures(seat, "The model is listed as taking none.")
        retries = 0
        while True:
            shown = without_pictures(messages) if seat in self._seats_without_pictures else list(messages)
            attempt = Attempt(shown, parameters, self._removals | self._extra_fields)
            outcome = await self._try(seat, attempt, will_go_on)
            if isinstance(outcome, Reply):
                with seat.paused():
                    logged = self._chat_forms.setdefault(seat, ChatForm()).messages(shown, outcome.message)
                    return attrs.evolve(outcome, messages=logged, tools=self._chat_tools(parameters))
            if outcome.is_overflow:
                raise ContextOverflow(f"The prompt overflows the context. {outcome}")
            if not self._change_request(seat, attempt, outcome):
                self._raise_unless_passing(outcome, retries)
                await self._back_off(seat, outcome, retries)
                retries += 1

    def _chat_tools(self, parameters: ModelRequestParameters) -> list[dict[str, Any]]:
        """The library rewrites each schema for the model. That is slow, and the tools seldom change."""
        if parameters.function_tools != self._last_tools[0]:
            rewritten = self._model.customize_request_parameters(parameters).function_tools
            self._last_tools = parameters.function_tools, [chat_tool(tool) for tool in rewritten]
        return self._last_tools[1]

    async def _try(self, seat: wbench.Seat, attempt: Attempt, will_go_on: bool) -> Reply | Failure:
        """A failure is returned, so that no traceback chains to the provider's own words."""
        with seat.paused():
            await self._wait_for_slot()
        try:
            async with seat.request() as request:
                with attempt.charging_only_the_model(seat, request.heard):
                    await attempt.send(self._model, self._settings[will_go_on], self._options.request_seconds)
                    if await ollama.was_cut(attempt.exchange, self._http):
                        message = "Ollama cut the prompt. Its window is OLLAMA_CONTEXT_LENGTH on the server"
                        raise errors.ModelContextWindowExceededError(self._endpoint.model_name, message)
        except asyncio.CancelledError:
            if attempt.exchange.is_sent:
                seat.spend(*self._bill(attempt))
            raise
        except Exception as error:
            if not attempt.is_providers_failure(error):
                raise
            failure = Failure.read(error, attempt.exchange, self._options, self._key)
            if failure.is_refusal:
                seat.note("refusal", f"The provider refused to reply. {failure}")
                bill = self._bill(attempt) if attempt.was_billed else (wbench.Usage(), None)
                return Reply(ModelResponse([], finish_reason="content_filter"), *bill)
            # OpenAI opens its stream before it finds that a prompt is too long.
            if attempt.was_counted or (attempt.was_billed and not failure.is_overflow):
                seat.spend(*self._bill(attempt))
            return failure
        self._has_answered = True
        return self._reply(seat, attempt)

    def _reply(self, seat: wbench.Seat, attempt: Attempt) -> Reply:
        message, head = attempt.message, attempt.exchange.head
        make_encodable(message)
        split_off_reasoning(message, self._options.opens_a_thought)
        model = {"chat": head.get("model"), "bedrock": None}.get(self._endpoint.api, message.model_name)
        is_filtered_prompt = not attempt.was_billed  # The library turns Azure's 400 into a refusal.
        usage, estimate = (wbench.Usage(), None) if is_filtered_prompt else self._bill(attempt)
        reply = Reply(message, usage, estimate, _name(model), _name(head.get("provider")))
        if reply.refused:
            seat.note("refusal", "The model or its provider refused to reply.")
        elif reply.truncated:
            seat.note("cut_off", "The reply reached the limit on its length.")
        return reply

    def _bill(self, attempt: Attempt) -> tuple[wbench.Usage, wbench.Usage | None]:
        return attempt.bill(self._meter, self._endpoint.api)

    def _change_request(self, seat: wbench.Seat, attempt: Attempt, failure: Failure) -> bool:
        """Whether there was something to leave out that the server objects to."""
        if failure.is_about_pictures and has_pictures(attempt.messages):
            self._leave_out_pictures(seat, str(failure))
            return True
        if self._endpoint.api == "responses" and (extra := failure.refused_extra):
            name, removal = extra
            if not removal.keys() <= attempt.exchange.patch.keys():
                seat.note("setting", f"Asking without {name} from now on. {failure}")
                self._removals |= removal
                return True
        return False

    def _leave_out_pictures(self, seat: wbench.Seat, cause: str) -> None:
        """For one episode only, so that one odd picture does not change what the others are shown."""
        if seat not in self._seats_without_pictures:
            self._seats_without_pictures.add(seat)
            seat.note("pictures", f"A sentence stands for each picture from now on. {cause}")

    async def _wait_for_slot(self) -> None:
        if rate := self._options.requests_per_minute:
            now, server = time.monotonic(), self._endpoint.server
            slot = max(now, _last_slots[server] + 60 / rate) if server in _last_slots else now
            _last_slots[server] = slot
            await asyncio.sleep(slot - now)

    def _raise_unless_passing(self, failure: Failure, retries: int) -> None:
        server, allowed = self._endpoint.server, self._options.retries
        if mistake := failure.users_mistake(self._endpoint, has_key=bool(self._key)):
            raise wbench.UsageError(mistake)
        if failure.is_rejection:
            raise wbench.RequestRejected(f"{server} rejected the request. {failure}")
        if failure.is_unreachable and not self._has_answered and retries >= min(_RETRIES_TO_REACH, allowed):
            raise wbench.UsageError(f"Cannot reach {server}. Check the address, and that it is up. {failure}")
        if retries >= allowed:
            raise wbench.ProviderFault(f"{server} still failed after {retries} retries. {failure}")
        if failure.retry_after > MAX_RETRY_AFTER_SECONDS:
            raise wbench.ProviderFault(
                f"{server} asks for a wait of {failure.retry_after:,.0f} s, "
                f"past the limit of {MAX_RETRY_AFTER_SECONDS:,.0f} s."
            )

    async def _back_off(self, seat: wbench.Seat, failure: Failure, retries: int) -> None:
        back_off = min(FIRST_WAIT_SECONDS * 2.0**retries, MAX_WAIT_SECONDS) * self._jitter.uniform(0.5, 1)
        seconds = max(back_off, failure.retry_after)
        seat.note("retry", f"{failure} Trying again in {seconds:.1f} s.")
        with seat.paused():
            await asyncio.sleep(seconds)


def _name(value: object) -> str:
    return wbench.printable(" ".join(str(value or "").split())[:_MAX_NAME_LENGTH])
