"""What `wbench improve` finds from the community's archives, and what that costs.

    python -m benchmarks.improve GAME ARCHIVE OUT --seconds S [--seed 1] [--jobs N] [--without PUZZLE...]

ARCHIVE is a checkout of the game's archive. OUT is a new folder, or an earlier search's to go on from.
`tis100_finds` and `spacechem_finds` have the peers run the new points in it.
"""

import argparse
import resource
import statistics
import time
from pathlib import Path

import wbench
from benchmarks.finds import new_points
from wbench_spacechem import SpaceChem
from wbench_tis100 import Tis100

GAMES = {game.name: game for game in (Tis100(), SpaceChem())}


def print_finds(path):
    """The run's new points, and a row for each record with the players whose solutions lent it parts."""
    run, points = wbench.Run(path), list(new_points(path))
    origins = {
        it["file"]: it["origins"] for result in run.results for it in result.records.get("lineage", ())
    }
    print(
        f"{len(points)} new points on {len({it.puzzle.id for it in points})} of {len(run.puzzles)} puzzles, "
        f"with records on {len({it.puzzle.id for it in points if it.is_record})}"
    )
    print("| Puzzle | Objective | Record | Found | From solutions by |\n| --- | --- | ---: | ---: | --- |")
    for puzzle in run.puzzles:
        records = [tuple(score.values()) for score in run.game.reference_for(puzzle).frontier]
        own = [it for it in points if it.puzzle.id == puzzle.id]
        for axis, objective in enumerate(run.game.objectives if own else ()):
            record = min(records, key=lambda score: (score[axis], score))
            found = min(own, key=lambda it: (it.score[axis], it.score))
            if found.is_record and found.score[axis] < record[axis]:
                lenders = origins[found.path.relative_to(path / "solutions").as_posix()]
                names = sorted(
                    {name for it in lenders for name in it["author"].split("/")} - {""}, key=str.lower
                )
                scores = " | ".join("/".join(f"{value:g}" for value in it) for it in (record, found.score))
                print(f"| `{puzzle.id}` | {objective.name} | {scores} | {', '.join(names)} |")


def print_costs(improvements):
    searched = [each for each in improvements if each.seconds]
    rates = sorted(each.candidates / each.seconds for each in searched)
    print(
        f"{sum(each.seconds for each in searched):.0f} s of CPU searching, "
        f"and {time.process_time():.0f} s in all\n"
        f"Candidates a second: median {statistics.median(rates):,.0f}, {rates[0]:,.0f} to {rates[-1]:,.0f}\n"
        f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("archive", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--without", nargs="+", default=(), metavar="PUZZLE")
    arguments = parser.parse_args()
    game = GAMES[arguments.game]
    solved = {each.puzzle.id for each in wbench.read_solutions(arguments.archive, game=game) if each.puzzle}
    improvements = wbench.improve(
        arguments.archive,
        game=game,
        puzzles=[puzzle.id for puzzle in game.puzzles("all") if puzzle.id in solved - set(arguments.without)],
        seconds=arguments.seconds,
        seed=arguments.seed,
        jobs=arguments.jobs,
        out=arguments.out,
    )
    print_costs(improvements)
    print_finds(arguments.out)
    if errors := [f"{each.puzzle}: {each.error}" for each in improvements if each.error]:
        raise SystemExit("\n".join(errors))


if __name__ == "__main__":
    main()
