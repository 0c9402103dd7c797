"""Your own optimiser in the reaction lab, as an ask/tell loop.

    python examples/lab_optimiser.py [FOLDER]

Replace `Optimiser` with anything that proposes wells and learns from readings.
"""

import random
import sys
from collections import defaultdict
from statistics import fmean

import attrs

import wbench


class Optimiser:
    """Gives each reaction in turn the untested condition whose reagents have done best in all reactions."""

    def __init__(self, sheet, seed):
        self.random = random.Random(seed)
        self.untested = {
            reaction["id"]: [c for i, c in enumerate(sheet["conditions"]) if i not in reaction["unavailable"]]
            for reaction in sheet["reactions"]
        }
        self.best = {reaction: (-1, conditions[0]) for reaction, conditions in self.untested.items()}
        self.yields = defaultdict(lambda: [100.0])  # A hopeful start, so that every reagent gets a try.

    def ask(self):
        reaction = max(self.untested, key=lambda reaction: len(self.untested[reaction]))
        condition = max(self.untested[reaction], key=self.promise)
        self.untested[reaction].remove(condition)
        return {"reaction": reaction, "condition": condition}

    def tell(self, reading):
        for reagent in enumerate(reading["condition"]):
            self.yields[reagent].append(reading["yield"])
        reaction = reading["reaction"]
        self.best[reaction] = max(self.best[reaction], (reading["yield"], reading["condition"]))

    def promise(self, condition):
        return sum(fmean(self.yields[reagent]) for reagent in enumerate(condition)) + self.random.gauss(0, 5)


@attrs.frozen
class AskTell(wbench.Agent):
    """Runs the optimiser on every plate, then nominates its best readings."""

    name = "ask_tell"
    games = ("reaction_lab",)

    async def play(self, seat):
        sheet = seat.briefing.data["sheet"]
        optimiser = Optimiser(sheet, seat.seed)
        for _ in range(sheet["plates"]):
            wells = [optimiser.ask() for _ in range(sheet["wells_per_plate"])]
            plate = await seat.call("run_plate", {"wells": wells})
            for reading in plate.data["readings"]:
                if reading["yield"] is not None:  # A failed well has no reading.
                    optimiser.tell(reading)
        best = [{"reaction": name, "condition": condition} for name, (_, condition) in optimiser.best.items()]
        await seat.call("nominate", {"nominations": best})


if __name__ == "__main__":
    run = wbench.evaluate("reaction_lab", AskTell(), out=sys.argv[1] if len(sys.argv) > 1 else None)
    score = run.table.estimates()["score"]
    print(f"score {score.mean:.1f} ({score.low:.1f} to {score.high:.1f}), saved in {run.path}")
