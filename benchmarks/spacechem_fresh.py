"""SpaceChem's generator: its levels' sizes beside the real ones, their variety, and their cost.

    python -m benchmarks.spacechem_fresh [--kind production] [--count N] [--level N] [--schem SCHEM_PYTHON]

With schem, it must also give every witness and reference solution our score, on the level's code.
"""

import argparse
import statistics
import sys
import time
from collections import Counter, defaultdict

from benchmarks.spacechem_peer import Peer
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats.levels import encode
from wbench_spacechem.formats.puzzles import level_of
from wbench_spacechem.generator import production, research
from wbench_spacechem.generator.compounds import compound_of
from wbench_spacechem.generator.structure import structure_of

SEED = 0
KINDS = {"research": research, "production": production}
SUITES = {"fresh": "level", "single_reactor": "difficulty", "fresh_production": "level", "production": "kind"}


def products(level):
    return [it.target.molecule for it in level.buildings if it.target]


def sizes(game, puzzle):
    frontier = game.reference_for(puzzle).frontier
    best = {name: min(score[name] for score in frontier) for name in frontier[0]}
    return {"atoms": max(len(it.atoms) for it in products(level_of(puzzle))), **best}


def traits(level):
    reactors = [it.type for it in level.buildings if it.type.features]
    holds = {
        "ring": any(compound_of(it).has_ring() for it in products(level)),
        "several products": len(products(level)) > 1,
        "random": level.is_random,
        "large output": any(it.large_output for it in reactors),
        "two bonders": any(it.features.count("bonder") == 2 for it in reactors),
        "fuser": any("fuser" in it.features for it in reactors),
    }
    return [trait for trait in holds if holds[trait]]


def print_suites(game):
    """The largest product and the best scores known, as median and range, and how often each trait occurs."""
    for suite, group in SUITES.items():
        rows = defaultdict(list)
        for puzzle in game.puzzles(suite):
            rows[puzzle.groups[group]].append(sizes(game, puzzle))
        for name, each in rows.items():
            columns = {key: [row[key] for row in each] for key in each[0]}
            figures = [
                f"{key} {statistics.median(it):g} ({min(it)} to {max(it)})" for key, it in columns.items()
            ]
            print(f"{suite} {name}, {len(each)} levels:", *figures, sep="  ")
        print(dict(Counter(trait for it in game.puzzles(suite) for trait in traits(level_of(it)))))


def timed(generator, level, count):
    started = time.process_time()
    made = list(generator.puzzles(SEED, count, [level]))
    print(f"Level {level}: {(time.process_time() - started) / count:.1f} s of CPU for one with its reference")
    return made


def disagreements(peer, made):
    """The solutions of a generated level that schem, given the level's code, judges otherwise."""
    code = encode(dict(made.puzzle.data))
    return [
        text
        for text, verdict in made.solutions
        if peer.ask("judge_on_code", text=text, code=code)
        != {"score": verdict.score, "is_precognitive": False}
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kind", choices=KINDS, default="research")
    parser.add_argument("--count", type=int, default=10, help="Levels to make of each difficulty.")
    parser.add_argument("--level", type=int, action="append", default=[], help="All by default.")
    parser.add_argument("--schem", help="A Python with schem 0.35.0.")
    arguments = parser.parse_args()
    game = SpaceChem()
    print_suites(game)
    generator = KINDS[arguments.kind].generator(game)
    next(generator.puzzles(SEED + 1, 1))  # Loads the kernels.
    levels = [
        it for level in arguments.level or range(1, 6) for it in timed(generator, level, arguments.count)
    ]
    print(
        f"{len({structure_of(level_of(it.puzzle)) for it in levels})} structures among {len(levels)} levels"
    )
    if arguments.schem:
        with Peer(arguments.schem) as peer:
            wrong = [text for made in levels for text in disagreements(peer, made)]
        solutions = sum(len(made.solutions) for made in levels)
        print(*wrong, f"schem disagrees on {len(wrong)} of {solutions} solutions", sep="\n")
        sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
