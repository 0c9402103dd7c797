"""A campaign, all that an agent may know before it, and the rules that its plates and nominations obey."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from wbench import IllegalSolution
from wbench.kit import plural
from wbench_reaction_lab.model.puzzles import Budget

Facts = Mapping[str, str | float]

_CHOICES_LISTED = 12
_PROBLEMS_LISTED = 4


@attrs.frozen
class Well:
    """A reaction's id, and a condition as one level of each factor."""

    reaction: str
    condition: tuple[str, ...]


@attrs.frozen
class Campaign:
    """`seed` is the episode's. It fixes the noise and, for a table, which reactions are played."""

    seed: int
    plates: tuple[tuple[Well, ...], ...] = ()
    nominations: tuple[Well, ...] = ()


class Cell(NamedTuple):
    """Positions in a sheet's `reactions` and `conditions`."""

    reaction: int
    condition: int


@attrs.frozen(kw_only=True, eq=False)
class Sheet:
    """The reactions, the menu and the budget.

    Attributes:
        reactions: Each id to what is known of it, such as names and SMILES.
        factors: Each factor to its levels, and each level to what is known of it.
        conditions: The menu, with `costs` in the same order.
        unavailable: By reaction, the conditions that a table has no yield for.
    """

    reactions: Mapping[str, Facts]
    factors: Mapping[str, Mapping[str, Facts]]
    conditions: Sequence[tuple[str, ...]]
    costs: Sequence[float]
    unavailable: Sequence[frozenset[int]]
    budget: Budget
    is_noisy: bool
    order_of_addition: str | None = None

    @property
    def is_simulated(self) -> bool:
        return self.order_of_addition is not None

    @functools.cached_property
    def reaction_ids(self) -> list[str]:
        return list(self.reactions)

    def well(self, cell: Cell) -> Well:
        return Well(self.reaction_ids[cell.reaction], self.conditions[cell.condition])

    def check_plate(self, wells: Sequence[Well], plates_used: int) -> list[Cell]:
        """The cells of the next plate. Raises `IllegalSolution` with the cause."""
        if plates_used >= self.budget.plates:
            raise IllegalSolution(
                f"The limit of {plural(self.budget.plates, 'plate')} is used up.", "over_budget"
            )
        if not wells:
            raise IllegalSolution("A plate needs at least one well.", "empty_plate")
        if len(wells) > self.budget.wells:
            message = f"{len(wells):,} wells are past the limit of {self.budget.wells} on a plate."
            raise IllegalSolution(message, "over_budget")
        return self._cells(wells, "Well")

    def check_nominations(self, wells: Sequence[Well]) -> list[Cell]:
        """The nominated cells, in the order of their reactions. Raises `IllegalSolution` with the cause."""
        cells: dict[int, Cell] = {}
        for number, cell in enumerate(self._cells(wells, "Nomination"), 1):
            if cell.reaction in cells:
                message = f"Nomination {number}: {self.well(cell).reaction} is nominated twice."
                raise IllegalSolution(message, "nominated_twice")
            cells[cell.reaction] = cell
        return sorted(cells.values())

    @functools.cached_property
    def _positions(self) -> dict[tuple[str, ...], int]:
        return {condition: position for position, condition in enumerate(self.conditions)}

    def _cells(self, wells: Sequence[Well], noun: str) -> list[Cell]:
        """A refusal names the first few bad wells, so that one more call can mend them all."""
        cells: list[Cell] = []
        problems: list[IllegalSolution] = []
        for number, well in enumerate(wells, 1):
            try:
                cells.append(self._cell(well, f"{noun} {number}"))
            except IllegalSolution as problem:
                problems.append(problem)
                if len(problems) == _PROBLEMS_LISTED:
                    break
        if problems:
            raise IllegalSolution("\n".join(map(str, problems)), problems[0].reason)
        return cells

    def _cell(self, well: Well, place: str) -> Cell:
        reaction = _spelling(well.reaction, self.reactions, "reaction", place)
        if len(well.condition) != len(self.factors):
            raise IllegalSolution(
                f"{place}: A condition is a list of one name for each of {', '.join(self.factors)}, "
                f"in that order. This one has {len(well.condition)}.",
                "off_menu",
            )
        condition = tuple(
            self._level(name, factor, place)
            for name, factor in zip(well.condition, self.factors, strict=True)
        )
        row, column = self.reaction_ids.index(reaction), self._positions.get(condition)
        if column is None or column in self.unavailable[row]:
            message = f"{place}: {' | '.join(condition)} is unavailable for {reaction}."
            raise IllegalSolution(message, "unavailable")
        return Cell(row, column)

    def _level(self, name: str, factor: str, place: str) -> str:
        try:
            return _spelling(name, self.factors[factor], factor, place)
        except IllegalSolution:
            for other, levels in self.factors.items():
                if name in levels:
                    raise IllegalSolution(
                        f"{place}: The sheet has no {factor} {name!r}, which it lists under {other}. "
                        f"A condition's order is {', '.join(self.factors)}.",
                        "off_menu",
                    ) from None
            raise


def reaction_id(row: int) -> str:
    return f"R{row + 1}"


def _spelling(name: str, known: Mapping[str, Facts], kind: str, place: str) -> str:
    """Letter case counts only where it tells two names apart, as it can in SMILES."""
    name = " ".join(name.split())
    if name in known:
        return name
    folded = name.casefold()
    matches = [each for each in known if each.casefold() == folded]
    if len(matches) == 1:
        return matches[0]
    # A near name, such as HBTU for HATU, is another reagent. So none is suggested.
    choices = " | ".join(itertools.islice(known, _CHOICES_LISTED))
    if len(known) > _CHOICES_LISTED:
        choices += " | ..."
    raise IllegalSolution(f"{place}: The sheet has no {kind} {name[:80]!r}. It has: {choices}.", "off_menu")
