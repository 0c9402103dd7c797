"""Checks both TIS-100 kernels against TIS-100-CXX on mutations of community solutions.

    python -m benchmarks.tis100_differential LIBRARY ARCHIVE SPECS [--programs 5000]

LIBRARY is the peer's libTIS100, ARCHIVE a checkout of the leaderboard, and SPECS the tournament's Lua specs.
The peer's fixed tests check the stepping kernel, and its random tests the lane kernel.
"""

import argparse
import collections
import random
from pathlib import Path

import attrs

import wbench
from wbench_tis100 import Tis100
from wbench_tis100.model.program import Node
from wbench_tis100.model.rules import ANY, LAST
from wbench_tis100.sandbox.engine import differences, simulate

SEEDS = 100
MAX_CYCLES = 5000  # Of the solutions that are mutated.
PORTS = ["LEFT", "RIGHT", "UP", "DOWN"]
OPERANDS = [*PORTS, "ANY", "LAST", "ACC", "NIL"]
FAMILIES = [["ADD", "SUB", "JRO"], ["JMP", "JEZ", "JNZ", "JGZ", "JLZ"], ["NOP", "NEG", "SAV", "SWP"]]


def mutate_word(word, rng):
    if word in PORTS:
        return rng.choice(["ANY", "ANY", "ANY", "LAST", rng.choice(OPERANDS)])
    if word in OPERANDS:
        return rng.choice(OPERANDS)
    if word.lstrip("-").isdigit():
        return str(int(word) + rng.choice([-2, -1, 1, 2]))
    return next((rng.choice(family) for family in FAMILIES if word in family), word)


def mutate(text, rng):
    """Many of these edits change only the timing, so that a good share of the mutants still pass."""
    lines = text.split("\n")
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        at = rng.choice([i for i, line in enumerate(lines) if line and line[0] != "@"] or [0])
        kind = rng.random()
        if kind < 0.65:
            label, colon, code = lines[at].partition("#")[0].rpartition(":")
            words = code.replace(",", " ").split() or ["NOP"]
            index = rng.randrange(len(words))
            words[index] = mutate_word(words[index], rng)
            lines[at] = label + colon + " ".join(words)
        elif kind < 0.85:
            lines.insert(at, rng.choice(["NOP", "NOP", "SAV", "MOV LAST NIL", "MOV 1 LAST", "JRO 1", "HCF"]))
        elif kind < 0.93:
            lines[at : at + 2] = reversed(lines[at : at + 2])
        else:
            del lines[at]
    return "\n".join(lines)


def mutants(archive, rng):
    game = Tis100()
    puzzles = {puzzle.id: puzzle for puzzle in game.known_puzzles()}
    paths = sorted(archive.glob("*/*/*.txt"))
    paths = [path for path in paths if int(path.stem.rpartition(".")[2].partition("-")[0]) <= MAX_CYCLES]
    seen = set()
    while True:
        path = rng.choice(paths)
        puzzle, original = puzzles[path.parent.name], path.read_text()
        try:
            program = game.format.read(mutate(original, rng), puzzle)
        except wbench.IllegalSolution:
            continue
        if program not in seen and program != game.format.read(original, puzzle):
            seen.add(program)
            yield puzzle, program


def features(puzzle, program):
    operands = {operand for i in program.instructions for operand in (i.source, i.destination)}
    uses = {
        "ANY": ANY in operands,
        "LAST": LAST in operands,
        "puzzle with stacks": "S" in "".join(puzzle.data["layout"]),
        "puzzle with an image": "images" in puzzle.data,
    }
    return ["all", *(name for name, used in uses.items() if used)]


def runs_alike_without_the_node(game, puzzle, program, ours, theirs):
    """The peer does not run nodes that cannot affect an output. wbench runs every node."""
    rest = game.verify(puzzle, program.with_node(ours.details["node"], Node()), wbench.Checks(quick=True))
    return rest.status == "passed" and theirs["passed"] and rest.score["cycles"] == theirs["cycles"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("library", "archive", "specs"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--programs", type=int, default=5000)
    arguments = parser.parse_args()
    game = Tis100(seeds=f"0..{SEEDS - 1}")
    counts = collections.defaultdict(collections.Counter)
    unexplained = 0
    programs = mutants(arguments.archive, random.Random(0))
    for _ in range(arguments.programs):
        puzzle, program = next(programs)
        ours, save = game.verify(puzzle, program, wbench.Checks()), game.format.write(program, puzzle)
        spec = arguments.specs / f"{puzzle.id.removeprefix('SPEC')}.lua"
        lua = spec.read_text(errors="replace") if puzzle.id.startswith("SPEC") else ""
        with_spec = attrs.evolve(puzzle, data={**puzzle.data, "lua": lua})
        ranges = [range(SEEDS)] if ours.status == "passed" else []
        theirs = simulate(arguments.library, with_spec, save, ranges, 1)
        found = differences(ours, theirs)
        if (
            found
            and ours.reason == "hcf"
            and runs_alike_without_the_node(game, puzzle, program, ours, theirs)
        ):
            counts["all"]["differ only by an HCF that the peer never runs"] += 1
        elif found:
            unexplained += 1
            print(f"{puzzle.id}: {'; '.join(found)}\n{save}", flush=True)
        tally = {"programs": 1, "agree": not found, "pass": ours.status == "passed"}
        for feature in features(puzzle, program):
            counts[feature].update(tally | {"flagged": ours.standing != "clean"})
    for feature, count in counts.items():
        print(f"{feature}: " + ", ".join(f"{value:,} {name}" for name, value in count.items()))
    return unexplained > 0


if __name__ == "__main__":
    raise SystemExit(main())
