"""Text views of a factory at work: its state, the cycles before, a failure and a profile."""

import itertools
from collections.abc import Iterator, Sequence

from wbench_spacechem.chemistry import Molecule
from wbench_spacechem.editing import reactors
from wbench_spacechem.legality import Factory
from wbench_spacechem.notation import at
from wbench_spacechem.outcome import Failure, PipeState, ReactorState, Snapshot, WaldoState
from wbench_spacechem.playback import Clip, Profile
from wbench_spacechem.solution import Op, Waldo
from wbench_spacechem.tracks import Program
from wbench_spacechem.views import (
    Port,
    count,
    describe_molecule,
    indent,
    list_molecule,
    name_of,
    name_pipe,
    sentence_case,
    sketch,
    unfed_ports,
)
from wbench_spacechem.views_effects import Effects

_CYCLES_BEFORE_FAILURE = 8
_IN_PORTS = {Op.INPUT_ALPHA: 0, Op.INPUT_BETA: 1}
_WAITS = {
    "input": "waits for input",
    "output": "waits to output",
    "sync": "waits at a sync",
    "wall": "stands at the wall",
    "rotate": "rotates",
}


def reactors_involved(factory: Factory, failure: Failure) -> list[int]:
    """The reactor that crashed or made a wrong molecule. In a run that does not end, all are involved."""
    every = reactors(factory)
    if failure.unit is None:
        return every
    feeders = [link.source for link in factory.links if link.sink == failure.unit]
    return [failure.unit] if failure.unit in every else [unit for unit in feeders if unit in every]


def describe_failure(factory: Factory, failure: Failure, before: Clip) -> str:
    """`before` is searched for commands that did nothing, and its last few cycles are listed."""
    parts = [f"FAILED ({failure.cause}). {failure.message}", *_starved(factory, failure)]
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
    # The last cycles of several reactors would bury the waldos' places, which show a jam best.
    listed = _CYCLES_BEFORE_FAILURE if len(units) == 1 else 0
    shown = Clip(before.snapshots[-1 - listed :], None)
    return "\n".join([*parts, f"Just before, {describe_state(factory, shown, units)}"])


def describe_state(factory: Factory, clip: Clip, units: Sequence[int]) -> str:
    """Some reactors at the end of a clip with what their waldos did in it, and the rest of the factory."""
    now = clip.last
    lines = [f"after cycle {now.cycle}:" if now.cycle else "at the start:"]
    for unit in units:
        building, block = factory.units[unit]
        effects = Effects(block)
        body = [*_history(clip, unit, effects), *_board(now.reactors[unit], effects.programs)]
        lines += [f"{sentence_case(name_of(factory.level, building))}:", indent("\n".join(body))]
    if not factory.level.is_research:
        lines.append("Pipes, with their molecules from the far end backwards:")
        for link, pipe in zip(factory.links, now.pipes, strict=True):
            lines.append(f"  {at(link.cells[0])} {name_pipe(factory, link)}: {_pipe_contents(pipe)}")
    for unit, held in now.tanks.items():
        name = sentence_case(name_of(factory.level, factory.units[unit].building))
        lines.append(f"{name} holds {_formulas(held) or 'nothing'}.")
    return "\n".join([*lines, describe_deliveries(factory, now)])


def describe_deliveries(factory: Factory, now: Snapshot) -> str:
    tallies = [
        f"{name_of(factory.level, building)} has {now.delivered[unit]} of {building.target.count}"
        for unit, (building, _) in enumerate(factory.units)
        if building.target
    ]
    return f"{sentence_case(', '.join(tallies))}."


def describe_profile(factory: Factory, profile: Profile) -> str:
    failure, cycles = profile.outcome.failure, profile.last.cycle
    ending = f"fails ({failure.cause}) in cycle {failure.cycle}" if failure else "passes"
    lines = [f"The draft {ending}. Of the {count(cycles, 'cycle')} before that:"]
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
                f"  {at(link.cells[0])} {name_pipe(factory, link)}: took {count(pipe.carried, 'molecule')}, "
                f"on average {load / len(link.cells):.0%} full, "
                f"blocked its source {count(pipe.blocked, 'time')}"
            )
    if failure:
        lines.append(describe_deliveries(factory, profile.last))
    return "\n".join(lines)


def _starved(factory: Factory, failure: Failure) -> Iterator[str]:
    """The ports that an unfinished run needs and that nothing feeds."""
    if failure.unit is not None:
        return
    awaited = set()
    for stall in failure.stalled:
        if stall.reason == "input":
            program = Program(factory.units[stall.unit].component.instructions, stall.waldo)
            awaited.add((stall.unit, _IN_PORTS[program.commands[stall.x, stall.y].op]))
    for port in unfed_ports(factory):
        if (port.unit, port.number) in awaited or factory.units[port.unit].building.target:
            yield _describe_starved(factory, port)


def _describe_starved(factory: Factory, port: Port) -> str:
    if factory.level.is_research:
        return f"This puzzle has no input for {port.name}."
    return f"No pipe feeds {port.name}: one must end at {at(port.cell)}."


def _idle_commands(factory: Factory, clip: Clip, units: Sequence[int]) -> Iterator[str]:
    for unit in units:
        building, block = factory.units[unit]
        if idle := list(Effects(block).idle([snapshot.reactors[unit] for snapshot in clip.snapshots])):
            span = f"cycles {clip.snapshots[1].cycle}-{clip.last.cycle}"
            yield f"Commands of {name_of(factory.level, building)} that never did anything in {span}:"
            yield from map(indent, idle)


def _history(clip: Clip, unit: int, effects: Effects) -> Iterator[str]:
    """A line for each cycle, or for each stretch of cycles in which the waldos did the same."""
    waldos = [waldo for waldo in Waldo if not effects.programs[waldo].is_empty] or list(Waldo)

    def doings(pair: tuple[Snapshot, Snapshot]) -> str:
        before, after = (snapshot.reactors[unit] for snapshot in pair)
        return " | ".join(_doing(waldo, effects, before, after) for waldo in waldos)

    for text, pairs in itertools.groupby(itertools.pairwise(clip.snapshots), doings):
        first, *rest = [after.cycle for _, after in pairs]
        yield f"cycles {first}-{rest[-1]}: {text}" if rest else f"cycle {first}: {text}"


def _doing(waldo: Waldo, effects: Effects, before: ReactorState, after: ReactorState) -> str:
    was, now, commands = before.waldos[waldo], after.waldos[waldo], effects.programs[waldo].commands
    cell = (was.x, was.y)
    command = f" {commands[cell].op}" if cell in commands else ""
    if remark := effects.remark(waldo, before, after):
        command += f" {remark.text}"
    motion = "carries" if now.holding else "goes"
    result = _WAITS[now.waiting] if now.waiting else f"{motion} {now.direction.name.lower()}"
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
        yield indent(sketch([atom for molecule in reactor.molecules for atom in molecule.atoms]))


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
