import pytest
from attrs import evolve

from tests.spacechem.support import FERRY, depot, export, research, route
from wbench import IllegalSolution
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.formats.files import read_legal
from wbench_spacechem.formats.levels import parse_level
from wbench_spacechem.model.buildings import BUILDING_TYPES, place
from wbench_spacechem.model.legality import blank, build, default_component
from wbench_spacechem.model.solution import IllegalError, Solution

LABORATORY = research(
    bonder_count=2, has_sensor=True, has_fuser=True, disallowed_instructions=["instr-toggle"]
)
DEPOT = parse_level("depot", depot(pipe=""))


def reactor(x, y, psi="", omega="", kind="drag-starter-reactor"):
    block = default_component(place(BUILDING_TYPES[kind], x, y))
    return evolve(block, pipes=(route((x + 4, y + 1), psi), route((x + 4, y + 2), omega)))


def supply(steps, start=(2, 9)):
    return evolve(blank(DEPOT).components[0], pipes=(route(start, steps),))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("MEMBER:'instr-sync',-1,0,128,10,0,0,0", "outside the reactor"),
        ("MEMBER:'instr-sync',-1,0,32,0,-1,0,0", "outside the reactor"),
        ("MEMBER:'instr-sync',-1,0,128,3,1,0,0", "another command"),
        ("MEMBER:'instr-arrow',0,0,64,1,1,0,0", "another arrow"),
        ("MEMBER:'instr-start',0,0,32,9,7,0,0", "second start"),
        ("MEMBER:'instr-toggle',0,0,32,9,7,0,0", "not available"),
        ("MEMBER:'instr-split',-1,0,32,9,7,0,0", "not available"),
        ("MEMBER:'instr-sensor',0,0,32,9,7,0,150", "unknown element 150"),
        ("MEMBER:'feature-splitter',-1,0,1,9,7,0,0", "not wholly inside"),
        ("MEMBER:'feature-bonder',-1,0,1,3,0,0,0", "overlaps"),
        ("COMPONENT:'custom-research-reactor',2,0,''", "two blocks"),
        ("COMPONENT:'research-input',0,1,''", "one block"),
    ],
)
def test_a_broken_rule_is_named_with_its_line(line, cause):
    text = export(LABORATORY, FERRY) + line
    with pytest.raises(IllegalSolution, match=cause) as raised:
        read_legal(parse_level("test", LABORATORY), text)
    assert raised.value.details == {"line": text.count("\n") + 1}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("MEMBER:'instr-start',180,0,32,0,7,0,0", "", "blue waldo has no start"),
        ("'feature-sensor'", "'feature-bonder'", "exactly 2 of the feature bonder, not 3"),
        ("'feature-bonder'", "'feature-bonder-plus'", "exactly 2 of the feature bonder, not 0"),
        ("custom-research-reactor", "drag-nuclear-reactor", "is a custom-research-reactor"),
        ("PIPE:1,4,2", "PIPE:1,4,2\nPIPE:1,4,3", "locked"),
    ],
)
def test_a_reactor_keeps_what_its_level_gave_it(old, new, cause):
    with pytest.raises(IllegalSolution, match=cause):
        read_legal(parse_level("test", LABORATORY), export(LABORATORY, FERRY).replace(old, new))


def test_a_research_export_may_leave_out_its_pipes_or_its_block():
    level = parse_level("test", LABORATORY)
    text = export(LABORATORY, FERRY)
    assert build(level, exports.read(text.partition("PIPE")[0])) == build(level, exports.read(text))
    assert build(level, Solution("Test"))[-2:] == (1, 0)


@pytest.mark.parametrize(
    ("blocks", "cause"),
    [
        ([reactor(5, 7, kind="drag-nuclear-reactor")], "not a reactor on offer"),
        ([evolve(reactor(5, 7), type="drag-starter-reactor-x")], "not a reactor on offer"),
        ([evolve(supply(""), x=5)], "no fixed building"),
        ([reactor(29, 7)], "not wholly on the map"),
        ([reactor(28, 7)], "leaves the map"),
        ([reactor(3, 3)], "covers an obstacle"),
        ([reactor(5, 7), reactor(8, 10)], "covers a building"),
        ([reactor(2, 8)], "runs into a building"),
        ([reactor(5, 7), reactor(5, 12), reactor(12, 12)], "limit of 2 reactors"),
        ([evolve(reactor(5, 7), pipes=(((9, 8),),))], "needs 2 pipe"),
        ([evolve(supply(""), instructions=reactor(5, 7).instructions)], "holds no instructions"),
        ([supply("R", start=(2, 10))], "not at its port"),
        ([evolve(supply(""), pipes=(((2, 9), (3, 10)),))], "jumps"),
        ([supply("RRDLUU")], "revisits"),
        ([supply("UUUUU")], "runs into an obstacle"),
        ([reactor(5, 10, psi="UURR"), supply("R" * 12)], "runs into another pipe"),
        ([reactor(5, 10, psi="UU"), supply("R" * 7 + "U")], "runs into another pipe"),
    ],
)
def test_map_rules(blocks, cause):
    with pytest.raises(IllegalError, match=cause):
        build(DEPOT, Solution("Depot", tuple(blocks)))


def test_straight_pipes_cross():
    factory = build(DEPOT, Solution("Depot", (reactor(5, 10, psi="UUU"), supply("R" * 17))))
    assert [link.sink for link in factory.links] == [2, None, None]


def test_a_pipe_that_passes_a_port_does_not_feed_it():
    assert build(DEPOT, Solution("Depot", (supply("R" * 17 + "D"),))).links[0].sink is None


def test_of_two_pipes_that_end_at_a_port_the_horizontal_one_feeds_it():
    vertical = reactor(14, 10, psi="RUU")
    assert [link.sink for link in build(DEPOT, Solution("Depot", (vertical,))).links] == [None, 2, None]
    assert [link.sink for link in build(DEPOT, Solution("Depot", (vertical, supply("R" * 17)))).links] == [
        2,
        None,
        None,
    ]


@pytest.mark.parametrize(("level_id", "block", "port"), [("organic_6", 0, 0), ("organic_5", 2, 1)])
def test_a_locked_pipe_cannot_change(level_id, block, port):
    solution = blank(puzzles.level(level_id))
    pipes = list(solution.components[block].pipes)
    pipes[port] = pipes[port][:-1] or route(pipes[port][0], "D")
    with pytest.raises(IllegalError, match="locked"):
        build(
            puzzles.level(level_id),
            evolve(solution, components=(evolve(solution.components[block], pipes=tuple(pipes)),)),
        )
