"""The two waldos of a witness. Red leads, and may once call on blue, for which it waits between two syncs."""

from collections.abc import Iterator, Sequence
from random import Random

from wbench_spacechem.generator.grid import SQUARES, distances_from
from wbench_spacechem.generator.track import StuckError, Track
from wbench_spacechem.model.solution import Direction, Instruction, Op, Waldo

_MAX_RANDOM_TOLL = 2
_INPUT_TOLL = 4  # An atom can be grabbed only on a square that the track has not used.
_START_DISTANCES = (2, 3)
_IDLE_BLUE = Instruction(Waldo.BLUE, Op.START, 0, 0, Direction.LEFT)


class Crew:
    """`track` is that of the waldo at work."""

    def __init__(self, rng: Random, input_squares: Sequence[int], first_square: int) -> None:
        self._rng = rng
        self._tolls = {square: rng.randint(0, _MAX_RANDOM_TOLL) for square in SQUARES}
        self._tolls.update(dict.fromkeys(input_squares, _INPUT_TOLL))
        self._input_squares = input_squares
        self.track = self._red = self._start_near(Waldo.RED, first_square)
        self._blue: Track | None = None

    @property
    def can_call_blue(self) -> bool:
        return self._blue is None

    def call_blue(self, near: int) -> None:
        """Let blue do the rest of this lap. Red must be empty-handed."""
        if not self.can_call_blue:
            raise StuckError
        self._red.queue(Op.SYNC)
        self._red.queue(Op.SYNC)
        self._red.close()
        self.track = self._blue = self._start_near(Waldo.BLUE, near)
        self._blue.queue(Op.SYNC)

    def end_lap(self) -> None:
        if self.track is self._blue:
            self.track.queue(Op.SYNC)
        self.track.close()
        self.track = self._red

    def instructions(self, sensed_element: int) -> Iterator[Instruction]:
        yield from self._red.instructions(sensed_element)
        yield from self._blue.instructions(sensed_element) if self._blue else [_IDLE_BLUE]

    def _start_near(self, waldo: Waldo, near: int) -> Track:
        distances = distances_from(near)
        starts = [it for it in SQUARES if distances[it] in _START_DISTANCES and it not in self._input_squares]
        if not starts:
            raise StuckError
        return Track(waldo, self._rng.choice(starts), self._tolls)
