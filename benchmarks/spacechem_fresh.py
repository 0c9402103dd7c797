"""SpaceChem's generator: its levels' sizes beside the real ones, their variety, and their cost.

    python -m benchmarks.spacechem_fresh [--drafts N] [--count N] [--schem SCHEM_PYTHON]

With schem, it must also give every witness and reference solution our score, on the level's code.
"""

import argparse
import statistics
import sys
import time
from collections import Counter

from benchmarks.spacechem_peer import Peer
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats.levels import encode
from wbench_spacechem.formats.puzzles import level_of
from wbench_spacechem.generator.drafts import generator
from wbench_spacechem.model.solution import Op

SEED = 0


def print_sizes(game):
    """The fewest symbols and cycles known, for the suite `fresh` and the benchmark's research levels."""
    for suite, group in (("fresh", "level"), ("single_reactor", "difficulty")):
        frontiers = {}
        for puzzle in game.puzzles(suite):
            frontiers.setdefault(puzzle.groups[group], []).append(game.reference_for(puzzle).frontier)
        for name, each in frontiers.items():
            print(f"{suite} {name}, {len(each)} levels:", end="")
            for objective in ("symbols", "cycles"):
                best = [min(score[objective] for score in frontier) for frontier in each]
                print(f"  {objective} {statistics.median(best):g} ({min(best)} to {max(best)})", end="")
            print()


def traits(draft):
    buildings = level_of(draft.puzzle).buildings
    sources = [it.source for it in buildings if it.source]
    targets = [it.target.molecule for it in buildings if it.target]
    molecules = [*targets, *(supply.molecule for source in sources for supply in source.supplies)]
    orders = {order for molecule in molecules for *_, order in molecule.bonds}
    programs = [{it.op for it in witness.components[0].instructions} for witness in draft.witnesses]
    holds = {
        "two inputs": len(sources) == 2,
        "two outputs": len(targets) == 2,
        "double bond": 2 in orders,
        "triple bond": 3 in orders,
        "breaks and makes bonds": {Op.BOND_REMOVE, Op.BOND_ADD} <= programs[0],
        "every witness rotates": all(ops & {Op.ROTATE_CW, Op.ROTATE_CCW} for ops in programs),
        **{op.value: op in programs[0] for op in (Op.SENSE, Op.FUSE, Op.SPLIT)},
    }
    return [trait for trait in holds if holds[trait]]


def print_variety(game, count):
    structures, tally = set(), Counter()
    for draft in generator(game).drafts(SEED, count):
        structures.add(draft.structure)
        tally.update(traits(draft))
    print(f"{len(structures)} structures among {count} levels:", dict(tally.most_common()))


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
    parser.add_argument("--drafts", type=int, default=1000, help="Levels to draw for their variety.")
    parser.add_argument("--count", type=int, default=50, help="Levels to finish and time.")
    parser.add_argument("--schem", help="A Python with schem 0.35.0.")
    arguments = parser.parse_args()
    game = SpaceChem()
    print_sizes(game)
    print_variety(game, arguments.drafts)
    next(generator(game).puzzles(SEED + 1, 1))  # Loads the kernels.
    started = time.process_time()
    levels = list(generator(game).puzzles(SEED, arguments.count))
    print(f"{(time.process_time() - started) / len(levels):.2f} s of CPU for a level with its reference")
    if arguments.schem:
        with Peer(arguments.schem) as peer:
            wrong = [text for made in levels for text in disagreements(peer, made)]
        solutions = sum(len(made.solutions) for made in levels)
        print(*wrong, f"schem disagrees on {len(wrong)} of {solutions} solutions", sep="\n")
        sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
