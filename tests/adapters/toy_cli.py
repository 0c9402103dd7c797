"""The command with the toy games installed, for tests that need a process of its own."""

import sys
from pathlib import Path

import attrs

import wbench
from tests import toy
from tests.processes import wait_until
from wbench.cli import main

COMMAND = [sys.executable, "-m", "tests.adapters.toy_cli"]


class _GrowingSession(toy.SumSession):
    def offers(self, tool):
        return tool != "hint" or self.puzzle.id != "p.1"

    @wbench.tool
    def hint(self) -> str:
        """Get a hint."""
        return "Add."


@attrs.frozen
class Growing(toy.Sums):
    """Its later puzzles offer one more tool."""

    name = "growing"

    def start(self, puzzle, seed):
        return _GrowingSession(self, puzzle)


@attrs.frozen
class Slow(toy.Sums):
    """Each step of its loading waits for a file of that name in the folder `gates`."""

    name = "slow"

    gates: Path = wbench.option(Path(), "The folder.")

    def puzzles(self, suite):
        wait_until((self.gates / "puzzles").exists)
        return super().puzzles(suite)

    def warm_up(self):
        wait_until((self.gates / "warm_up").exists)


class _Hooks:
    @wbench.hookimpl
    def wbench_games(self):
        return [Growing, Slow]


if __name__ == "__main__":
    wbench.registry().register(toy, "toy")
    wbench.registry().register(_Hooks(), "growing")
    main()
