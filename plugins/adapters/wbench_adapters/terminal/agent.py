"""The agent `person`."""

import contextlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

import attrs

from wbench import Agent, Game, Play, Seat, option


@attrs.frozen
class Person(Agent):
    """A person at the terminal; see wbench play."""

    name = "person"
    repeatable = False
    max_jobs = 1

    label_: str | None = option(None, "The player's name in the results.")

    @property
    def label(self) -> str:
        return self.label_ or self.name

    async def play(self, seat: Seat) -> None:
        async with self.open(seat.game) as play:
            await play(seat)

    @contextlib.asynccontextmanager
    async def open(self, game: Game) -> AsyncIterator[Play]:
        from wbench_adapters.terminal.console import Console

        with tempfile.TemporaryDirectory(prefix="wbench-") as pictures:
            yield Console(Path(pictures)).play
