"""An episode's observations and tools in Inspect's terms."""

from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    ContentImage,
    ContentText,
    ModelUsage,
    execute_tools,
    get_model,
)
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolDef, ToolError, ToolParams

from wbench import Observation, Seat, Tool, Turn, Usage
from wbench_adapters.bridging.conversation import ContextFull, call_tool
from wbench_adapters.bridging.wording import data_url
from wbench_adapters.llm.prompts import system_prompt

_UNCUT = 0


class InspectChat:
    """The sample's messages are the whole transcript, also where the model is shown only the latest."""

    def __init__(self, seat: Seat, state: TaskState) -> None:
        self._state = state
        system = system_prompt(seat, notes="")
        self._system: list[ChatMessage] = [ChatMessageSystem(content=system)] if system else []
        state.messages = list(self._system)
        self._first_shown = len(self._system)
        by_tools = seat.game.style.replies == "tools"
        self._tools = [_tool_def(seat, tool) for tool in seat.tools if by_tools]

    def tell(self, observation: Observation) -> None:
        self._state.messages.append(ChatMessageUser(content=_content(observation)))

    def forget(self) -> None:
        self._first_shown = len(self._state.messages)

    async def ask(self) -> Turn:
        state = self._state
        messages = [*self._system, *state.messages[self._first_shown :]]
        state.output = output = await get_model().generate(messages, self._tools)
        if output.stop_reason == "model_length":
            raise ContextFull
        state.messages.append(output.message)
        return Turn(text=output.completion, usage=_usage(output.usage or ModelUsage()))

    async def make_calls(self) -> bool:
        answers, _ = await execute_tools(self._state.messages, self._tools)
        self._state.messages.extend(answers)
        return bool(answers)


def _content(observation: Observation) -> Any:
    images = [ContentImage(image=data_url(image)) for image in observation.images]
    return [ContentText(text=observation.text), *images] if images else observation.text


def _usage(usage: ModelUsage) -> Usage:
    """Inspect leaves cached tokens out of the input."""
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
    return ToolDef(execute, tool.name, tool.description or tool.name, parameters, max_output=_UNCUT)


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
