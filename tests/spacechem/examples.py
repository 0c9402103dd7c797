"""Exports of built-in levels, for the tests of files."""

from attrs import evolve

from tests.spacechem.support import FERRY, program, route
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.model.legality import blank

PANCAKES = puzzles.level("research_example_1")
SHORT = exports.write(program(PANCAKES, FERRY))
# One symbol more and one cycle less: blue outputs as soon as red drops.
QUICK = exports.write(program(PANCAKES, FERRY, (1, 7, "< output_psi")))


def pipelines():
    level = puzzles.level("production_tutorial_1")
    first, second = blank(level).components
    first = evolve(first, pipes=(route((14, 6), "DDDDDDD" + "R" * 8),), label="it's, benzene")
    second = evolve(second, pipes=(route((13, 14), "RRR" + "U" * 7 + "R" * 6),))
    return exports.write(evolve(blank(level), components=(first, second))) + "ANNOTATION:0,1,4,5,'a\\nb''c'\n"


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path
