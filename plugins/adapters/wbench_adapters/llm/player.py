"""The agent's side of the loop: its conversation, its requests and its calls.

On resuming, the loop runs again from the top on logged replies and results. So whatever else shaped a
request, the clock and any shortening, is kept in that turn's state, and nothing older is.
"""

from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import ToolDefinition

import wbench
from wbench_adapters.llm import prompts
from wbench_adapters.llm.conversation import Answer, Conversation
from wbench_adapters.llm.script import SCRIPT_TOOL, Sandbox
from wbench_adapters.models import Client, ContextOverflow, Reply
from wbench_adapters.models.dialects import PromptCut
from wbench_adapters.models.messages import definition_of
from wbench_adapters.models.replies import parse_arguments

_UNREADABLE = "(unreadable)"


def offered_tools(seat: wbench.Seat, sandbox: Sandbox | None) -> list[ToolDefinition]:
    if seat.game.style.replies == "text":
        return []
    tools = [definition_of(tool) for tool in seat.tools]
    return [*tools, sandbox.tool] if sandbox and all(tool.name != SCRIPT_TOOL for tool in tools) else tools


class Player:
    """A `Chat`."""

    def __init__(self, client: Client, sandbox: Sandbox | None, notes: str, seat: wbench.Seat) -> None:
        self._client, self._seat, self._style = client, seat, seat.game.style
        self._system = prompts.system_prompt(seat, notes)
        self._tools = offered_tools(seat, sandbox)
        self._sandbox = sandbox if sandbox and sandbox.tool in self._tools else None
        self._reply: Reply | None = None
        self.forget()

    def tell(self, observation: wbench.Observation) -> None:
        self._conversation.add_answer(Answer(observation))

    def forget(self) -> None:
        self._conversation = Conversation(self._system, self._client.binds_thinking)

    async def take_turn(self) -> wbench.Turn:
        self._reply = None
        turn = await self._seat.turn(self._ask)
        self._reply = reply = self._reply or Reply.from_turn(turn)
        if self._style.replies == "text":
            # Calls to tools that were never offered would each need a result.
            reply.message.parts = [part for part in reply.message.parts if not isinstance(part, ToolCallPart)]
        self._conversation.add_reply(turn.state.get("dropped", 0), turn.state["footer"], reply)
        self._conversation.window = turn.state.get("window", self._conversation.window)
        return turn

    async def make_calls(self) -> wbench.Observation | None:
        assert self._reply
        answers = [Answer(await self._call(call), call) for call in self._reply.calls]
        if self._reply.unreadable_call and not answers:
            await self._seat.call(_UNREADABLE)  # It is refused, and counted as such.
            text = f"{prompts.UNREADABLE_CALL} {self._reply.unreadable_call}"
            answers = [Answer(wbench.Observation(text, is_error=True))]
        for answer in answers:
            self._conversation.add_answer(answer)
        return answers[-1].observation if answers else None

    async def _ask(self) -> wbench.Turn:
        seat, client, conversation = self._seat, self._client, self._conversation
        # A game of text may well be over after one reply.
        will_go_on = self._style.history == "kept" and (
            self._style.replies == "tools" or conversation.turns > 0
        )
        room = client.room_in(conversation.window) if conversation.window else client.max_input_tokens
        dropped = 0
        state: dict[str, int] = {}
        while room and conversation.tokens(dropped) > room and dropped < conversation.turns:
            dropped = conversation.halve(dropped)
        while True:
            if dropped:
                state["dropped"] = dropped
            notice = await self._announce_shortening(dropped) if dropped else ""
            footer = prompts.paragraphs(notice, prompts.clock_line(seat))
            messages = conversation.messages(dropped, footer)
            least = conversation.least_tokens() if client.may_cut_prompts and not dropped else 0
            try:
                self._reply = await client.request(seat, messages, self._tools, will_go_on, least)
                return self._reply.to_turn(footer=footer, **state)
            except ContextOverflow as overflow:
                if dropped == conversation.turns:
                    raise
                if isinstance(overflow, PromptCut):  # A cut prompt is paid for. Forestall the next.
                    state["window"] = least
                dropped = conversation.halve(dropped)

    async def _announce_shortening(self, dropped: int) -> str:
        seat, turns = self._seat, self._conversation.turns
        seat.note("shortened", f"Dropped the oldest {dropped} of {turns} turns to fit the context window.")
        notice = prompts.shortened(await seat.recap())
        # A game of text may show its state only in its last message.
        is_state_lost = dropped == turns and self._style.replies == "text"
        return prompts.paragraphs(notice, seat.observation.text if is_state_lost else "")

    async def _call(self, call: ToolCallPart) -> wbench.Observation:
        is_script = call.tool_name == SCRIPT_TOOL
        try:
            arguments = parse_arguments(call)
        except ValueError as error:
            if not (self._sandbox and is_script):
                await self._seat.call(call.tool_name, call.args)  # It is refused, and counted as such.
            return wbench.Observation(f"{prompts.BAD_JSON} ({error})", is_error=True)
        if self._sandbox and is_script:
            return await self._sandbox.run(self._seat, arguments)
        return await self._seat.call(call.tool_name, arguments)
