"""Recipes: the steps that turn some input molecules into products, with no thought of cells or waldos."""

import itertools
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from attrs import frozen

from wbench_spacechem.generator.compounds import VALENCES, Compound
from wbench_spacechem.generator.shapes import Shape
from wbench_spacechem.model.solution import Op


class Step(NamedTuple):
    """A bond raised or lowered `times` times, `one` fused into `other`, or `other` split off `one`."""

    op: Op
    one: int
    other: int
    times: int = 1

    @property
    def atoms(self) -> tuple[int, int]:
        return self.one, self.other

    def apply(self, mixture: Compound) -> None:
        if self.op is Op.FUSE:
            mixture.elements[self.other] += mixture.elements.pop(self.one)
            del mixture.bonds[self.one]
        elif self.op is Op.SPLIT:
            mixture.elements[self.other], mixture.bonds[self.other] = mixture.elements[self.one] // 2, {}
            mixture.elements[self.one] -= mixture.elements[self.other]
        else:
            mixture.change_bond(self.one, self.other, self.times if self.op is Op.BOND_ADD else -self.times)


class Reagent(NamedTuple):
    """A molecule as an input zone gives it."""

    zone: int
    compound: Compound
    shape: Shape


@frozen
class Recipe:
    """`mixture` holds a copy of each of the `feeds`, whose shapes go by the mixture's numbers.

    `steps` are in an order that works: bonds lowered, then a laser, then bonds raised.
    """

    feeds: tuple[Reagent, ...]
    mixture: Compound
    steps: tuple[Step, ...]
    products: tuple[Compound, ...]

    def draw_order(self, rng: Random) -> list[Step]:
        """The steps in an order that builds on one piece and breaks nothing before it is needed."""
        mixture, left = self.mixture.copy(), list(self.steps)
        ordered: list[Step] = []

        def take(step: Step) -> None:
            for earlier in left[: left.index(step)]:
                if (
                    earlier in left
                    and earlier.op is not step.op
                    and not {*earlier.atoms}.isdisjoint(step.atoms)
                ):
                    take(earlier)
            if step.op is Op.BOND_ADD and _closes_ring(mixture, step.one, step.other):
                for cut in [it for it in left if it.op is Op.BOND_REMOVE]:
                    take(cut)
            left.remove(step)
            ordered.append(step)
            step.apply(mixture)

        while left:
            last_kind = [step for step in left if step.op is left[-1].op]
            in_hand = mixture.piece(ordered[-1].other) if ordered else []
            take(
                rng.choice([it for it in last_kind if it.one in in_hand or it.other in in_hand] or last_kind)
            )
        return ordered


def draw_recipe(rng: Random, reagents: Sequence[Reagent], cuts: int, laser: Op | None) -> Recipe | None:
    """Lower `cuts` bonds, use the laser once, and pair up the open valences. None if there is no way."""
    mixture, feeds = Compound(), []
    for reagent in reagents:
        copies = mixture.add(reagent.compound)
        feeds.append(reagent._replace(shape={copies[atom]: cell for atom, cell in reagent.shape.items()}))
    bonds = [(one, other) for one in mixture.bonds for other in mixture.bonds[one] if one < other]
    if len(bonds) < cuts:
        return None
    steps = [
        Step(Op.BOND_REMOVE, *bond, _draw_times(rng, mixture.order(*bond)))
        for bond in rng.sample(bonds, cuts)
    ]
    result = mixture.copy()
    for step in steps:
        step.apply(result)
    if laser:
        if not (shots := list(_fusions(result) if laser is Op.FUSE else _fissions(result))):
            return None
        steps.append(rng.choice(shots))
        steps[-1].apply(result)
    # No kind of bond is both lowered and raised, so that no step undoes another.
    lowered = [_kind(it, step) for step in steps[:cuts] for it in (mixture, result)]
    while joins := [step for step in _joins(result) if _kind(result, step) not in lowered]:
        steps.append(rng.choice(joins))
        steps[-1].apply(result)
    return Recipe(tuple(feeds), mixture, tuple(steps), tuple(result.pieces()))


def _draw_times(rng: Random, order: int) -> int:
    return rng.choice((1, order))


def _kind(mixture: Compound, step: Step) -> set[int | None]:
    return {mixture.elements.get(atom) for atom in step.atoms}


def _closes_ring(mixture: Compound, one: int, other: int) -> bool:
    return not mixture.order(one, other) and other in mixture.piece(one)


def _joins(mixture: Compound) -> Iterator[Step]:
    for one, other in itertools.combinations(mixture.open_atoms(), 2):
        room = mixture.room_between(one, other)
        if room > 0 and not _closes_ring(mixture, one, other):
            yield Step(Op.BOND_ADD, one, other, room)


def _fusions(mixture: Compound) -> Iterator[Step]:
    for one, other in itertools.permutations(mixture.elements, 2):
        made = mixture.elements[one] + mixture.elements[other]
        if not mixture.bonds[one] and _can_become(mixture, other, made):
            yield Step(Op.FUSE, one, other)


def _fissions(mixture: Compound) -> Iterator[Step]:
    for atom, element in mixture.elements.items():
        if element // 2 in VALENCES and _can_become(mixture, atom, element - element // 2):
            yield Step(Op.SPLIT, atom, max(mixture.elements) + 1)


def _can_become(mixture: Compound, atom: int, element: int) -> bool:
    """Whether the atom would keep its bonds as an element that only the laser can supply."""
    return VALENCES.get(element, -1) >= mixture.bond_total(atom) and element not in mixture.elements.values()
