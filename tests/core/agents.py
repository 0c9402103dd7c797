"""Agents that stand in for a model, and a command line that has them, for tests that kill processes."""

import asyncio
import functools
import os
from pathlib import Path

import attrs

import wbench
from tests import toy
from wbench.cli import main


@attrs.frozen
class Thinker(wbench.Agent):
    """Hands in ever finer splits. Each reply costs ten cents, and is first written to `bill`."""

    name = "thinker"

    bill: Path | None = wbench.option(None, "Gets a line for each request.")
    delay: float = wbench.option(0.0, "Seconds for each reply.")
    price: float | None = wbench.option(0.1, "Of each reply.")
    outage: Path | None = wbench.option(None, "While this file exists, the third request fails.")
    rejects: tuple[str, ...] = wbench.option((), "Puzzles whose first request is always rejected.")

    async def play(self, seat):
        for parts in (1, 2, 3, 4):
            turn = await seat.turn(functools.partial(self.ask, seat, parts))
            await seat.call("edit", turn.state)
            await seat.call("run")

    async def ask(self, seat, parts):
        if parts == 3 and self.outage and self.outage.exists():
            raise wbench.ProviderFault("The provider is down.")
        if seat.puzzle.id in self.rejects:
            raise wbench.RequestRejected("Bad input.")
        if self.bill:
            with self.bill.open("a") as file:
                file.write(f"{seat.puzzle.id} {parts} {os.getpid()}\n")
        await asyncio.sleep(self.delay)
        terms = [seat.briefing.data["target"] // parts] * parts
        return wbench.Turn(
            text="Try this.", usage=wbench.Usage(10, 0, 5, 0, self.price), state={"terms": terms}
        )


class Hooks:
    @staticmethod
    @wbench.hookimpl
    def wbench_agents():
        return [Thinker]


def scripted(play, **fields):
    """An agent that plays with this function."""
    return type("Scripted", (wbench.Agent,), {"name": "scripted", "play": staticmethod(play), **fields})()


def requests(bill):
    return [tuple(line.split()[:2]) for line in bill.read_text().splitlines()] if bill.exists() else []


def outcomes(run):
    """The results, without the one field that a disturbance may change."""
    return [attrs.evolve(result, resumes=0) for result in run.results]


if __name__ == "__main__":
    from tests.core import agents  # Under the name by which a Dask worker finds the agent.

    wbench.registry().register(toy, "toy")
    wbench.registry().register(agents.Hooks, "thinker")
    main()
