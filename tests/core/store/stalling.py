"""The agent that played the stored unfinished runs, under the release that wrote them."""

import os

import attrs

import wbench

SEEN = []


@attrs.frozen
class Stalling(wbench.Agent):
    """Hands in the game's examples. Its last request on the last puzzle fails while the provider is down."""

    name = "stalling"

    async def play(self, seat):
        async def cut_off():
            seat.note("cut_off", "The reply reached the limit on its length.")
            return wbench.Turn(usage=wbench.Usage(10, 0, 5, 0, 0.25))

        async def unpriced():
            if os.environ.get("PROVIDER_IS_DOWN") and seat.puzzle.id != "00150":
                raise wbench.ProviderFault("The provider is down.")
            return wbench.Turn(usage=wbench.Usage(10, 0, 5, 0, None))

        await seat.turn(cut_off)
        SEEN.append(seat.briefing.text)
        for file in sorted(seat.game.examples.rglob("*.txt")):
            if seat.puzzle.id in file.relative_to(seat.game.examples).as_posix():
                solution = seat.game.format.read(file.read_text(encoding="utf-8"), seat.puzzle)
                for call in seat.game.calls_for(seat.puzzle, solution):
                    SEEN.append((await seat.call(call.tool, call.arguments)).text)
        await seat.turn(unpriced)


@wbench.hookimpl
def wbench_agents():
    return [Stalling]
