"""The loop that plays one episode.

On resuming, it runs again from the top on logged replies and results. So whatever else shaped a request, the
clock and any shortening, is kept in that turn's state, and nothing older is.
"""

import attrs
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

import wbench
from wbench_adapters.llm import prompts
from wbench_adapters.models import replies
from wbench_adapters.models.client import Client, ContextOverflow
from wbench_adapters.llm.conversation import Answer, Conversation
from wbench_adapters.llm.script import SCRIPT_TOOL, Sandbox


async def play(client: Client, sandbox: Sandbox | None, notes: str, seat: wbench.Seat) -> None:
    await _Player(client, sandbox, notes, seat).play()


def offered_tools(seat: wbench.Seat, sandbox: Sandbox | None) -> list[ToolDefinition]:
    if seat.game.style.replies == "text":
        return []
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=dict(tool.parameters),
            strict=False,
        )
        for tool in seat.tools
    ]
    return [*tools, sandbox.tool] if sandbox and all(tool.name != SCRIPT_TOOL for tool in tools) else tools


class _Player:
    def __init__(self, client: Client, sandbox: Sandbox | None, notes: str, seat: wbench.Seat) -> None:
        self._client, self._seat, self._style = client, seat, seat.game.style
        self._system = prompts.system_prompt(seat, notes)
        self._conversation = Conversation(self._system, [Answer(seat.briefing)])
        self._reminders = 0
        self._new_reply: ModelResponse | None = None
        tools = offered_tools(seat, sandbox)
        self._sandbox = sandbox if sandbox and sandbox.tool in tools else None
        self._tools = ModelRequestParameters(function_tools=tools)

    async def play(self) -> None:
        while True:
            self._new_reply = None
            turn = await self._seat.turn(self._ask)
            state = turn.state
            reply = self._new_reply or replies.reply_from_json(state["reply"])
            answers = await self._act_on(reply)
            if self._seat.over:
                return
            if self._style.history == "kept":
                self._conversation.add_turn(
                    state.get("dropped", 0), state["footer"], reply, turn.usage, answers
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
            except ContextOverflow as overflow:
                if dropped == conversation.turns:
                    message = f"Even without earlier turns, the prompt overflows the context. {overflow}"
                    raise wbench.ProviderFault(message) from None
                dropped = conversation.halve(dropped)
        replies.mend(reply)
        self._new_reply = reply
        if reply.finish_reason == "content_filter":
            seat.note("refusal", "The model or its provider refused to reply.")
        elif reply.finish_reason == "length":
            seat.note("cut_off", "The reply reached the limit on its length.")
        return wbench.Turn(
            text=reply.text or "",
            reasoning=reply.thinking or "",
            usage=self._client.meter.usage(reply.usage),
            state={"footer": footer, "reply": replies.reply_to_json(reply)}
            | ({"dropped": dropped} if dropped else {}),
        )

    async def _announce_shortening(self, dropped: int) -> str:
        seat, turns = self._seat, self._conversation.turns
        seat.note("shortened", f"Dropped the oldest {dropped} of {turns} turns to fit the context window.")
        notice = prompts.shortened(await seat.recap())
        # A game of text may show its state only in its last message.
        is_state_lost = dropped == turns and self._style.replies == "text"
        return prompts.paragraphs(notice, seat.observation.text if is_state_lost else "")

    async def _act_on(self, reply: ModelResponse) -> list[Answer]:
        if self._style.replies == "text":
            # Calls to tools that were never offered would each need a result.
            reply.parts = [part for part in reply.parts if not isinstance(part, ToolCallPart)]
            return [Answer(await self._seat.reply(reply.text or ""))]
        if calls := reply.tool_calls:
            self._reminders = 0
            return [Answer(await self._call(call), call) for call in calls]
        if self._reminders == prompts.MAX_REMINDERS:
            await self._seat.end("idle")
            return []
        self._reminders += 1
        return [Answer(self._remind(was_cut_off=reply.finish_reason == "length"))]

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
            arguments = replies.parse_arguments(call)
        except ValueError as error:
            if not (self._sandbox and is_script):
                await self._seat.call(call.tool_name, call.args)  # It is refused, and counted as such.
            return wbench.Observation(f"{prompts.BAD_JSON} ({error})", is_error=True)
        if self._sandbox and is_script:
            return await self._sandbox.run(self._seat, arguments)
        return await self._seat.call(call.tool_name, arguments)
