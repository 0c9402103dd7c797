"""Text views of a factory at work: its state, the cycles before, a failure and a profile."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wbench.kit import plural
from wbench_spacechem.model.chemistry import ELEMENTS, Cell, Molecule
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.naming import at, name_of, sentence_case
from wbench_spacechem.model.program import Program
from wbench_spacechem.model.solution import Component, FeatureKind, Op, Waldo
from wbench_spacechem.play.views import describe_molecule, diagram, indent, list_molecule, name_pipe
from wbench_spacechem.sim.playback import Clip, Profile, describe_deliveries
from wbench_spacechem.sim.records import Effect, Failure, PipeState, ReactorState, Snapshot, Wait, WaldoState

_CYCLES_BEFORE_FAILURE = 8
_WAITS = {
    Wait.INPUT: "waits for input",
    Wait.OUTPUT: "waits to output",
    Wait.SYNC: "waits at a sync",
    Wait.WALL: "stands at the wall",
    Wait.ROTATION: "rotates",
}

_IDLE = {
    (Op.GRAB, Effect.NO_ATOM): "finds no atom",
    (Op.GRAB, Effect.ALREADY_HOLDS): "holds its atom already",
    (Op.GRAB_DROP, Effect.NO_ATOM): "finds no atom",
    (Op.DROP, Effect.EMPTY_HANDED): "has nothing to drop",
    (Op.ROTATE_CW, Effect.EMPTY_HANDED): "has nothing to rotate",
    (Op.ROTATE_CCW, Effect.EMPTY_HANDED): "has nothing to rotate",
    (Op.BOND_ADD, Effect.NO_ATOM): "makes no bond (no two neighbouring bonders carry atoms)",
    (Op.BOND_ADD, Effect.AT_LIMIT): "makes no bond (an atom is at its most bonds)",
    (Op.BOND_REMOVE, Effect.NO_BOND): "breaks no bond",
    (Op.FUSE, Effect.NO_ATOM): "fuses nothing (a cell of the fuser is empty)",
    (Op.FUSE, Effect.AT_LIMIT): "fuses nothing (the sum is over 109)",
    (Op.SPLIT, Effect.NO_ATOM): "splits nothing (the splitter's left cell is empty)",
    (Op.SPLIT, Effect.AT_LIMIT): "splits nothing (the atom is too light)",
    (Op.SWAP, Effect.NO_ATOM): "swaps nothing (both tunnels are empty)",
    (Op.OUTPUT_PSI, Effect.NO_MOLECULE): "finds no dropped molecule wholly in psi",
    (Op.OUTPUT_OMEGA, Effect.NO_MOLECULE): "finds no dropped molecule wholly in omega",
}
_NOT_IDLE = {
    (Op.BOND_ADD, Effect.ONLY_RENEWED): (
        "makes no bond (it is triple already, but its molecule is now the newest)"
    ),
    (Op.OUTPUT_PSI, Effect.WORKED): "sends a molecule",
    (Op.OUTPUT_OMEGA, Effect.WORKED): "sends a molecule",
    (Op.OUTPUT_PSI, Effect.PIPE_FULL): "finds no room",
    (Op.OUTPUT_OMEGA, Effect.PIPE_FULL): "finds no room",
}


class Remark(NamedTuple):
    text: str
    is_idle: bool


class Remarks:
    """Remarks on one reactor's commands: what each came to, which a player of the game sees at a glance."""

    def __init__(self, block: Component) -> None:
        self.programs = [Program(block.instructions, waldo) for waldo in Waldo]
        self._sensor = next(((x, y) for kind, x, y in block.features if kind is FeatureKind.SENSOR), None)

    def on(self, waldo: Waldo, before: ReactorState, after: ReactorState) -> Remark | None:
        """The remark on the command that a waldo performed in the cycle between two states."""
        was, now = before.waldos[waldo], after.waldos[waldo]
        command = self.programs[waldo].commands.get((was.x, was.y))
        if command is None or not after.has_acted:
            return None
        if command.op is Op.SENSE and self._sensor:
            if now.effect is Effect.NO_ATOM:
                return Remark(f"sees no atom on the sensor at {at(self._sensor)}", is_idle=True)
            return Remark(f"sees {ELEMENTS[now.sensed].symbol}", is_idle=False)
        key = command.op, now.effect
        if key in _IDLE:
            return Remark(_IDLE[key], is_idle=True)
        return Remark(_NOT_IDLE[key], is_idle=False) if key in _NOT_IDLE else None

    def idle(self, states: Sequence[ReactorState]) -> Iterator[str]:
        """The commands that were performed between these states, and came to nothing each time."""
        remarks: defaultdict[tuple[Waldo, Cell], list[Remark | None]] = defaultdict(list)
        for (before, after), waldo in itertools.product(itertools.pairwise(states), Waldo):
            state = before.waldos[waldo]
            remarks[waldo, (state.x, state.y)].append(self.on(waldo, before, after))
        for (waldo, cell), made in remarks.items():
            texts = [remark.text for remark in made if remark and remark.is_idle]
            if len(texts) == len(made):
                command = self.programs[waldo].commands[cell]
                yield f"{waldo.name.lower()} {at(cell)} {command.op} {' or '.join(dict.fromkeys(texts))}"


def reactors_involved(factory: Factory, failure: Failure) -> list[int]:
    """The reactor that crashed or made a wrong molecule. If the run does not end, those that are blamed."""
    every = factory.reactor_units
    if failure.unit is None:
        return list(failure.suspects) if failure.suspects or failure.period else every
    feeders = [link.source for link in factory.links if link.sink == failure.unit]
    return [failure.unit] if failure.unit in every else [unit for unit in feeders if unit in every]


def describe_failure(factory: Factory, failure: Failure, before: Clip) -> str:
    """`before` is searched for commands that did nothing, and its last few cycles are listed."""
    parts = [f"FAILED ({failure.cause}). {failure.message}"]
    if failure.delivered:
        parts.append(f"Delivered, in cells of its zone: {describe_molecule(failure.delivered)}")
    if failure.wanted:
        parts.append(f"Wanted: {describe_molecule(failure.wanted)}")
    units = reactors_involved(factory, failure)
    for link in factory.links:
        # An output takes a molecule every cycle, so nothing queues in its pipe.
        if failure.wanted and link.sink == failure.unit and link.source in units and len(link.cells) > 1:
            maker = name_of(factory.level, factory.units[link.source].building)
            parts.append(f"It left {maker} in cycle {failure.cycle - len(link.cells) + 1}.")
    parts += _idle_commands(factory, before, units)
    # In a run that does not end, the last cycles are no more telling than any others.
    listed = 0 if failure.unit is None else _CYCLES_BEFORE_FAILURE
    lead = "State" if failure.unit is None else "Just before,"
    shown = Clip(before.snapshots[-1 - listed :], None)
    return "\n".join([*parts, f"{lead} {describe_state(factory, shown, units)}"])


def describe_state(factory: Factory, clip: Clip, units: Sequence[int]) -> str:
    """Some reactors at the end of a clip with what their waldos did in it, and the rest of the factory."""
    now = clip.last
    lines = [f"after cycle {now.cycle}:" if now.cycle else "at the start:"]
    for unit in units:
        building, block = factory.units[unit]
        remarks = Remarks(block)
        body = [*_history(clip, unit, remarks), *_board(now.reactors[unit], remarks.programs)]
        lines += [f"{sentence_case(name_of(factory.level, building))}:", indent("\n".join(body))]
    if not factory.level.is_research:
        lines.append("Pipes, with their molecules from the far end backwards:")
        for link, pipe in zip(factory.links, now.pipes, strict=True):
            lines.append(f"  {at(link.cells[0])} {name_pipe(factory, link)}: {_pipe_contents(pipe)}")
    for unit, held in now.tanks.items():
        name = sentence_case(name_of(factory.level, factory.units[unit].building))
        lines.append(f"{name} holds {_formulas(held) or 'nothing'}.")
    return "\n".join([*lines, describe_deliveries(factory, now)])


def describe_profile(factory: Factory, profile: Profile) -> str:
    failure, cycles = profile.outcome.failure, profile.last.cycle
    ending = f"fails ({failure.cause}) in cycle {failure.cycle}" if failure else "passes"
    lines = [f"The draft {ending}. Of the {plural(cycles, 'cycle')} before that:"]
    for unit, reactor in profile.last.reactors.items():
        lines.append(f"{sentence_case(name_of(factory.level, factory.units[unit].building))}:")
        for waldo, state in zip(Waldo, reactor.waldos, strict=True):
            spent = {"moves": cycles - sum(state.stalls.values())}
            spent |= {_WAITS[reason]: stalls for reason, stalls in state.stalls.items() if stalls}
            shares = ", ".join(f"{doing} {n} ({n / max(cycles, 1):.0%})" for doing, n in spent.items())
            lines.append(f"  {waldo.name.lower()} {shares}")
    if not factory.level.is_research:
        lines.append("Pipes:")
        for link, pipe, load in zip(factory.links, profile.last.pipes, profile.loads, strict=True):
            lines.append(
                f"  {at(link.cells[0])} {name_pipe(factory, link)}: took {plural(pipe.carried, 'molecule')}, "
                f"on average {load / len(link.cells):.0%} full, "
                f"blocked its source {plural(pipe.blocked, 'time')}"
            )
    if failure:
        lines.append(describe_deliveries(factory, profile.last))
    return "\n".join(lines)


def _idle_commands(factory: Factory, clip: Clip, units: Sequence[int]) -> Iterator[str]:
    for unit in units:
        building, block = factory.units[unit]
        if idle := list(Remarks(block).idle([snapshot.reactors[unit] for snapshot in clip.snapshots])):
            first, last = clip.snapshots[1].cycle, clip.last.cycle
            span = f"cycle {last}" if first == last else f"cycles {first}-{last}"
            yield f"Commands of {name_of(factory.level, building)} that never did anything in {span}:"
            yield from map(indent, idle)


def _history(clip: Clip, unit: int, remarks: Remarks) -> Iterator[str]:
    """A line for each cycle, or for each stretch of cycles in which the waldos did the same."""
    waldos = [waldo for waldo in Waldo if not remarks.programs[waldo].is_empty] or list(Waldo)

    def doings(pair: tuple[Snapshot, Snapshot]) -> str:
        before, after = (snapshot.reactors[unit] for snapshot in pair)
        if not after.has_acted:
            return "the run ends before this reactor acts"
        return " | ".join(_doing(waldo, remarks, before, after) for waldo in waldos)

    for text, pairs in itertools.groupby(itertools.pairwise(clip.snapshots), doings):
        first, *rest = [after.cycle for _, after in pairs]
        yield f"cycles {first}-{rest[-1]}: {text}" if rest else f"cycle {first}: {text}"


def _doing(waldo: Waldo, remarks: Remarks, before: ReactorState, after: ReactorState) -> str:
    was, now, commands = before.waldos[waldo], after.waldos[waldo], remarks.programs[waldo].commands
    cell = (was.x, was.y)
    command = f" {commands[cell].op}" if cell in commands else ""
    if remark := remarks.on(waldo, before, after):
        command += f" {remark.text}"
    motion = "carries" if now.holding else "goes"
    result = _WAITS[now.waiting] if now.waiting else f"{motion} {now.direction.name.lower()}"
    if not after.has_moved:
        result = "the run ends"
    return f"{waldo.name.lower()} {at(cell)}{command}, {result}"


def _board(reactor: ReactorState, programs: Sequence[Program]) -> Iterator[str]:
    for waldo, state in zip(Waldo, reactor.waldos, strict=True):
        cell = (state.x, state.y)
        parts = [f"{waldo.name.lower()} is at {at(cell)} heading {state.direction.name.lower()}"]
        parts += [f"holds {m.formula}" for m in reactor.molecules if _holds(state, m)] or ["holds nothing"]
        if contents := programs[waldo].contents(cell):
            parts.append(f"does next: {' then '.join(contents)}")
        if state.flip_flops_on:
            parts.append(f"flip-flops that are on: {' '.join(map(at, sorted(state.flip_flops_on)))}")
        yield ", ".join(parts)
    yield "molecules, oldest first:" if reactor.molecules else "no molecules"
    for molecule in reactor.molecules:
        yield f"  {molecule.formula}: {list_molecule(molecule)}"
    if any(molecule.bonds for molecule in reactor.molecules):
        yield indent(diagram([atom for molecule in reactor.molecules for atom in molecule.atoms]))


def _holds(waldo: WaldoState, molecule: Molecule) -> bool:
    return waldo.holding and any((atom.x, atom.y) == (waldo.x, waldo.y) for atom in molecule.atoms)


def _pipe_contents(pipe: PipeState) -> str:
    molecules = [molecule for molecule in reversed(pipe.cells) if molecule]
    if not molecules:
        return "empty"
    fill = "FULL" if all(pipe.cells) else f"{len(molecules)} of {len(pipe.cells)} cells"
    atoms = " ".join(f"{atom.symbol}{at(atom)}" for atom in molecules[0].atoms)
    return f"{fill}, {_formulas(molecules)}; the first has {atoms}"


def _formulas(molecules: Sequence[Molecule]) -> str:
    runs = [(formula, len(list(run))) for formula, run in itertools.groupby(m.formula for m in molecules)]
    return ", ".join(formula if length == 1 else f"{length} x {formula}" for formula, length in runs)
