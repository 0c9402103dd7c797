"""The command with the toy games installed, for tests that need a process of its own."""

import sys

import attrs

import wbench
from tests import toy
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


class _Hooks:
    @wbench.hookimpl
    def wbench_games(self):
        return [Growing]


if __name__ == "__main__":
    wbench.registry().register(toy, "toy")
    wbench.registry().register(_Hooks(), "growing")
    main()
