"""The loop that plays one episode.

On resuming, it runs again from the top on logged replies and results. So whatever else shaped a request, the
clock and any shortening, is kept in that turn's state, and nothing older is.
"""

import attrs
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import ToolDefinition

import wbench
from wbench_adapters.llm import prompts
from wbench_adapters.llm.conversation import Answer, Conversation
from wbench_adapters.llm.script import SCRIPT_TOOL, Sandbox
from wbench_adapters.models import Client, ContextOverflow, Reply
from wbench_adapters.models.messages import definition_of
from wbench_adapters.models.replies import parse_arguments


def offered_tools(seat: wbench.Seat, sandbox: Sandbox | None) -> list[ToolDefinition]:
    if seat.game.style.replies == "text":
        return []
    tools = [definition_of(tool) for tool in seat.tools]
    return [*tools, sandbox.tool] if sandbox and all(tool.name != SCRIPT_TOOL for tool in tools) else tools


class Player:
    def __init__(self, client: Client, sandbox: Sandbox | None, notes: str, seat: wbench.Seat) -> None:
        self._client, self._seat, self._style = client, seat, seat.game.style
        self._system = prompts.system_prompt(seat, notes)
        self._conversation = Conversation(self._system, [Answer(seat.briefing)])
        self._reminders = 0
        self._new_reply: Reply | None = None
        self._tools = offered_tools(seat, sandbox)
        self._sandbox = sandbox if sandbox and sandbox.tool in self._tools else None

    async def play(self) -> None:
        while True:
            self._new_reply = None
            turn = await self._seat.turn(self._ask)
            state = turn.state
            reply = self._new_reply or Reply.from_turn(turn)
            answers = await self._act_on(reply)
            if self._seat.over:
                return
            if self._style.history == "kept":
                self._conversation.add_turn(
                    state.get("dropped", 0), state["footer"], reply.message, turn.usage, answers
                )
            else:
                self._conversation = Conversation(self._system, [Answer(answers[-1].observation)])

    async def _ask(self) -> wbench.Turn:
        seat, conversation, room = self._seat, self._conversation, self._client.max_input_tokens
        # A game of text may well be over after one reply.
        will_go_on = self._style.history == "kept" and (
            self._style.replies == "tools" or conversation.turns > 0
        )
        dropped = 0
        while room and conversation.tokens(dropped) > room and dropped < conversation.turns:
            dropped = conversation.halve(dropped)
        while True:
            notice = await self._announce_shortening(dropped) if dropped else ""
            footer = prompts.paragraphs(notice, prompts.clock_line(seat))
            messages = conversation.messages(dropped, footer)
            try:
                reply = await self._client.request(seat, messages, self._tools, will_go_on)
                break
            except ContextOverflow:
                if dropped == conversation.turns:
                    raise
                dropped = conversation.halve(dropped)
        self._new_reply = reply
        return reply.to_turn(footer=footer, dropped=dropped) if dropped else reply.to_turn(footer=footer)

    async def _announce_shortening(self, dropped: int) -> str:
        seat, turns = self._seat, self._conversation.turns
        seat.note("shortened", f"Dropped the oldest {dropped} of {turns} turns to fit the context window.")
        notice = prompts.shortened(await seat.recap())
        # A game of text may show its state only in its last message.
        is_state_lost = dropped == turns and self._style.replies == "text"
        return prompts.paragraphs(notice, seat.observation.text if is_state_lost else "")

    async def _act_on(self, reply: Reply) -> list[Answer]:
        if self._style.replies == "text":
            # Calls to tools that were never offered would each need a result.
            reply.message.parts = [part for part in reply.message.parts if not isinstance(part, ToolCallPart)]
            return [Answer(await self._seat.reply(reply.text))]
        if calls := reply.calls:
            self._reminders = 0
            return [Answer(await self._call(call), call) for call in calls]
        if self._reminders == prompts.MAX_REMINDERS:
            await self._seat.end("idle")
            return []
        self._reminders += 1
        return [Answer(self._remind(was_cut_off=reply.truncated))]

    def _remind(self, was_cut_off: bool) -> wbench.Observation:
        text = prompts.paragraphs(prompts.CUT_OFF if was_cut_off else "", prompts.REMINDER)
        self._seat.note("reminder", text)
        if self._style.history == "kept":
            return wbench.Observation(text)
        latest = self._seat.observation
        return attrs.evolve(latest, text=prompts.paragraphs(latest.text, text))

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
