"""The remarks on commands, held to a second account of what each command did."""

import itertools
import re

import pytest
from attrs import evolve

from tests.spacechem.playing import Player, built
from tests.spacechem.support import research
from wbench_spacechem.formats import exports, puzzles
from wbench_spacechem.model.legality import build
from wbench_spacechem.model.solution import Op, Waldo
from wbench_spacechem.play.run_views import Remarks
from wbench_spacechem.sim import playback
from wbench_spacechem.sim.records import Effect
from wbench_spacechem.sim.simulation import Simulation

CYCLES = 120


def test_a_command_is_called_idle_while_the_other_waldo_changes_the_reactor():
    player = Player(research(bonder_count=2))
    player.set_reactor(red="0,0; 1,0 input_alpha; right", blue="0,7; 1,7 bond_add; right")
    assert "blue (1,7) bond_add makes no bond" in player.step(cycles=2).text


def test_of_two_outputs_in_one_cycle_only_the_first_sends():
    player = Player(research(has_teleporter=True))
    player.set_reactor(
        red="0,0; 1,0 input_alpha; 2,0 swap; 3,0 output_psi; right",
        blue="0,7; 3,7 output_psi; right",
        features="1,1 tunnel; 7,1 tunnel",
    )
    text = player.step(cycles=4).text
    assert "output_psi sends a molecule, goes right | blue (3,7) output_psi finds no dropped" in text


def test_no_waldo_is_said_to_move_in_the_winning_cycle():
    text = built("research_example_1").step(cycles=200).text
    assert re.search(r"cycle 136: red [^|]*, the run ends\n", text)


def faults_of(level, solution):
    """Each remark is checked by taking the command away: the first cycle that differs is its first effect."""
    factory = build(level, solution)
    snapshots = playback.clip(factory, CYCLES, CYCLES).snapshots[:-1]
    checked, faults = 0, []
    for unit in snapshots[0].reactors if snapshots else ():
        block = factory.units[unit].component
        remarks, first_effects = Remarks(block), {}
        for (before, after), waldo in itertools.product(itertools.pairwise(snapshots), Waldo):
            state = before.reactors[unit].waldos[waldo]
            remark = remarks.on(waldo, before.reactors[unit], after.reactors[unit])
            if not (remark and remark.is_idle):
                first_effects.setdefault((waldo, state.x, state.y), after.cycle)
        for command in block.instructions:
            if command.op in (Op.START, Op.ARROW, Op.SYNC, Op.FLIP_FLOP, Op.INPUT_ALPHA, Op.INPUT_BETA):
                continue
            cycle = first_effects.get((command.waldo, command.x, command.y), len(snapshots))
            without = evolve(block, instructions=tuple(it for it in block.instructions if it != command))
            units = list(factory.units)
            units[unit] = units[unit]._replace(component=without)
            simulation = Simulation(factory._replace(units=tuple(units)))
            checked += 1
            simulation.advance(cycle - 1)
            if visible(simulation.snapshot(), unit) != visible(snapshots[cycle - 1], unit):
                faults.append((command, "called idle, but it matters"))
            elif cycle < len(snapshots) and not may_be_hidden(remarks, command, snapshots[cycle - 1], unit):
                if snapshots[cycle].reactors[unit].waldos[command.waldo].effect is Effect.ONLY_RENEWED:
                    continue  # Its molecule may have been the newest already.
                ended = simulation.advance(cycle)
                if not ended and visible(simulation.snapshot(), unit) == visible(snapshots[cycle], unit):
                    faults.append((command, "said to work, but it changes nothing"))
    return checked, faults


def visible(snapshot, unit):
    reactor = snapshot.reactors[unit]
    return reactor.molecules, [(it.x, it.y, it.direction, it.holding) for it in reactor.waldos]


def may_be_hidden(remarks, command, before, unit):
    """Whether the other waldo may stand in for the command, or it may work and leave the same state."""
    other = before.reactors[unit].waldos[1 - command.waldo]
    theirs = remarks.programs[1 - command.waldo].commands.get((other.x, other.y))
    reactions = (Op.BOND_ADD, Op.BOND_REMOVE, Op.FUSE, Op.SPLIT, Op.SWAP, Op.OUTPUT_PSI, Op.OUTPUT_OMEGA)
    return command.op in (Op.SENSE, Op.SWAP) or (theirs is not None and theirs.op in reactions)


@pytest.mark.parametrize("every", [150, pytest.param(1, marks=pytest.mark.full)])
def test_remarks_on_the_archives_solutions(spacechem_archive, every):
    paths = sorted(spacechem_archive.glob("*/*/*.txt"))
    paths = [path for path in paths if puzzles.built_in(path.parent.name) and "B" not in path.name]
    total, wrong = 0, {}
    for path in paths[::every]:
        checked, faults = faults_of(puzzles.level(path.parent.name), exports.read(path.read_text("utf-8")))
        total += checked
        if faults:
            wrong[path] = faults
    assert total > 100
    assert wrong == {}
