"""A witness's features. Each gets its place when a step first needs it."""

from collections.abc import Iterator, Mapping

from wbench_spacechem.generator.compounds import MAX_ORDER, Compound
from wbench_spacechem.generator.grid import FLOOR, SQUARES, STEPS, cell_of
from wbench_spacechem.generator.recipes import Step
from wbench_spacechem.generator.track import StuckError
from wbench_spacechem.model.chemistry import ELEMENTS
from wbench_spacechem.model.solution import Direction, Feature, FeatureKind, Op

_RIGHT, _DOWN = STEPS[Direction.RIGHT], STEPS[Direction.DOWN]
_LASER_OPS = (Op.FUSE, Op.SPLIT)
_BONDER_COST = 5

Places = Mapping[int, int]
"""The square of each atom in the reactor."""


class Features:
    """Bonders, and at most one `other` feature."""

    def __init__(self, bonders: int, other: FeatureKind | None) -> None:
        self._bonder_count, self._other = bonders, other
        self._bonders: list[int] = []
        self._other_squares: list[int] = []
        self._banned: set[tuple[int, int]] = set()
        """Neighbouring squares whose atoms an earlier bond command would have changed by mistake."""

    def place_sensor(self, square: int) -> None:
        self._other_squares = [square]

    def squares_for(self, op: Op) -> list[int]:
        """Where the features for a command stand so far."""
        return self._other_squares if op in _LASER_OPS else self._bonders

    def price(self, step: Step, mixture: Compound, places: Places) -> int | None:
        """The cost of the features that the step needs with the atoms in these places, or None."""
        site = _site(step, places)
        if step.op in _LASER_OPS:
            is_blocked = step.op is Op.SPLIT and site[1] in places.values()
            is_free = site[1] in FLOOR and not any(square in self._bonders for square in site)
            is_laser = site[1] == site[0] + _RIGHT and self._other_squares in ([], list(site))
            return 0 if is_laser and is_free and not is_blocked else None
        new = [square for square in site if square not in self._bonders]
        bonders = self._bonders + new
        if len(bonders) > self._bonder_count or any(square in self._other_squares for square in new):
            return None
        if any(pair in self._banned for pair in _pairs(bonders)):
            return None
        on_bonders = {atom: square for atom, square in places.items() if square in bonders}
        return None if any(_side_effects(step, mixture, on_bonders)) else _BONDER_COST * len(new)

    def use(self, step: Step, mixture: Compound, places: Places) -> None:
        """Place what `price` has allowed."""
        site = _site(step, places)
        if step.op in _LASER_OPS:
            self._other_squares = list(site)
        else:
            self._bonders += [square for square in site if square not in self._bonders]
            self._banned.update(_side_effects(step, mixture, places))

    def finish(self) -> tuple[Feature, ...]:
        """Every feature, with the spare bonders where they pair with none."""
        for square in reversed(SQUARES):
            is_apart = not any(square + step in self._bonders for step in (0, *STEPS))
            if len(self._bonders) < self._bonder_count and is_apart and square not in self._other_squares:
                self._bonders.append(square)
        if len(self._bonders) < self._bonder_count:
            raise StuckError
        bonders = [Feature(FeatureKind.BONDER, *cell_of(square)) for square in self._bonders]
        others = [Feature(self._other, *cell_of(self._other_squares[0]))] if self._other else []
        return (*bonders, *others)


def _site(step: Step, places: Places) -> tuple[int, int]:
    return places[step.one], places[step.one] + _RIGHT if step.op is Op.SPLIT else places[step.other]


def _pairs(squares: list[int]) -> Iterator[tuple[int, int]]:
    return ((one, one + step) for one in squares for step in (_RIGHT, _DOWN) if one + step in squares)


def _side_effects(step: Step, mixture: Compound, places: Places) -> Iterator[tuple[int, int]]:
    """The pairs of squares, besides the step's own, on which bonders would change a bond."""
    atom_on = {square: atom for atom, square in places.items()}
    for pair in _pairs(list(atom_on)):
        atoms = atom_on[pair[0]], atom_on[pair[1]]
        order = mixture.order(*atoms)
        has_room = all(mixture.bond_total(it) < ELEMENTS[mixture.elements[it]].bond_limit for it in atoms)
        changes = order > 0 if step.op is Op.BOND_REMOVE else order < MAX_ORDER and has_room
        if changes and {*atoms} != {*step.atoms}:
            yield pair
