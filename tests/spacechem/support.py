"""Small levels and solutions, written for the tests."""

import base64
import gzip

from attrs import evolve

from wbench_spacechem.formats import exports
from wbench_spacechem.formats.levels import parse_level
from wbench_spacechem.model.legality import blank
from wbench_spacechem.model.solution import Direction, Feature, FeatureKind, Instruction, Op, Waldo

OXYGEN = "Oxygen;O;11800"
HYDROGEN = "Hydrogen;H;11100"
_HEADINGS = dict(zip(">v<^", Direction, strict=True))


def research(alpha=OXYGEN, beta=None, psi=OXYGEN, omega=None, count=10, **keys):
    """A research level's JSON. An input is a molecule, or a mapping of molecules to their copies."""

    def zone(molecules):
        molecules = {molecules: 1} if isinstance(molecules, str) else molecules
        return {"inputs": [{"molecule": molecule, "count": n} for molecule, n in molecules.items()]}

    return {
        "type": "research",
        "name": "Test",
        "input-zones": {str(i): zone(m) for i, m in enumerate((alpha, beta)) if m},
        "output-zones": {str(i): {"molecule": m, "count": count} for i, m in enumerate((psi, omega)) if m},
        **{key.replace("_", "-"): value for key, value in keys.items()},
    }


def track(waldo, x, y, steps):
    """A waldo's program, one word for each cell along its way, from its start.

    A word is a command or `.`, then perhaps an arrow. `sense:8:v` and `flip_flop:v` branch. The first
    word is the start's heading.
    """
    first, *words = steps.split()
    heading = _HEADINGS[first]
    instructions = [Instruction(waldo, Op.START, x, y, heading)]
    for word in words:
        x, y = x + heading.step[0], y + heading.step[1]
        command, *branch = word.split(":")
        if command[-1] in _HEADINGS:
            command, heading = command[:-1], _HEADINGS[command[-1]]
            instructions.append(Instruction(waldo, Op.ARROW, x, y, heading))
        if command != ".":
            element = int(branch[0]) if len(branch) == 2 else 0
            instructions.append(
                Instruction(waldo, Op(command), x, y, _HEADINGS[branch[-1]] if branch else None, element)
            )
    return instructions


def program(level, red, blue=(0, 7, "<"), features=None):
    """A research solution from two tracks. `features` is a list of (kind, x, y) in priority order."""
    solution = blank(level)
    block = evolve(solution.components[0], instructions=(*track(Waldo.RED, *red), *track(Waldo.BLUE, *blue)))
    if features:
        block = evolve(block, features=tuple(Feature(FeatureKind(kind), x, y) for kind, x, y in features))
    return evolve(solution, components=(block,))


def route(start, steps):
    cells = [start]
    for letter in steps:
        dx, dy = next(direction for direction in Direction if direction.name[0] == letter).step
        cells.append((cells[-1][0] + dx, cells[-1][1] + dy))
    return tuple(cells)


def code_of(data):
    return base64.encodebytes(gzip.compress(data)).decode()


def export(definition, *arguments, **keywords):
    return exports.write(program(parse_level("test", definition), *arguments, **keywords))


# Carries the atom at (1, 1) of alpha to psi. A lap takes 12 cycles; the first delivery is in cycle 10.
FERRY = (3, 1, "< input_alpha grab^ .> . . . . dropv output_psi<")


def depot(*others, molecule=OXYGEN, count=10, pipe="RR", output=(20, 8), delay=10):
    """A production level's JSON: an input at (0, 9) whose pipe starts at (2, 9), an output, and `others`."""
    source = {"type": "drag-oceanic-input", "x": 0, "y": 9, "output-pipes": [pipe], "production-delay": delay}
    sink = {"type": "drag-small-production-target", "x": output[0], "y": output[1]}
    return {
        "type": "production-community-edition",
        "name": "Depot",
        "terrain": 1,
        "max-reactors": 2,
        "has-starter": True,
        "random-input-components": [source | {"molecules": [{"molecule": molecule, "count": 12}]}],
        "output-components": [sink | {"output-target": {"molecule": molecule, "count": count}}],
        "components-with-output": list(others),
    }
