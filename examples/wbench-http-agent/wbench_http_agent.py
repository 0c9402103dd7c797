"""An adapter for a policy behind an HTTP endpoint.

Each turn posts the instructions, the tools and the latest observation as JSON. The endpoint answers
`{"tool": NAME, "arguments": {...}}`, or `{}` to stop.
"""

import asyncio
import functools
import json
import urllib.request

import attrs

import wbench


@attrs.frozen
class HttpAgent(wbench.Agent):
    """Asks an HTTP endpoint for each move."""

    name = "http"

    url: str | None = wbench.option(None, "The endpoint.")

    def check(self, game: wbench.Game) -> None:
        if not (self.url or "").startswith(("http://", "https://")):
            raise wbench.UsageError("The agent http needs -a url=http://HOST:PORT/PATH.")

    async def play(self, seat: wbench.Seat) -> None:
        while not seat.over:
            move = (await seat.turn(functools.partial(asyncio.to_thread, self._ask, seat))).state
            if "tool" not in move:
                return
            await seat.call(move["tool"], move.get("arguments"))

    def _ask(self, seat: wbench.Seat) -> wbench.Turn:
        question = {
            "instructions": seat.instructions,
            "tools": [{"name": t.name, "about": t.description, "schema": t.parameters} for t in seat.tools],
            "text": seat.observation.text,
            "data": seat.observation.data,
        }
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(str(self.url), json.dumps(question).encode(), headers)
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                return wbench.Turn(state=json.load(response))
        except (OSError, ValueError) as error:
            raise wbench.ProviderFault(f"The endpoint failed: {error}") from None


@wbench.hookimpl
def wbench_agents() -> list[type[wbench.Agent]]:
    return [HttpAgent]
