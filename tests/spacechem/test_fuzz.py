"""Damaged files give a verdict or a refusal. With NUMBA_BOUNDSCHECK=1 this tests the kernel's indices."""

import contextlib
import json
import os
import random
import re

import pytest

from tests.spacechem.mutations import mutate, random_laboratory
from tests.spacechem.support import FERRY, depot, export, research
from wbench import verify_text
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.formats.levels import LevelError
from wbench_spacechem.model.legality import blank, build
from wbench_spacechem.sim.simulation import Simulation

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "500"))
GAME = SpaceChem(max_cycles=500)
ODD_VALUES = [
    "-1",
    "0",
    "1",
    "2",
    "3",
    "7",
    "8",
    "9",
    "10",
    "31",
    "32",
    "128",
    "255",
    "256",
    "999999999",
    "9" * 30,
]
ODD_JSON = [*ODD_VALUES, "null", "true", "1.5", '""', '"x"', "[]", "{}", "[0]", '{"0": 0}', '"\\ud800"']


def damaged(text, pattern, values, generator):
    for _ in range(generator.randint(1, 3)):
        start, end = generator.choice([match.span() for match in re.finditer(pattern, text)])
        text = text[:start] + generator.choice(values) + text[end:]
    return text


def test_damaged_exports():
    generator = random.Random(0)
    statuses = set()
    for _ in range(ROUNDS):
        if generator.random() < 0.7:
            definition, solution = random_laboratory(generator)
            puzzle = puzzles.custom_puzzle("laboratory", json.dumps(definition))
        else:
            puzzle = generator.choice(puzzles.suite("production"))
            solution = blank(puzzles.level_of(puzzle))
        text = exports.write(mutate(solution, generator))
        if generator.random() < 0.6:
            text = damaged(text, r"-?\d+|[,'\n]", [*ODD_VALUES, "", ",", "'", "\n", "\0"], generator)
        verdict = verify_text(GAME, puzzle, text)
        assert verdict.status == "passed" or verdict.message
        json.dumps(verdict.details)
        statuses.add(verdict.reason)
    assert {"illegal", "collision", "wall", "endless_loop"} <= statuses


def test_damaged_levels():
    generator = random.Random(0)
    tank = {"type": "drag-storage-tank", "x": 5, "y": 8, "output-pipes": ["R" * 11]}
    definitions = [
        research(count=2),
        depot(tank),
        *(puzzles.built_in(id).data for id in ("quantum_4", "organic_5", "sensing_5", "quantum_5")),
    ]
    accepted = 0
    for _ in range(ROUNDS):
        text = json.dumps(generator.choice(definitions))
        pattern, values = generator.choice([(r"\d", "0123456789"), (r'"[^"]*"|\d+|true', ODD_JSON)])
        with contextlib.suppress(LevelError):
            puzzle = puzzles.custom_puzzle("damaged", damaged(text, pattern, values, generator))
            accepted += 1
            for solution in (exports.write(blank(puzzles.level_of(puzzle))), export(research(), FERRY)):
                assert verify_text(GAME, puzzle, solution).status in ("passed", "failed", "illegal")
    assert 0 < accepted < ROUNDS


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="needs NUMBA_BOUNDSCHECK=1")
def test_bounds_checks_reach_the_arrays_inside_records():
    level = puzzles.level("bonding_2")
    simulation = Simulation(build(level, blank(level)))
    simulation.machine.reactors["red"]["start_cell"] = 80
    with pytest.raises(IndexError):
        simulation.advance(1)
