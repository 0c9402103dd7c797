"""One lap of a witness: carrying out a recipe's steps, from an empty reactor to an empty reactor."""

from collections.abc import Iterable, Iterator
from random import Random

from wbench_spacechem.generator.crew import Crew
from wbench_spacechem.generator.features import Features
from wbench_spacechem.generator.grid import (
    EMPTY_HANDS,
    FLOOR,
    OUT_ZONES,
    SQUARES,
    STEPS,
    WALLS,
    Load,
    fits_a_zone,
    mask_of,
    square_of,
)
from wbench_spacechem.generator.reactions import Reaction
from wbench_spacechem.generator.recipes import Reagent, Recipe, Step
from wbench_spacechem.generator.track import Pose, StuckError
from wbench_spacechem.model.solution import INPUT_OPS, OUTPUT_OPS, ZONE_SIZE, Op

_WORKPLACE = tuple(square_of(x, y) for y in range(1, 7) for x in range(1, 7))
_NEW_SITES = 6
_IN_PLACE_SHARE = 0.7
_IN_THE_WAY_COST = 16
_OFF_FEATURE_COST = 8
_CROWDED_SQUARES = range(16, 44)
"""Blue is called when red has used more squares than a number drawn from here."""
_OUT_ZONE_MASKS = tuple(map(mask_of, OUT_ZONES))


def places_of(feed: Reagent) -> dict[int, int]:
    """The square on which each atom of an input appears."""
    return {atom: square_of(x, y + ZONE_SIZE * feed.zone) for atom, (x, y) in feed.shape.items()}


class Lap:
    """A molecule is input when a step first needs it, and delivered once no step is left for it."""

    def __init__(
        self, rng: Random, reaction: Reaction, recipe: Recipe, crew: Crew, features: Features
    ) -> None:
        self._rng, self._products, self._crew, self._features = rng, reaction.products, crew, features
        self._mixture = recipe.mixture.copy()
        self._steps = recipe.draw_order(rng)
        self._unfed = list(recipe.feeds)
        self._lying: dict[int, int] = {}
        self._load = EMPTY_HANDS
        self._crowded_squares = rng.choice(_CROWDED_SQUARES)

    def assume_first_feed(self) -> None:
        """Begin after a random input, which the laps for its molecules share."""
        self._lying = places_of(self._unfed.pop(0))

    def carry_out(self) -> None:
        while self._steps:
            step = self._steps[0]
            if step.op is Op.SPLIT or self._mixture.order(*step.atoms):
                self._work_on_one_piece(step)
            else:
                self._bring_together(step)
            del self._steps[0]
        self._free_hands()
        while self._lying:
            self._take(self._rng.choice(list(self._lying)))
            self._deliver()
        self._crew.end_lap()

    def _work_on_one_piece(self, step: Step) -> None:
        if step.one not in self._load:
            self._free_hands()
            self._clear_input(step.one)
            self._feed(step.one)
            if (
                self._features.price(step, self._mixture, self._lying) is not None
                and self._rng.random() < _IN_PLACE_SHARE
            ):
                self._react_lying(step)
                return
            self._take(step.one)
        self._react_at(step, self._priced(step, self._poses(step.one, self._sites(step))))

    def _bring_together(self, step: Step) -> None:
        def readiness(atom: int) -> tuple[bool, bool, bool, float]:
            is_on_feature = self._lying.get(atom) in self._features.squares_for(step.op)
            can_grab = atom in self._lying and bool(self._grips(atom))
            return atom in self._load, can_grab, not is_on_feature, self._rng.random()

        target, mover = sorted(step.atoms, key=readiness)
        self._clear_input(target, but=mover)
        self._take(mover)
        self._feed(target)
        if not (goals := self._dockings(step, mover, target)):
            self._drop(dict.fromkeys(self._poses(mover, self._sites(step)), 0))
            self._take(target)
            goals = self._dockings(step, target, mover)
        self._react_at(step, goals)

    def _dockings(self, step: Step, mover: int, target: int) -> dict[Pose, int]:
        piece = [self._lying[atom] for atom in self._mixture.piece(target)]
        poses = self._poses(mover, [self._lying[target] + step for step in STEPS])
        return self._priced(
            step, [it for it in poses if fits_a_zone([*piece, *self._load.placed(*it).values()])]
        )

    def _sites(self, step: Step) -> list[int]:
        return [*self._features.squares_for(step.op), *self._rng.sample(_WORKPLACE, _NEW_SITES)]

    def _poses(self, atom: int, squares: Iterable[int]) -> Iterator[Pose]:
        """Where the waldo can stand with this atom of its load on one of the squares."""
        blocked = mask_of(self._lying.values()) | WALLS
        for square in squares:
            for turn in self._load.turns:
                waldo = square - self._load.offsets[turn][atom]
                if waldo in FLOOR and not self._load.masks[turn] << waldo & blocked:
                    yield waldo, turn

    def _priced(self, step: Step, poses: Iterable[Pose]) -> dict[Pose, int]:
        goals = {}
        for pose in poses:
            price = self._features.price(step, self._mixture, self._lying | self._load.placed(*pose))
            if price is not None:
                goals[pose] = price + (0 if step.op is Op.BOND_ADD else self._hindrance(pose))
        return goals

    def _hindrance(self, pose: Pose) -> int:
        """The cost of leaving the load where an input is still to appear, or in an output zone."""
        covered = self._load.masks[pose[1]] << pose[0]
        blocks_input = any(covered & mask_of(places_of(feed).values()) for feed in self._unfed)
        is_in_output = any(not covered & ~zone for zone in _OUT_ZONE_MASKS)
        return _IN_THE_WAY_COST if blocks_input or is_in_output else 0

    def _react_at(self, step: Step, goals: dict[Pose, int]) -> None:
        if step.times > 1:  # A cell has one command, and a load would move on between two.
            self._put_down(goals)
            self._react_lying(step)
            return
        waldo, turn = self._go(goals, step.op)
        self._lying |= self._load.placed(waldo, turn)
        self._react(step)
        self._lift(waldo)

    def _react_lying(self, step: Step) -> None:
        for _ in range(step.times):
            self._crew.track.queue(step.op)
        self._react(step)

    def _react(self, step: Step) -> None:
        self._features.use(step, self._mixture, self._lying)
        step.apply(self._mixture)
        if step.op is Op.FUSE:
            del self._lying[step.one]
        elif step.op is Op.SPLIT:
            self._lying[step.other] = self._features.squares_for(step.op)[-1]

    def _feed_of(self, atom: int) -> Reagent | None:
        return next((feed for feed in self._unfed if atom in feed.shape), None)

    def _feed(self, atom: int) -> None:
        """Input the atom's molecule, unless that has been done."""
        if feed := self._feed_of(atom):
            places = places_of(feed)
            if mask_of(places.values()) & mask_of(self._lying.values()):
                raise StuckError
            self._unfed.remove(feed)
            self._lying |= places
            self._crew.track.queue(INPUT_OPS[feed.zone], mask_of(places.values()))

    def _clear_input(self, atom: int, but: int | None = None) -> None:
        """Move a piece off the squares on which the atom's molecule is to appear."""
        if feed := self._feed_of(atom):
            squares = places_of(feed).values()
            spared = [] if but is None else self._mixture.piece(but)
            if in_the_way := [it for it, at in self._lying.items() if at in squares and it not in spared]:
                self._take(in_the_way[0])
                self._free_hands()

    def _grips(self, atom: int) -> list[int]:
        squares = [self._lying[it] for it in self._mixture.piece(atom)]
        return [square for square in squares if square not in self._crew.track.used]

    def _take(self, atom: int) -> None:
        if atom in self._load:
            return
        self._free_hands()
        self._clear_input(atom)
        self._feed(atom)
        is_crowded = self._crew.can_call_blue and len(self._crew.track.used) > self._crowded_squares
        if is_crowded or not self._grips(atom):
            self._crew.call_blue(self._lying[atom])
        waldo, _ = self._crew.track.go({(square, 0): 0 for square in self._grips(atom)}, Op.GRAB)
        self._lift(waldo)

    def _lift(self, waldo: int) -> None:
        held = [
            it for atom, square in self._lying.items() if square == waldo for it in self._mixture.piece(atom)
        ]
        self._load = Load({atom: self._lying.pop(atom) - waldo for atom in held})

    def _free_hands(self) -> None:
        if not self._load:
            return
        for step in self._steps:
            if needed := [atom for atom in step.atoms if atom in self._load]:
                anywhere = [pose for pose in self._poses(needed[0], SQUARES) if pose[1] == 0]
                on_features = self._poses(needed[0], self._features.squares_for(step.op))
                self._drop(dict.fromkeys(anywhere, _OFF_FEATURE_COST) | dict.fromkeys(on_features, 0))
                return
        self._deliver()

    def _deliver(self) -> None:
        held = list(self._load.offsets[0])
        zone = self._products[self._mixture.part(held).key()].zone
        outside = ~_OUT_ZONE_MASKS[zone]
        poses = self._poses(held[0], OUT_ZONES[zone])
        self._go({(at, turn): 0 for at, turn in poses if not self._load.masks[turn] << at & outside}, Op.DROP)
        self._load = EMPTY_HANDS
        for atom in self._lying:
            if not mask_of(self._lying[it] for it in self._mixture.piece(atom)) & outside:
                raise StuckError  # The output would take this piece too.
        self._crew.track.queue(OUTPUT_OPS[zone])

    def _drop(self, goals: dict[Pose, int]) -> None:
        """Leave the load for later."""
        self._put_down({pose: cost + self._hindrance(pose) for pose, cost in goals.items()})

    def _put_down(self, goals: dict[Pose, int]) -> None:
        self._lying |= self._load.placed(*self._go(goals, Op.DROP))
        self._load = EMPTY_HANDS

    def _go(self, goals: dict[Pose, int], op: Op) -> Pose:
        return self._crew.track.go(goals, op, self._load, mask_of(self._lying.values()))
