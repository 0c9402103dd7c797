"""Judging a solution: its run, then the precognition check."""

from collections.abc import Callable
from typing import Any

from attrs import evolve, frozen

from wbench import Verdict
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.solution import Score
from wbench_spacechem.sim.records import Failure, Precognition, RunEnd

BUDGET_CYCLES = 20_000_000
"""What the precognition check may simulate."""
CANDIDATE_BUDGET_CYCLES = 2_000_000_000
"""The same for a score that would be a new point on the community's frontier."""
CANDIDATE_RUNS = 50_000
"""That check is undecided after as many cycles as so many runs take. A close call could take millions."""


@frozen
class Judgement:
    """`precognition` is None unless the run passed on a random level and the check was asked for."""

    factory: Factory
    outcome: RunEnd
    precognition: Precognition | None

    def without_a_last_resort(self) -> "Judgement":
        """A precognition check that ran out of cycles is left undecided, whichever way it leant."""
        check = self.precognition
        if not (check and check.has_run_out):
            return self
        message = f"Precognition undecided after {check.trials:,} trials."
        return evolve(self, precognition=Precognition(None, message, check.trials, check.pass_rate))

    def verdict(self, claimed: Score | None = None) -> Verdict:
        """The verdict, which reports a `claimed` score that the run does not bear out."""
        score, check = self.outcome.score, self.precognition
        if failure := self.outcome.failure:
            details = _evidence(self.factory, failure)
            return Verdict("failed", reason=failure.cause.value, message=failure.message, details=details)
        assert score
        notes, details = [], {}
        if claimed and claimed != score:
            notes.append(f"The header claims {claimed}, but the score is {score}.")
            details["claimed"] = claimed._asdict()
        if check:
            if check.is_precognitive is not False:
                notes.append(check.message)
            details |= {
                "precognitive": check.is_precognitive,
                "trials": check.trials,
                "pass_rate": check.pass_rate,
            }
        is_precognitive = bool(check and check.is_precognitive)
        return Verdict(
            "passed",
            score._asdict(),
            flags=("P",) if is_precognitive else (),
            message=" ".join(notes),
            details=details,
            standing="void" if is_precognitive else "clean",
        )


def judge(
    factory: Factory,
    max_cycles: int,
    budget: int | None = BUDGET_CYCLES,
    after_slice: Callable[[], object] | None = None,
) -> Judgement:
    """Run a factory from scratch, then check for precognition within `budget` cycles, unless that is None.

    `after_slice` is called every few milliseconds, and may raise to stop it.
    """
    from wbench_spacechem.sim.simulation import Simulation

    simulation = Simulation(factory, find_loops=True)
    outcome = simulation.finish(max_cycles, after_slice)
    if budget is None or not (outcome.score and factory.level.is_random):
        return Judgement(factory, outcome, None)
    from wbench_spacechem.sim.precognition import check_precognition

    return Judgement(factory, outcome, check_precognition(simulation, budget, after_slice))


def _evidence(factory: Factory, failure: Failure) -> dict[str, Any]:
    def position(unit: int) -> list[int]:
        return [factory.units[unit].building.x, factory.units[unit].building.y]

    evidence = {
        "cycle": failure.cycle,
        "building": failure.unit is not None and position(failure.unit),
        "waldo": failure.waldo is not None and failure.waldo.name.lower(),
        "cells": [list(cell) for cell in failure.cells],
        "atoms": [atom._asdict() for atom in failure.atoms],
        "delivered": failure.delivered and [atom._asdict() for atom in failure.delivered.atoms],
        "wanted": failure.wanted and [atom._asdict() for atom in failure.wanted.atoms],
        "stalled": [
            {
                "building": position(s.unit),
                "waldo": s.waldo.name.lower(),
                "cell": [s.x, s.y],
                "on": s.reason.value,
            }
            for s in failure.stalled
        ],
        "full_pipes": [list(factory.links[index].cells[0]) for index in failure.full_pipes],
        "period": failure.period,
    }
    return {name: value for name, value in evidence.items() if value}
