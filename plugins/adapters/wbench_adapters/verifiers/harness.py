"""The task set's own harness: a chat loop in the worker's process, so a rollout starts no program."""

import json
from http import HTTPStatus
from typing import Any

import openai
import verifiers.v1 as vf

from wbench import Image, Observation, Seat, Turn, Usage
from wbench_adapters.bridging.conversation import ContextFull, FailedRequest, HarnessChat, call_tool, converse
from wbench_adapters.models.calls import call_as_meant
from wbench_adapters.models.dialects import REFUSAL, is_overflow
from wbench_adapters.verifiers.taskset import content_of

_WORTH_A_RETRY = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS}


class ChatHarnessConfig(vf.HarnessConfig):
    pass


class ChatHarness(vf.Harness[ChatHarnessConfig]):
    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        seat: Seat = trace.state.seat
        # The endpoint is verifiers' own, on this machine, so no proxy of the environment applies.
        http = openai.DefaultAsyncHttpxClient(trust_env=False)
        async with openai.AsyncOpenAI(
            base_url=endpoint, api_key=secret, timeout=None, max_retries=0, http_client=http
        ) as api:
            try:
                await converse(seat, _Chat(seat, api, ctx.model, data.system_prompt))
            except openai.BadRequestError:
                if trace.stop_condition is None:  # Otherwise a limit of verifiers refused the turn.
                    raise
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class _Chat(HarnessChat):
    def __init__(self, seat: Seat, api: openai.AsyncOpenAI, model: str, system_prompt: str | None) -> None:
        super().__init__(seat)
        self._api, self._model = api, model
        self._system = [{"role": "system", "content": system_prompt}] if system_prompt else []
        self._messages: list[Any] = list(self._system)
        self._tools: list[Any] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                },
            }
            for tool in (seat.tools if seat.game.style.replies == "tools" else ())
        ]

    def add_user_message(self, observation: Observation) -> None:
        self._messages.append({"role": "user", "content": content_of(observation)})

    def forget(self) -> None:
        self._messages = list(self._system)

    async def ask(self) -> Turn:
        try:
            response = await self._api.chat.completions.create(
                model=self._model, messages=self._messages, tools=self._tools or openai.omit
            )
        except openai.APIStatusError as error:
            if is_overflow(str(error), error.status_code):
                raise ContextFull from error
            if REFUSAL.search(str(error)):
                return Turn(usage=Usage(cost_usd=None))
            if error.status_code in _WORTH_A_RETRY or error.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise FailedRequest(str(error), Usage(cost_usd=None)) from error
            raise
        except openai.APIConnectionError as error:
            raise FailedRequest(str(error)) from error
        # verifiers has answered a reply without a known finish reason with a 502.
        choice, usage = response.choices[0], _usage(response.usage)
        self._messages.append({"content": ""} | choice.message.model_dump(exclude_none=True))
        is_cut_off = choice.finish_reason == "length"
        return Turn(
            text=choice.message.content or "", usage=usage, truncated=is_cut_off, model=response.model
        )

    async def make_calls(self) -> Observation | None:
        calls = self._messages[-1].get("tool_calls", ())
        pictures: list[Image] = []
        schemas = {tool.name: tool.parameters for tool in self.seat.tools}
        for call in calls:
            name, arguments = call_as_meant(call["function"]["name"], call["function"]["arguments"], schemas)
            observation = await call_tool(self.seat, name, _parsed(arguments))
            self._messages.append({"role": "tool", "tool_call_id": call["id"], "content": observation.text})
            pictures += observation.images
        if pictures:  # A tool's message can hold only text.
            self.add_user_message(Observation("The pictures of those results:", tuple(pictures)))
        return self.seat.observation if calls else None


def _usage(reported: openai.types.CompletionUsage | None) -> Usage:
    if (usage := vf.Usage.from_openai(reported)) is None:
        return Usage(cost_usd=None)
    cached, reasoning = usage.cached_input_tokens or 0, usage.reasoning_tokens or 0
    return Usage(usage.input_tokens, cached, usage.completion_tokens, reasoning, usage.cost)


def _parsed(arguments: str) -> object:
    """What is not JSON goes to the episode as it is, which refuses it in words."""
    try:
        return json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        return arguments
