import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wbench import BadMove
from wbench_spacechem.formats import exports
from wbench_spacechem.model.program import Program
from wbench_spacechem.model.solution import DIRECTED_OPS, Direction, Instruction, Op, Waldo
from wbench_spacechem.play.notation import MAX_CHARACTERS
from wbench_spacechem.play.tracks import extra_symbols, read_program

LOOP = "3,1; 1,1 grab; 1,2; 7,2 drop; 7,1; 3,1"


def program(text):
    return Program(read_program(text, Waldo.RED), Waldo.RED)


def arrows(text):
    return {cell: direction.name.lower() for cell, direction in program(text).arrows.items()}


def behaviour(program):
    """For every cell and heading that the waldo can leave it with, its command there and where it goes."""
    start, command = next(item for item in program.commands.items() if item[1].op is Op.START)
    pending, seen = [(start, command.direction)], set()
    while pending:
        cell, heading = pending.pop()
        command = program.commands.get(cell)
        command = None if command and command.op is Op.START else command
        ways = [program.arrows.get(cell, heading)]
        ways += [command.direction] if command and command.direction is not None else []
        for way in ways:
            x, y = cell[0] + way.step[0], cell[1] + way.step[1]
            if (cell, command, way) not in seen and 0 <= x < 10 and 0 <= y < 8:
                pending.append(((x, y), way))
            seen.add((cell, command, way))
    return start, seen


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LOOP, {(1, 1): "down", (1, 2): "right", (7, 2): "up", (7, 1): "left"}),
        ("1,1; 4,1; 4,3; 1,3; 1,1", {(4, 1): "down", (4, 3): "left", (1, 3): "up", (1, 1): "right"}),
        ("0,1; 4,1; 4,3; 2,3; 2,1", {(4, 1): "down", (4, 3): "left", (2, 3): "up", (2, 1): "right"}),
        ("4,1; 1,1; 7,1; 4,1", {(1, 1): "right", (7, 1): "left"}),
        ("0,1; 4,1; 4,3; 2,3; 2,0", {(4, 1): "down", (4, 3): "left", (2, 3): "up"}),
        ("4,0; 5,0 bond_add; up", {(5, 0): "up"}),
        ("4,4; 4,4; 5,4; right", {}),
        ("4,6; left", {}),
    ],
    ids=["loop", "corner start", "join", "shuttle", "crossing", "parked", "open", "idle"],
)
def test_arrows_stand_only_where_a_track_turns(text, expected):
    assert arrows(text) == expected


def test_a_branch_aims_its_command_and_needs_no_arrow_there():
    text = "0,1; 3,1 sense he; 5,1 flip_flop; 9,1 | 3,1; 3,7 | 5,1; up"
    assert {cell: str(command) for cell, command in program(text).commands.items()} == {
        (0, 1): "start right",
        (3, 1): "sense He down",
        (5, 1): "flip_flop up",
    }
    assert arrows(text) == {}


@pytest.mark.parametrize(
    "text",
    [
        "(3, 1) start; (1, 1) GRAB; (1, 2); (7, 2) drop; (7, 1); (3, 1) start;",
        "3,1 -> 1,1 grab -> 1,2 → 7,2 drop > 7,1 > 3,1",
        "[3,1]\r\n[1,1]: grab\r\n\r\n[1,2]\r\ndrop 7,2\r\n7,1\r\n3,1\r\n",
    ],
)
def test_other_spellings_mean_the_same(text):
    assert set(read_program(text, Waldo.RED)) == set(read_program(LOOP, Waldo.RED))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3,1; 1,2", "(3,1) and (1,2) share no row or column"),
        ("3,1; 10,1", "(10,1) is outside the grid"),
        ("3,1; -1,1", "(-1,1) is outside the grid"),
        ("3,1; 1.5,1", "Expected one cell"),
        ("3,1 1,1", "Put a semicolon"),
        ("3,1", "two different cells"),
        ("3,1; 1,1; 1,3", "ends at (1,3), from where nothing leads on"),
        ("3,1 grab; 0,1", "Begin the track at least one cell before grab"),
        ("3,1; 2,1 start; 0,1", "cannot be at (2,1)"),
        ("3,1; 2,1 grab drop; 0,1", "more than one command"),
        ("3,1; 2,1 grab; 2,1 drop; 0,1", "(2,1) would hold both grab and drop"),
        ("3,1; 2,1 pause; 0,1", "Unknown command 'pause'"),
        ("3,1; 2,1 down; 2,7", "arrows follow from its waypoints"),
        ("3,1; 2,1 sense; 0,1", "needs an element"),
        ("3,1; 2,1 sense H north; 0,1", "Unknown direction"),
        ("3,1; 2,1 sense H; 0,1", "sense H at (2,1) needs a branch"),
        ("3,1; 2,1 sense H up; 0,1 | 2,1; 2,7", "both sense H up and sense H down"),
        ("3,1; 0,1 | 2,1; 2,7", "(2,1) has neither"),
        ("0,1; 4,1; 4,3; 6,3; 6,1; 0,1", "The turn at (4,1) needs an arrow down, but"),
        ("4,1; 1,1; 7,1 flip_flop; 4,1 | 7,1; 7,3; 5,3; 5,1", "left in several directions"),
        ("0,0; " * MAX_CHARACTERS, "limit of 10,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_track_is_refused_with_its_cause(text, message):
    with pytest.raises(BadMove) as refusal:
        read_program(text, Waldo.RED)
    assert message in str(refusal.value)


def test_symbols_that_no_track_implies_are_listed():
    spare = [Instruction(Waldo.RED, Op.ARROW, 4, 2, Direction.RIGHT), Instruction(Waldo.RED, Op.SYNC, 9, 7)]
    extras = extra_symbols(Program([*read_program(LOOP, Waldo.RED), *spare], Waldo.RED))
    assert extras == [((4, 2), "arrow right"), ((9, 7), "sync")]


@st.composite
def scribbles(draw):
    cells = st.tuples(st.integers(0, 4), st.integers(0, 3))
    directions = st.sampled_from(Direction)
    ops = st.sampled_from([Op.SENSE, Op.FLIP_FLOP, Op.GRAB, Op.SYNC])
    commands = draw(st.dictionaries(cells, ops, max_size=10)) | {draw(cells): Op.START}
    turns = draw(st.dictionaries(cells, directions, min_size=4))
    return [Instruction(Waldo.RED, Op.ARROW, *cell, direction) for cell, direction in turns.items()] + [
        Instruction(
            Waldo.RED, op, *cell, draw(directions) if op in DIRECTED_OPS else None, 2 * (op is Op.SENSE)
        )
        for cell, op in commands.items()
    ]


@settings(max_examples=100)
@given(scribbles())
def test_any_program_is_shown_as_text_that_rebuilds_its_routes(instructions):
    original = Program(instructions, Waldo.RED)
    rebuilt = program(str(original))
    assert behaviour(rebuilt) == behaviour(original)
    assert len(rebuilt.arrows) + len(rebuilt.commands) + len(extra_symbols(original)) == len(instructions)


def test_the_communitys_programs_can_be_written_as_tracks(spacechem_archive):
    paths = [path for path in sorted(spacechem_archive.glob("*/*/*.txt")) if "boss" not in path.parent.name]
    blocks = [block for path in paths[::6] for block in exports.read(path.read_text("utf-8")).components]
    originals = [Program(b.instructions, waldo) for b in blocks if b.instructions for waldo in Waldo]
    assert len(originals) > 600
    for original in originals:
        assert behaviour(program(str(original))) == behaviour(original)
