"""Random edits and random programs, for the tests and for the comparison with schem."""

from attrs import evolve

from wbench_spacechem.formats.levels import parse_level
from wbench_spacechem.model.legality import blank
from wbench_spacechem.model.solution import DIRECTED_OPS, Direction, Feature, Instruction, Op, Waldo

MOLECULES = [
    "Iron;;112600",
    "Sulfur;;111630;211600",
    "Square;;111711;211701;121710;221700",
    "Cross;;101701;011710;114422;211700;121700",
    "Hook;;002501;012511;022510;112501;122500",
    "Water;;11811;21100;12100",
]
_COMMANDS = [op for op in Op if op not in (Op.START, Op.ARROW, Op.PAUSE)]


def mutate(solution, generator):
    """One edit, which may well be illegal."""
    components = list(solution.components)
    index = generator.randrange(len(components))
    block = components[index]
    is_program_edit = block.instructions and generator.random() < 0.85
    edits = _PROGRAM_EDITS if is_program_edit else (_move_building, _redraw_pipe, _redraw_pipe)
    components[index] = generator.choice(edits)(block, generator)
    return evolve(solution, components=tuple(components))


def random_laboratory(generator):
    """A research level with every feature, and a random program whose waldos circle over them."""
    zones = {
        zone: {
            "inputs": [
                {"molecule": m, "count": 2} for m in generator.sample(MOLECULES, generator.randint(1, 2))
            ]
        }
        for zone in "01"
    }
    definition = {
        "type": "research",
        "name": "Laboratory",
        "input-zones": zones,
        "output-zones": {"0": {"molecule": MOLECULES[0], "count": 3}},
        "bonder-count": 8,
        **dict.fromkeys(("has-sensor", "has-fuser", "has-splitter", "has-teleporter"), True),
        **({"quantum-walls-y": {"5": list(range(8))}} if generator.random() < 0.2 else {}),
    }
    solution = blank(parse_level("laboratory", definition))
    [block] = solution.components
    free = {(x, y) for x in range(5) for y in range(6)}
    features = []
    for feature in sorted(block.features, key=lambda feature: -len(feature.cells)):
        places = [Feature(feature.kind, x, y) for x, y in sorted(free)]
        features.append(generator.choice([place for place in places if free.issuperset(place.cells)]))
        free -= set(features[-1].cells)
    instructions = [each for waldo in Waldo for each in _circuit(waldo, generator)]
    block = evolve(block, instructions=tuple(instructions), features=tuple(features))
    return definition, evolve(solution, components=(block,))


def _circuit(waldo, generator):
    left, top = generator.randint(0, 1), generator.randint(0, 1)
    right, bottom = generator.randint(2, 7), generator.randint(2, 5)
    corners = ((left, top), (right, top), (right, bottom), (left, bottom))
    yield Instruction(waldo, Op.START, left, top, Direction.RIGHT)
    for direction, corner in zip(Direction, corners, strict=True):
        yield Instruction(waldo, Op.ARROW, *corner, direction)
    yield Instruction(waldo, (Op.INPUT_ALPHA, Op.INPUT_BETA)[waldo], left + 1, top)
    for x in range(left, right + 1):
        for y in range(top, bottom + 1):
            if (x in (left, right) or y in (top, bottom)) and (y > top or x > left + 1):
                op = generator.choice([*_COMMANDS[4:], Op.GRAB, Op.GRAB, Op.SWAP])
                yield _instruction(waldo, op, x, y, generator)


def _instruction(waldo, op, x, y, generator):
    direction = generator.choice(list(Direction)) if op in DIRECTED_OPS else None
    return Instruction(waldo, op, x, y, direction, generator.choice((1, 6, 8, 17)) if op is Op.SENSE else 0)


def _replaced(block, field, generator, change):
    entries = list(getattr(block, field))
    if entries:
        index = generator.randrange(len(entries))
        entries[index : index + 1] = change(entries[index])
    return evolve(block, **{field: tuple(entries)})


def _nudged(entry, generator):
    dx, dy = generator.choice(list(Direction)).step
    return [entry._replace(x=entry.x + dx, y=entry.y + dy)]


def _delete(block, generator):
    return _replaced(block, "instructions", generator, lambda _: [])


def _move_instruction(block, generator):
    return _replaced(block, "instructions", generator, lambda old: _nudged(old, generator))


def _change_instruction(block, generator):
    def changed(old):
        op = old.op if old.op in (Op.ARROW, Op.START) else generator.choice(_COMMANDS)
        return [_instruction(old.waldo, op, old.x, old.y, generator)]

    return _replaced(block, "instructions", generator, changed)


def _add_command(block, generator):
    def extended(old):
        [near] = _nudged(old, generator)
        return [old, _instruction(old.waldo, generator.choice(_COMMANDS), near.x, near.y, generator)]

    return _replaced(block, "instructions", generator, extended)


def _move_feature(block, generator):
    return _replaced(block, "features", generator, lambda old: _nudged(old, generator))


def _shuffle_features(block, generator):
    return evolve(block, features=tuple(generator.sample(block.features, len(block.features))))


def _move_building(block, generator):
    dx, dy = generator.choice(list(Direction)).step
    pipes = tuple(tuple((x + dx, y + dy) for x, y in pipe) for pipe in block.pipes)
    return evolve(block, x=block.x + dx, y=block.y + dy, pipes=pipes)


def _redraw_pipe(block, generator):
    def redrawn(pipe):
        at = generator.randrange(len(pipe))
        dx, dy = generator.choice(list(Direction)).step
        aside = tuple((x + dx, y + dy) for x, y in pipe[at : at + 2])
        return [generator.choice((pipe[: at + 1], pipe[: at + 1] + aside + pipe[at + 1 :]))]

    return _replaced(block, "pipes", generator, redrawn)


_PROGRAM_EDITS = (
    _delete,
    _move_instruction,
    _change_instruction,
    _add_command,
    _move_feature,
    _shuffle_features,
)
