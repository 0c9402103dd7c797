"""Random edits of archive solutions, and random programs, judged by both wbench and schem.

    python -m benchmarks.spacechem_differential SCHEM_PYTHON ARCHIVE [--count N] [--seed S]

They must agree on legality, on how and in which cycle the run ends, and on every waldo, atom, bond, molecule
age and pipe cell just before. schem runs without its loop detection, so ours is tested as well.
"""

import argparse
import contextlib
import random
import sys
from collections import Counter
from pathlib import Path

from benchmarks.spacechem_peer import Peer, reactor_states
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.formats.levels import parse_level
from wbench_spacechem.model.legality import build
from wbench_spacechem.model.solution import IllegalError
from wbench_spacechem.sim.records import Cause
from wbench_spacechem.sim.simulation import Simulation, run

sys.path.append(str(Path(__file__).parents[1]))
from tests.spacechem.mutations import mutate, random_laboratory

LONGEST_SOURCE = 1500


def disagreement(peer, definition, level, solution, max_cycles, tally):
    text = exports.write(solution)
    try:
        factory = build(level, exports.read(text))
    except IllegalError as error:
        tally["illegal"] += 1
        theirs = peer.ask("play", text=text, definition=definition, max_cycles=1, look_at=0)
        if theirs["end"] != "illegal" and " locked" in error.cause:  # schem ignores such a change.
            tally["of these, a locked pipe that schem lets through"] += 1
            return None
        return theirs["end"] != "illegal" and f"only we refuse it: {error}"
    outcome = run(factory, max_cycles)
    cause = outcome.failure and outcome.failure.cause
    tally[str(cause or "passed")] += 1
    unfinished = cause in (Cause.ENDLESS_LOOP, Cause.CYCLE_LIMIT)
    cycle = max_cycles + 1 if unfinished else outcome.cycle
    simulation = Simulation(factory)
    simulation.advance(cycle - 1)
    snapshot = simulation.snapshot()
    ours = {
        "end": "unfinished" if unfinished else "failed" if cause else "passed",
        "cycle": cycle,
        "score": outcome.score and list(outcome.score),
        "reactors": reactor_states(snapshot),
        "pipes": [[cell is not None for cell in pipe.cells] for pipe in snapshot.pipes],
    }
    theirs = peer.ask("play", text=text, definition=definition, max_cycles=max_cycles, look_at=cycle - 1)
    if level.is_research:  # schem keeps an omega pipe beside a large output.
        del ours["pipes"]
    keys = [key for key in ours if ours[key] != theirs.get(key)]
    return (
        keys and f"{keys[0]}: ours {ours[keys[0]]}, schem's {theirs.get(keys[0])} {theirs.get('message', '')}"
    )


def trials(archive, generator):
    """Two edited archive solutions, then one random program, over and over."""
    paths = [
        path
        for path in sorted(archive.glob("*/*/*.txt"))
        if puzzles.built_in(path.parent.name) and int(path.name.split("-")[0]) <= LONGEST_SOURCE
    ]
    while True:
        for path in generator.choices(paths, k=2):
            level, solution = puzzles.level(path.parent.name), exports.read(path.read_text("utf-8"))
            for _ in range(generator.choice((1, 1, 1, 2, 3))):
                solution = mutate(solution, generator)
            yield None, level, solution, int(path.name.split("-")[0]) * 5 // 4
        definition, solution = random_laboratory(generator)
        level = parse_level("laboratory", definition)
        yield definition, level, _longest_lived(level, solution, generator), 300


def _longest_lived(level, solution, generator):
    """Random programs crash early, so keep the edits that let one run on."""
    best = 0
    for _ in range(40):
        with contextlib.suppress(IllegalError):
            edited = mutate(solution, generator)
            outcome = run(build(level, edited), 300)
            if outcome.cycle >= best:
                solution, best = edited, outcome.cycle
    return solution


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("schem_python")
    parser.add_argument("archive", type=Path)
    parser.add_argument("--count", type=int, default=9000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    tally, wrong = Counter(), 0
    with Peer(arguments.schem_python) as peer:
        cases = trials(arguments.archive, random.Random(arguments.seed))
        for number, case in zip(range(arguments.count), cases, strict=False):
            if difference := disagreement(peer, *case, tally):
                wrong += 1
                print(f"Case {number}, {case[1].id}: {difference}", flush=True)
    print(f"{arguments.count - wrong} of {arguments.count} agree: {dict(tally.most_common())}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
