"""The agent and its own options."""

import contextlib
import functools
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import attrs
from attrs.validators import gt, le

import wbench
from wbench import option
from wbench_adapters.llm import loop, prompts
from wbench_adapters.models import ModelAgent

if TYPE_CHECKING:
    from wbench_adapters.llm.script import Sandbox
    from wbench_adapters.models import Client


@attrs.frozen(kw_only=True)
class LlmAgent(ModelAgent):
    """A language model of any large provider, or on any OpenAI-compatible server."""

    name = "llm"
    offers_tools = True
    packages = (*ModelAgent.packages, "pydantic-monty")

    notes: str = option("", "Advice to add to the system prompt, such as 'Run drafts early.'")
    script: bool = option(True, "Offer the scripting tool in games that are played by tools.")
    script_seconds: float = option(10.0, "The time that a script may compute for.", gt(0), le(3600))

    @property
    def label(self) -> str:
        return self.model_label

    @property
    def marks(self) -> tuple[str, ...]:
        return ("notes",) if self.notes else ()

    def preview(self, seat: wbench.Seat) -> tuple[str, list[str]]:
        from wbench_adapters.llm.player import offered_tools

        system = prompts.system_prompt(seat, self.notes)
        prompt = prompts.paragraphs(system, seat.briefing.text, prompts.clock_line(seat))
        return prompt, [tool.name for tool in offered_tools(seat, self._new_sandbox())]

    @contextlib.asynccontextmanager
    async def open(self, game: wbench.Game) -> AsyncIterator[wbench.Play]:
        async with self.connect(game) as client, self._new_sandbox() or contextlib.nullcontext() as sandbox:
            yield functools.partial(self.play_with, client, sandbox=sandbox)

    async def play_with(self, client: "Client", seat: wbench.Seat, sandbox: "Sandbox | None" = None) -> None:
        from wbench_adapters.llm.player import Player

        await loop.play(seat, Player(client, sandbox, self.notes, seat))

    def _new_sandbox(self) -> "Sandbox | None":
        from wbench_adapters.llm.script import Sandbox

        return Sandbox(self.script_seconds) if self.script else None
