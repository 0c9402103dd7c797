"""The one place where requests are paced, retried and blamed on the user or on the provider."""

import asyncio
import random
import weakref
from collections.abc import Sequence
from typing import Any

import attrs
from pydantic_ai import exceptions as errors
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

import wbench
from wbench_adapters.models import dialects
from wbench_adapters.models.arrivals import Arrivals
from wbench_adapters.models.attempt import Attempt
from wbench_adapters.models.chat_form import ChatForm, chat_tool
from wbench_adapters.models.dialects import ContextOverflow, PromptCut
from wbench_adapters.models.failures import Failure
from wbench_adapters.models.messages import (
    Prompt,
    definition_of,
    has_pictures,
    messages_of,
    with_pictures_apart,
    without_pictures,
)
from wbench_adapters.models.options import ModelOptions
from wbench_adapters.models.providers import connect
from wbench_adapters.models.replies import Reply, tidy
from wbench_adapters.models.server import Server
from wbench_adapters.models.settings import binds_thinking, request_settings
from wbench_adapters.models.transport import Connections

FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 60.0
MAX_RETRY_AFTER_SECONDS = 3600.0
# A reply's time is unknown once wbench's own delay in it is past both: a minute, and a tenth of the limit.
MAX_GUESSED_SECONDS = 60.0
_MAX_GUESSED_SHARE = 0.1
_BEGUN_AT_ONCE = 20
_RETRIES_TO_REACH = 2
_CONTEXT_SHARE = 0.8
_MAX_NAME_LENGTH = 200


class Client:
    """A model, shared by the episodes of a run.

    Attributes:
        max_input_tokens: The size past which a conversation is to be shortened, if the window is known.
        binds_thinking: Whether the model refuses its earlier reasoning once the messages before it change.
        may_cut_prompts: Whether the server is of a kind that may drop part of a prompt without an error.
    """

    def __init__(self, options: ModelOptions, http: Connections, server: Server) -> None:
        self._options, self._server = options, server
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
        self._opens_a_thought = options.opens_a_thought
        self._last_tools: tuple[list[ToolDefinition], list[dict[str, Any]]] = ([], [])
        self._beginning = asyncio.Semaphore(_BEGUN_AT_ONCE)
        self._jitter = random.Random()
        self._has_answered = self._takes_pictures_apart = False
        self._seats_without_pictures: weakref.WeakSet[wbench.Seat] = weakref.WeakSet()
        self._chat_forms: weakref.WeakKeyDictionary[wbench.Seat, ChatForm] = weakref.WeakKeyDictionary()
        self.binds_thinking = binds_thinking(model)
        # A router's hosts each count in their own way.
        self.may_cut_prompts = endpoint.api == "chat" and endpoint.provider != "openrouter"
        self.max_input_tokens: float | None = None
        if window := options.context_window or model.context_window:
            self.max_input_tokens = self.room_in(window)

    def room_in(self, window: int) -> float:
        """`max_input_tokens` for a context window of this size."""
        return min(window * _CONTEXT_SHARE, window - (self._options.max_output_tokens or 0))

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
        least_input_tokens: int = 0,
    ) -> Reply:
        """Get a reply inside a `Seat.turn` of your own. `will_go_on` asks for the messages to be cached.

        Raises `ContextOverflow`, `ProviderFault` to end the episode, or `UsageError` to stop the run. A
        prompt that the server counts as less than `least_input_tokens` was cut, which is an overflow.
        """
        parameters = ModelRequestParameters(function_tools=list(tools))
        if self._model.profile.get("supports_image_input") is False and has_pictures(messages):
            self._leave_out_pictures(seat, "The model is listed as taking none.")
        retries = 0
        while True:
            shown, patch = self._as_shown(seat, messages), self._removals | self._extra_fields
            attempt = Attempt(self._endpoint.api, shown, parameters, patch, least_input_tokens)
            outcome = await self._try(seat, attempt, will_go_on)
            if isinstance(outcome, Reply):
                with seat.paused():
                    logged = self._chat_forms.setdefault(seat, ChatForm()).messages(shown, outcome.message)
                    return attrs.evolve(outcome, messages=logged, tools=self._chat_tools(parameters))
            if outcome.is_overflow:
                kind = PromptCut if attempt.is_counted_short else ContextOverflow
                raise kind(f"The prompt overflows the context. {outcome}")
            if not self._change_request(seat, attempt, outcome):
                self._raise_unless_passing(outcome, retries)
                await self._back_off(seat, outcome, retries)
                retries += 1

    def _as_shown(self, seat: wbench.Seat, messages: Sequence[ModelMessage]) -> list[ModelMessage]:
        if seat in self._seats_without_pictures:
            return without_pictures(messages, self.binds_thinking)
        return with_pictures_apart(messages) if self._takes_pictures_apart else list(messages)

    def _chat_tools(self, parameters: ModelRequestParameters) -> list[dict[str, Any]]:
        """The library rewrites each schema for the model. That is slow, and the tools seldom change."""
        if parameters.function_tools != self._last_tools[0]:
            rewritten = self._model.customize_request_parameters(parameters).function_tools
            self._last_tools = parameters.function_tools, [chat_tool(tool) for tool in rewritten]
        return self._last_tools[1]

    async def _try(self, seat: wbench.Seat, attempt: Attempt, will_go_on: bool) -> Reply | Failure:
        """A failure is returned, so that no traceback chains to the provider's own words."""
        server = self._server
        if rate := self._options.requests_per_minute:
            await server.keep_pace(seat, rate)
        # Building hundreds of requests in one go would leave the open streams unread until they fill.
        with seat.paused():
            async with self._beginning:
                await asyncio.sleep(0)
        async with seat.request(slots=server.slots, may_be_queued=lambda: server.reports_timing) as request:
            arrivals = attempt.put_on_the_clock(request, server.reports_timing)
            try:
                await attempt.send(self._model, self._settings[will_go_on], self._options.request_seconds)
                await self._require_a_whole_prompt(attempt)
                outcome: Reply | Failure = self._reply(seat, attempt)
            except asyncio.CancelledError:
                if attempt.exchange.is_sent:
                    seat.spend(*attempt.bill(self._meter))
                raise
            except Exception as error:
                if not attempt.is_providers_failure(error):
                    raise
                failure = Failure.read(error, attempt.exchange, self._options, self._key)
                outcome = self._after_failure(seat, attempt, failure)
            if isinstance(outcome, Failure):
                request.failed()
            else:
                self._charge(seat, attempt, arrivals, outcome)
            return outcome

    async def _require_a_whole_prompt(self, attempt: Attempt) -> None:
        name, counted = self._endpoint.model_name, attempt.message.usage.input_tokens
        if attempt.is_void and not any(isinstance(message, ModelResponse) for message in attempt.messages):
            raise errors.UnexpectedModelBehavior("The reply has no text and no tokens")
        if attempt.is_void:
            sign = "The reply has no text and no tokens"
        elif attempt.is_counted_short:
            sign = f"The server cut the prompt: its count has stopped at {counted:,} tokens"
        elif await self._server.has_cut_the_prompt(attempt.exchange):
            sign = "Ollama cut the prompt. Its window is OLLAMA_CONTEXT_LENGTH on the server"
        else:
            return
        raise errors.ModelContextWindowExceededError(name, sign)

    def _reply(self, seat: wbench.Seat, attempt: Attempt) -> Reply:
        self._has_answered = True
        message, head = attempt.message, attempt.exchange.chat.head
        tidy(message, attempt.tools.function_tools, self._opens_a_thought)
        model = {"chat": head.get("model"), "bedrock": None}.get(self._endpoint.api, message.model_name)
        is_filtered_prompt = not attempt.was_billed  # The library turns Azure's 400 into a refusal.
        usage, estimate = (wbench.Usage(), None) if is_filtered_prompt else attempt.bill(self._meter)
        unreadable = f"({attempt.reason})" if attempt.has_unreadable_call else ""
        reply = Reply(
            message, usage, estimate, _name(model), _name(head.get("provider")), unreadable_call=unreadable
        )
        if reply.refused:
            seat.note("refusal", "The model or its provider refused to reply.")
        elif reply.truncated:
            seat.note("cut_off", "The reply reached the limit on its length.")
        return reply

    def _after_failure(self, seat: wbench.Seat, attempt: Attempt, failure: Failure) -> Reply | Failure:
        """Some errors are the model's own turn."""
        if failure.is_unreadable_call:
            self._has_answered = True
            message = ModelResponse([], finish_reason="stop")
            return Reply(message, *attempt.bill(self._meter), unreadable_call=f"({failure})")
        if failure.is_refusal:
            seat.note("refusal", f"The provider refused to reply. {failure}")
            bill = attempt.bill(self._meter) if attempt.was_billed else (wbench.Usage(), None)
            return Reply(ModelResponse([], finish_reason="content_filter"), *bill)
        # OpenAI opens its stream before it finds that a prompt is too long.
        if attempt.was_counted or (attempt.was_billed and not failure.is_overflow):
            seat.spend(*attempt.bill(self._meter))
        return failure

    def _charge(self, seat: wbench.Seat, attempt: Attempt, arrivals: Arrivals, reply: Reply) -> None:
        """Put the reply's time on the clock, or give the reply up if that time is not known."""
        if seat.seconds_allowed is not None and not seat.limits.turn_seconds:
            guessed = arrivals.seconds_guessed
            if guessed > max(MAX_GUESSED_SECONDS, _MAX_GUESSED_SHARE * seat.seconds_allowed):
                seat.spend(reply.usage, reply.estimate)
                raise wbench.ProviderFault(
                    f"wbench could not run for {guessed:,.0f} s of a reply, so the model's time is not known."
                )
        queued = dialects.seconds_queued(attempt.exchange.chat.head, arrivals.seconds)
        self._server.reports_timing |= queued is not None
        arrivals.report(queued or 0.0)

    def _change_request(self, seat: wbench.Seat, attempt: Attempt, failure: Failure) -> bool:
        """Whether there was something to change that the server objects to."""
        if failure.is_about_a_user_after_a_tool and with_pictures_apart(attempt.messages) != attempt.messages:
            self._takes_pictures_apart = True
            seat.note("pictures", f"A tool's pictures follow in a turn of their own from now on. {failure}")
            return True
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
        await seat.wait(seconds)


def _name(value: object) -> str:
    return wbench.printable(" ".join(str(value or "").split())[:_MAX_NAME_LENGTH])
