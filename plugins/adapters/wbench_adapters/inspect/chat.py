"""An episode's observations and tools in Inspect's terms."""

from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    ContentImage,
    ContentText,
    Model,
    ModelName,
    ModelRefusalError,
    ModelUsage,
    execute_tools,
    get_model,
)
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolDef, ToolError, ToolParams
from inspect_ai.util import LimitExceededError

from wbench import Observation, ProviderFault, Seat, Tool, Turn, Usage
from wbench_adapters.bridging.conversation import ContextFull, FailedRequest, HarnessChat, call_tool
from wbench_adapters.bridging.wording import data_url
from wbench_adapters.llm.prompts import system_prompt
from wbench_adapters.models.dialects import REFUSAL, is_overflow

_NO_OUTPUT_LIMIT = 0
_GIVE_NO_STOP_REASON = {"hf", "nnterp", "transformer_lens"}  # They run the model in this process.


class InspectChat(HarnessChat):
    """The sample's messages are the whole transcript, also where the model is shown only the latest."""

    def __init__(self, seat: Seat, state: TaskState) -> None:
        super().__init__(seat)
        self._state = state
        model = get_model()
        self._model = _Model(model.api, model.config, model.model_args)
        system = system_prompt(seat, notes="")
        self._system: list[ChatMessage] = [ChatMessageSystem(content=system)] if system else []
        state.messages = list(self._system)
        self._first_shown = len(self._system)
        by_tools = seat.game.style.replies == "tools"
        self._tools = [_tool_def(seat, tool) for tool in seat.tools if by_tools]

    def add_user_message(self, observation: Observation) -> None:
        self._state.messages.append(ChatMessageUser(content=_content(observation)))

    def forget(self) -> None:
        self._first_shown = len(self._state.messages)

    async def ask(self) -> Turn:
        state = self._state
        messages = [*self._system, *state.messages[self._first_shown :]]
        try:
            state.output = output = await self._model.generate(messages, self._tools)
        except (LimitExceededError, ModelRefusalError):  # The user asked Inspect for these.
            raise
        except Exception as error:  # Inspect has already retried what is worth it.
            if _is_overflow(error):
                raise ContextFull from error
            if REFUSAL.search(_provider_message(error)):
                return Turn(usage=Usage(cost_usd=None))
            raise ProviderFault(_provider_message(error)) from error
        usage = _usage(output.usage)
        stop_reason = output.stop_reason if output.choices else "unknown"
        if stop_reason == "model_length" or is_overflow(output.error or ""):
            raise ContextFull
        is_unfinished = stop_reason == "unknown" and ModelName(self._model).api not in _GIVE_NO_STOP_REASON
        if is_unfinished or (output.error and stop_reason != "content_filter"):
            raise FailedRequest(
                output.error or "The provider did not say that the reply was finished.", usage
            )
        state.messages.append(output.message)
        is_cut_off = stop_reason == "max_tokens"
        return Turn(text=output.completion, usage=usage, truncated=is_cut_off, model=output.model)

    async def make_calls(self) -> Observation | None:
        answers, _ = await execute_tools(self._state.messages, self._tools)
        self._state.messages.extend(answers)
        return self.seat.observation if answers else None


class _Model(Model):
    def should_retry(self, ex: BaseException) -> bool:
        """Inspect would retry for ever an overflow that comes as a 429 or a 500."""
        return not _is_overflow(ex) and super().should_retry(ex)


def _provider_message(error: BaseException) -> str:
    """Inspect's own text quotes the request, whose words are not the provider's."""
    return str(getattr(error, "provider_message", None) or error)


def _is_overflow(error: BaseException) -> bool:
    return is_overflow(_provider_message(error), getattr(error, "status_code", None))


def _content(observation: Observation) -> Any:
    images = [ContentImage(image=data_url(image)) for image in observation.images]
    return [ContentText(text=observation.text), *images] if images else observation.text


def _usage(usage: ModelUsage | None) -> Usage:
    """Inspect leaves cached tokens out of the input."""
    if usage is None:
        return Usage(cost_usd=None)
    cached = usage.input_tokens_cache_read or 0
    all_input = usage.input_tokens + cached + (usage.input_tokens_cache_write or 0)
    return Usage(all_input, cached, usage.output_tokens, usage.reasoning_tokens or 0, usage.total_cost)


def _tool_def(seat: Seat, tool: Tool) -> ToolDef:
    async def execute(**kwargs: Any) -> Any:
        observation = await call_tool(seat, tool.name, kwargs)
        if observation.is_error:
            raise ToolError(observation.text)
        return _content(observation)

    schema = _plain(tool.parameters, tool.parameters.get("$defs", {}))
    for name, parameter in schema["properties"].items():
        parameter.setdefault("description", name)  # Inspect refuses a parameter without one.
    parameters = ToolParams(properties=schema["properties"], required=schema.get("required", []))
    return ToolDef(execute, tool.name, tool.description or tool.name, parameters, max_output=_NO_OUTPUT_LIMIT)


def _plain(schema: Any, definitions: dict[str, Any]) -> Any:
    """Rewrite `$ref`, `const`, `oneOf` and `prefixItems`, which Inspect drops for most providers."""
    if not isinstance(schema, dict):
        return schema
    plain = dict(schema)
    if name := plain.pop("$ref", "").rpartition("/")[2]:
        inner = {other: value for other, value in definitions.items() if other != name}  # Ends a recursion.
        return _plain(definitions.get(name, {}) | plain, inner)
    if "const" in plain:
        plain["enum"] = [plain.pop("const")]
    if "prefixItems" in plain:
        plain["items"] = {"anyOf": plain.pop("prefixItems")}
    for key in plain.keys() & {"items", "additionalProperties"}:
        plain[key] = _plain(plain[key], definitions)
    if choices := plain.pop("anyOf", None) or plain.pop("oneOf", None):
        plain["anyOf"] = [_plain(choice, definitions) for choice in choices]
    if "properties" in plain:
        plain["properties"] = {key: _plain(value, definitions) for key, value in plain["properties"].items()}
    return plain
