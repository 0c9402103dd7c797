"""Playing a campaign."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar

import attrs

from wbench import BadMove, IllegalSolution, Observation, Puzzle, Session, tool
from wbench.kit import plural
from wbench_reaction_lab.model.sheet import Campaign, Cell, Well
from wbench_reaction_lab.play import views
from wbench_reaction_lab.sim.lab import Reading, open_lab
from wbench_reaction_lab.sim.verify import verify


@dataclasses.dataclass
class Experiment:
    """A reaction's id, and a condition as a list of one name for each factor, in the sheet's order."""

    # A table's levels may be numbers, which a model sends without quotes.
    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "coerce_numbers_to_str": True}

    reaction: str
    condition: list[str]


class LabSession(Session[Campaign]):
    def __init__(self, puzzle: Puzzle, seed: int) -> None:
        super().__init__()
        self._puzzle = puzzle
        self._lab = open_lab(puzzle, seed)
        self._sheet = self._lab.sheet
        self._campaign = Campaign(seed)
        self._plates: list[list[Reading]] = []
        self._runs: Counter[Cell] = Counter()

    def instructions(self) -> str:
        return views.instructions(self._sheet)

    def briefing(self) -> Observation:
        return Observation(views.sheet_text(self._sheet), data=self._state())

    def recap(self) -> str:
        readings = views.readings_text(self._sheet, self._plates)
        return f"{readings}\n\n{views.plates_left_text(self._plates_left)}"

    @tool
    def run_plate(self, wells: Annotated[list[Experiment], "What to run in each well."]) -> Observation:
        """Run one plate and get its readings. It uses up a plate, however few wells it fills."""
        cells = self._checked(wells, lambda wells: self._sheet.check_plate(wells, len(self._plates)))
        plate = self._lab.read_plate(cells, self._runs)
        self._plates.append(plate)
        plates = (*self._campaign.plates, tuple(map(self._sheet.well, cells)))
        self._campaign = attrs.evolve(self._campaign, plates=plates)
        number, left = len(plates), self._plates_left
        return Observation(
            f"{views.plate_text(self._sheet, plate, number)}\n\n{views.plates_left_text(left)}",
            data={"readings": views.plate_data(self._sheet, plate, number), "plates_left": left},
        )

    @tool
    def show_lab(self) -> Observation:
        """Show the sheet and all readings so far. It costs nothing."""
        return Observation(f"{views.sheet_text(self._sheet)}\n\n{self.recap()}", data=self._state())

    @tool
    def nominate(
        self, nominations: Annotated[list[Experiment], "One condition for each reaction, tested or not."]
    ) -> str:
        """Hand in your conditions for all reactions at once, and end the campaign. One left out yields 0."""
        cells = self._checked(nominations, self._sheet.check_nominations)
        self._campaign = attrs.evolve(self._campaign, nominations=tuple(map(self._sheet.well, cells)))
        self.end("nominated")
        reactions = plural(len(self._sheet.reactions), "reaction")
        return f"You nominated {len(cells)} of {reactions}. The campaign is over."

    def finish(self) -> None:
        self.save(self._campaign, verify(self._puzzle, self._campaign))

    @property
    def _plates_left(self) -> int:
        return self._sheet.budget.plates - len(self._plates)

    def _state(self) -> dict[str, Any]:
        plates = (views.plate_data(self._sheet, plate, n) for n, plate in enumerate(self._plates, 1))
        return {
            "sheet": views.sheet_data(self._sheet),
            "readings": [reading for plate in plates for reading in plate],
            "plates_left": self._plates_left,
        }

    def _checked(
        self, experiments: Sequence[Experiment], check: Callable[[list[Well]], list[Cell]]
    ) -> list[Cell]:
        try:
            return check([Well(each.reaction, tuple(each.condition)) for each in experiments])
        except IllegalSolution as problem:
            self.record("failure", problem.reason)
            left = views.plates_left_text(self._plates_left)
            raise BadMove(f"{problem} The call was refused and cost nothing. {left}") from None
