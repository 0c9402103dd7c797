import json
import statistics
from collections import Counter
from importlib.resources import files

import pytest

from wbench import UsageError, load_suite
from wbench_spacechem import SpaceChem
from wbench_spacechem.formats.levels import decode
from wbench_spacechem.formats.puzzles import level_of
from wbench_spacechem.generator.compounds import compound_of
from wbench_spacechem.generator.structure import structure_of
from wbench_spacechem.model.chemistry import ELEMENTS

SHIPPED = (files("wbench_spacechem") / "data/fresh.jsonl").read_text("utf-8")
FIRST = SpaceChem().puzzles("fresh")[0]


def test_a_generated_suite_is_solved_by_its_witnesses_and_scored_against_its_reference(cli, tmp_path):
    made = cli("spacechem", "generate", "--seed", 3, "--count", 1, "--out", "s.jsonl", "--witnesses", "w")
    assert made.exit_code == 0
    assert "MEMBER" not in (tmp_path / "s.jsonl").read_text()
    replay = ("--agent", "replay", "-a", "from=w", "--out", "run", "--json")
    [run] = cli("eval", "--game", "spacechem", "--suite", "s.jsonl", *replay).rows
    means = {name: run["metrics"][name]["mean"] for name in ("solved_single_reactor", "record_proximity")}
    assert means == {"solved_single_reactor": 100, "record_proximity": 100}


@pytest.mark.parametrize("name", ["suite.jsonl", "suite.json", "suite"])
def test_the_shipped_suite_reads_the_same_from_a_file_of_any_name(tmp_path, name):
    (tmp_path / name).write_text(SHIPPED, encoding="utf-8-sig", newline="\r\n")
    read, shipped = (
        [(it.digest(), it.name, it.groups, it.minutes, it.reference) for it in load_suite(SpaceChem(), suite)]
        for suite in (tmp_path / name, "fresh")
    )
    assert read == shipped


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": FIRST.data | {"bonder-count": 99}}, "bonder-count"),
        ({"data": FIRST.data | {"output-zones": {"0": {"molecule": "X;X;99100", "count": 1}}}}, "no atom"),
        ({"data": {}}, "lacks 'type'"),
        ({"id": "sensing_1"}, "built-in level"),
        ({"name": "Renamed"}, "its name must be"),
        ({"groups": {}}, "the kind single_reactor"),
    ],
)
def test_a_bad_line_is_refused_with_its_cause(tmp_path, change, cause):
    path = tmp_path / "suite.jsonl"
    path.write_text(json.dumps(json.loads(SHIPPED.splitlines()[0]) | change))
    with pytest.raises(UsageError, match=f"line 1: .*{cause}"):
        load_suite(SpaceChem(), path)


def test_the_briefing_and_the_draft_do_not_depend_on_the_reference(cli, tmp_path):
    row = json.loads(SHIPPED.splitlines()[0])
    del row["reference"]
    (tmp_path / "bare.jsonl").write_text(json.dumps(row))
    shown = [
        cli("show", "--game", "spacechem", "--suite", it, FIRST.id).stdout for it in ("fresh", "bare.jsonl")
    ]
    assert FIRST.name in shown[0]
    assert shown[0] == shown[1]


def test_a_level_code_holds_the_level(cli, tmp_path):
    (tmp_path / "suite.jsonl").write_text(SHIPPED)
    for suite in ((), ("--suite", "suite.jsonl")):
        assert decode(cli("spacechem", "code", FIRST.id, *suite).stdout) == FIRST.data
    missing = cli("spacechem", "code", "fresh_0")
    assert missing.exit_code == 2
    assert "Unknown puzzle" in missing.stderr


def shipped(suite, *difficulties):
    puzzles = SpaceChem().puzzles(suite)
    return [level_of(it) for it in puzzles if int(it.groups["level"]) in (difficulties or range(1, 6))]


def products(level):
    return [it.target.molecule for it in level.buildings if it.target]


def sources(level):
    return [it.source for it in level.buildings if it.source]


def test_the_shipped_reactions_rise():
    sizes = [
        statistics.median(
            max(len(it.atoms) for it in products(level)) for level in shipped("fresh", difficulty)
        )
        for difficulty in range(1, 6)
    ]
    assert sizes == sorted(set(sizes))
    assert sizes[-1] >= 10
    frontiers = [it.reference.frontier for it in SpaceChem().puzzles("fresh") if it.groups["level"] == "5"]
    for objective, most in (("cycles", 220), ("symbols", 20)):
        assert statistics.median(min(score[objective] for score in it) for it in frontiers) <= most


def test_the_upper_difficulties_have_rings_two_outputs_large_outputs_sensors_and_fusion():
    seen = Counter()
    for level in shipped("fresh", 3, 4, 5):
        [reactor] = [it.type for it in level.buildings if it.type.features]
        seen.update(reactor.features)
        seen["ring"] += any(compound_of(it).has_ring() for it in products(level))
        seen["two outputs"] += len(products(level)) == 2
        seen["large output"] += reactor.large_output
    assert set(+seen) == {"ring", "two outputs", "large output", "bonder", "sensor", "fuser"}


def test_the_upper_production_levels_have_random_mixtures():
    assert any(level.is_random for level in shipped("fresh_production", 4, 5))


def test_no_one_reactor_has_the_ports_for_a_shipped_production_level():
    for level in shipped("fresh_production"):
        elements = [
            {atom.element for it in each.supplies for atom in it.molecule.atoms} for each in sources(level)
        ]
        tally = Counter(element for each in elements for element in each)
        needed_inputs = sum(any(tally[element] == 1 for element in each) for each in elements)
        assert 3 in (needed_inputs, len(products(level)))


@pytest.mark.parametrize("suite", ["fresh", "fresh_production"])
def test_the_shipped_levels_differ_and_keep_the_bond_limits(suite):
    levels = shipped(suite)
    assert len(set(map(structure_of, levels))) == len(levels)
    for level in levels:
        for molecule in [*products(level), *(it.molecule for each in sources(level) for it in each.supplies)]:
            for atom in molecule.atoms:
                total = sum(order for *cells, order in molecule.bonds if (atom.x, atom.y) in cells)
                assert total <= ELEMENTS[atom.element].bond_limit
