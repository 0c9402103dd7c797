"""What `wbench improve` finds from the community's archives, and what that costs.

    python -m benchmarks.improve WORK ARCHIVE OUT [--seconds S] [--seed 1] [--jobs N]

ARCHIVE is a checkout of the game's archive, and OUT a new folder for the run. `tis100_finds` and
`spacechem_finds` have the peers run the new points in it.
"""

import argparse
import resource
import statistics
import time
from pathlib import Path

import wbench
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats.puzzles import level_of
from wbench_tis100 import Tis100

# The game, the suite, and a puzzle's seconds.
WORK = {
    "tis100": (Tis100(), "all", 24),
    "research": (SpaceChem(), "all", 7),
    "production": (SpaceChem(), "production", 30),
}


def slashed(score):
    return "/".join(f"{value:g}" for value in score.values())


def print_records(run, improvements):
    """A row for each record, with the players whose solutions lent it parts."""
    puzzles, results = {it.id: it for it in run.puzzles}, {it.puzzle: it for it in run.results}
    print("| Puzzle | Objective | Record | Found | From solutions by |\n| --- | --- | ---: | ---: | --- |")
    for each in improvements:
        result, reference = results[each.puzzle], run.game.reference_for(puzzles[each.puzzle])
        origins = {entry["file"]: entry["origins"] for entry in result.records.get("lineage", ())}
        for objective in each.records:
            record = min(reference.frontier, key=lambda score: (score[objective], *score.values()))
            found = min(result.submissions, key=lambda it: (it.verdict.score[objective], it.file))
            authors = ", ".join(sorted({origin["author"] for origin in origins[found.file]} - {""}))
            scores = f"{slashed(record)} | {slashed(found.verdict.score)}"
            print(f"| `{each.puzzle}` | {objective} | {scores} | {authors} |")


def print_totals(improvements):
    searched = [each for each in improvements if each.seconds]
    rates = sorted(each.candidates / each.seconds for each in searched)
    print(
        f"{sum(len(each.new) for each in improvements)} new points "
        f"on {sum(bool(each.new) for each in improvements)} of {len(improvements)} puzzles, "
        f"with records on {sum(bool(each.records) for each in improvements)}\n"
        f"{sum(each.seconds for each in searched):.0f} s of CPU searching, "
        f"and {time.process_time():.0f} s in all\n"
        f"Candidates a second: median {statistics.median(rates):,.0f}, {rates[0]:,.0f} to {rates[-1]:,.0f}\n"
        f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", choices=WORK)
    parser.add_argument("archive", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    game, suite, seconds = WORK[arguments.work]
    puzzles = game.puzzles(suite)
    if arguments.work == "research":
        puzzles = [puzzle for puzzle in puzzles if level_of(puzzle).is_research]
    solved = {each.puzzle.id for each in wbench.read_solutions(arguments.archive, game=game) if each.puzzle}
    improvements = wbench.improve(
        arguments.archive,
        game=game,
        puzzles=[puzzle.id for puzzle in puzzles if puzzle.id in solved],
        seconds=arguments.seconds or seconds,
        seed=arguments.seed,
        jobs=arguments.jobs,
        out=arguments.out,
    )
    print_totals(improvements)
    print_records(wbench.Run(arguments.out), improvements)
    if errors := [f"{each.puzzle}: {each.error}" for each in improvements if each.error]:
        raise SystemExit("\n".join(errors))


if __name__ == "__main__":
    main()
