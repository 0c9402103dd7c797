"""Agents that need no model. Each plays both modes."""

import asyncio
import random
from collections import deque

import attrs

from wbench import Agent, Seat
from wbench_sparc.formats.records import board_of
from wbench_sparc.game import Sparc
from wbench_sparc.model.board import Board, Line, Point
from wbench_sparc.model.walk import Walk, lanes


@attrs.frozen
class _Baseline(Agent):
    games = ("sparc",)

    @property
    def marks(self) -> tuple[str, ...]:
        return ("baseline",)


@attrs.frozen
class ShortestPath(_Baseline):
    """Takes a shortest way to the exit, around gaps, and ignores every other symbol."""

    name = "shortest"

    async def play(self, seat: Seat) -> None:
        await _hand_in(seat, _shortest_way(board_of(seat.puzzle)))


@attrs.frozen
class RandomWalker(_Baseline):
    """Makes random legal moves until it reaches the exit or is stuck."""

    name = "random"

    async def play(self, seat: Seat) -> None:
        game, rng = seat.game, random.Random(seat.seed)
        assert isinstance(game, Sparc)
        board = board_of(seat.puzzle)
        max_steps = game.max_steps if game.mode == "step" else len(lanes(board))
        walk = Walk(board, backtracking=game.backtracking, max_steps=max_steps)
        trail = [board.start]
        while walk.legal and not walk.ending:
            walk.step(rng.choice(walk.legal))
            trail.append(walk.line[-1])
        await _hand_in(seat, tuple(trail))


@attrs.frozen
class Solver(_Baseline):
    """Searches for the shortest solution. It marks the ceiling."""

    name = "solver"

    @property
    def marks(self) -> tuple[str, ...]:
        return ("ceiling",)

    async def play(self, seat: Seat) -> None:
        from wbench_sparc.sim.solver import shortest_solution

        line = await asyncio.to_thread(shortest_solution, board_of(seat.puzzle))
        await _hand_in(seat, line or ())


async def _hand_in(seat: Seat, line: Line) -> None:
    for call in seat.game.calls_for(seat.puzzle, line):
        await seat.call(call.tool, call.arguments)


def _shortest_way(board: Board) -> Line:
    ways: dict[Point, Line] = {board.start: (board.start,)}
    queue = deque(ways)
    while queue:
        point = queue.popleft()
        for neighbour in lanes(board)[point].values():
            if neighbour not in ways:
                ways[neighbour] = (*ways[point], neighbour)
                queue.append(neighbour)
    return ways.get(board.exit, ())
