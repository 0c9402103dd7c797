"""The evidence of a failed run, read from the machine as it stopped."""

from collections.abc import Iterator

from wbench.kit import plural
from wbench_spacechem.kernel import state
from wbench_spacechem.kernel.state import Checkpoint, Machine, Record
from wbench_spacechem.model.buildings import Role
from wbench_spacechem.model.chemistry import Atom, Molecule
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.naming import at, name_of, sentence_case
from wbench_spacechem.model.solution import Waldo
from wbench_spacechem.sim.packing import position, read_atom, read_parcel
from wbench_spacechem.sim.records import Cause, Failure, Stall, Wait
from wbench_spacechem.sim.starvation import WAITS, Starvation, describe_stall

STALL_REASONS = {
    state.ON_INPUT: Wait.INPUT,
    state.ON_OUTPUT: Wait.OUTPUT,
    state.ON_SYNC: Wait.SYNC,
    state.ON_WALL: Wait.WALL,
    state.ON_ROTATION: Wait.ROTATION,
}


def explain(factory: Factory, machine: Machine, saved: Checkpoint, cycle: int) -> Failure:
    """Why a run has not won by `cycle`, at which it stopped."""
    run = machine.run[0]
    status = int(run["status"])
    if status in (state.RUNNING, state.ENDLESS):
        return _unfinished(factory, machine, saved, cycle)
    record = machine.units[run["last_unit"]]
    unit = int(record["number"])
    if status == state.WRONG_OUTPUT:
        return _wrong_output(factory, unit, read_parcel(run["rejected"]), cycle)
    reactor = machine.reactors[record["index"]]
    where = f"in cycle {cycle}, in {_name(factory, unit)}"
    if status == state.PULLED_APART:
        return _pulled_apart(reactor, unit, where, cycle)
    if status == state.PAUSED:
        waldo = Waldo(int(reactor["fault"]["blue"]))
        cell = position(reactor[waldo.name.lower()]["cell"])
        message = (
            f"Paused {where}: {waldo.name.lower()} reached the pause at {at(cell)}, and nobody resumes a run."
        )
        return Failure(Cause.PAUSE, cycle, message, unit, waldo, (cell,))
    return _crash(reactor, status, unit, where, cycle)


def _crash(reactor: Record, status: int, unit: int, where: str, cycle: int) -> Failure:
    fault = reactor["fault"]
    waldo = Waldo(int(fault["blue"]))
    colour = waldo.name.lower()
    atoms = [read_atom(fault["cell"], fault["atom"])]
    pivot = at(position(reactor[colour]["cell"]))
    subject = {
        state.SLIDING: f"{_atom(atoms[0])}, carried by {colour},",
        state.ROTATING: f"{_atom(atoms[0])}, rotated by {colour} about {pivot},",
        state.ENTERING: f"{atoms[0].symbol}, entering by {colour}'s input,",
        state.SPLITTING: f"the atom that {colour} split off {_atom(atoms[0])}",
    }[fault["action"]]
    if status == state.COLLISION:
        atoms.append(read_atom(fault["other"], reactor["atoms"][fault["other"]]))
        meeting = "" if fault["at"] == fault["other"] else f" as both enter {at(position(fault['at']))}"
        cause, message = Cause.COLLISION, f"Collision {where}: {subject} hits {_atom(atoms[1])}{meeting}."
    else:
        wall = "the quantum barrier" if status == state.BARRIER else "the wall"
        cause, message = Cause.WALL, f"Wall hit {where}: {subject} hits {wall}."
    cells = tuple(dict.fromkeys([*((atom.x, atom.y) for atom in atoms), position(fault["at"])]))
    return Failure(cause, cycle, message, unit, waldo, cells, tuple(atoms))


def _pulled_apart(reactor: Record, unit: int, where: str, cycle: int) -> Failure:
    cells = [reactor[colour]["cell"] for colour in ("red", "blue")]
    red, blue = atoms = tuple(read_atom(cell, reactor["atoms"][cell]) for cell in cells)
    message = (
        f"Molecule pulled apart {where}: red holds it by {_atom(red)} and blue by {_atom(blue)}, "
        "and they neither both stand still nor both move the same way."
    )
    return Failure(Cause.PULLED_APART, cycle, message, unit, cells=tuple(map(position, cells)), atoms=atoms)


def _wrong_output(factory: Factory, unit: int, delivered: Molecule, cycle: int) -> Failure:
    building = factory.units[unit].building
    wanted = building.target.molecule if building.target else None
    if wanted is None:
        is_teleporter = building.type.role is Role.TELEPORTER_IN
        rule = "takes only single atoms" if is_teleporter else "is not used in this level"
    else:
        rule = (
            "wants it bonded differently"
            if wanted.formula == delivered.formula
            else f"wants {wanted.formula}"
        )
    message = f"Wrong output in cycle {cycle}: {_name(factory, unit)} got {delivered.formula} but {rule}."
    return Failure(Cause.WRONG_OUTPUT, cycle, message, unit, delivered=delivered, wanted=wanted)


def _unfinished(factory: Factory, machine: Machine, saved: Checkpoint, cycle: int) -> Failure:
    run = machine.run[0]
    period = int(run["period"]) if run["status"] == state.ENDLESS else None
    stalled = tuple(_stalls(machine, saved, period))
    # A research level's input pipes are always full, and the player never sees them.
    links = () if factory.level.is_research else factory.links
    full = tuple(
        index for index, link in enumerate(links) if machine.pipes[index]["count"] == len(link.cells)
    )
    carried = machine.pipes["carried"] - (saved.pipes["carried"] if period else 0)
    flowing = [link for link, number in zip(factory.links, carried, strict=False) if number]
    starvation = Starvation(factory, stalled, _tried_outlets(machine, saved, period), flowing)
    starved, gaining = [], []
    for now, then in zip(machine.units, saved.units, strict=True):
        if now["delivered"] < now["needed"]:
            unit, tally = int(now["number"]), f"has {now['delivered']} of {now['needed']}"
            if now["delivered"] == (then["delivered"] if period else 0):
                amount = "nothing more" if now["delivered"] else "nothing"
                starved.append(f"{_name(factory, unit)} {tally} and gets {amount}: {starvation.why(unit)}.")
            else:
                gaining.append(f"{_name(factory, unit)} {tally}.")
    if period:
        repeat = "every cycle" if period == 1 else f"every {period:,} cycles"
        sentences = [*starved, f"the state repeats {repeat}, as found in cycle {cycle}."]
    else:
        sentences = [f"not finished within the limit of {plural(cycle - 1, 'cycle')}.", *starved]
    sentences += gaining
    sentences += [f"{describe_stall(factory, stall)}." for stall in stalled if stall not in starvation.named]
    if full:
        sentences.append(f"full pipes, by first cell: {', '.join(at(links[i].cells[0]) for i in full)}.")
    return Failure(
        Cause.ENDLESS_LOOP if period else Cause.CYCLE_LIMIT,
        cycle,
        " ".join(map(sentence_case, sentences)),
        stalled=stalled,
        full_pipes=full,
        period=period,
        suspects=tuple(sorted(starvation.suspects)),
    )


def _stalls(machine: Machine, saved: Checkpoint, period: int | None) -> Iterator[Stall]:
    for reactor, earlier in zip(machine.reactors, saved.reactors, strict=True):
        for waldo in Waldo:
            now, then = reactor[waldo.name.lower()], earlier[waldo.name.lower()]
            reason = STALL_REASONS.get(now["waiting"])
            # In a loop, only a waldo that never moves is stalled. One that rotates all along is at a wall.
            is_stuck = (now["stalls"] - then["stalls"]).sum() == period if period else reason in WAITS
            if is_stuck:
                unit = int(machine.units[reactor["unit"]]["number"])
                yield Stall(unit, waldo, *position(now["cell"]), reason if reason in WAITS else Wait.WALL)


def _tried_outlets(machine: Machine, saved: Checkpoint, period: int | None) -> set[tuple[int, int]]:
    """The (unit, out-port) pairs whose output command was performed in the loop, or else in the whole run."""
    tried = set()
    for reactor, earlier in zip(machine.reactors, saved.reactors, strict=True):
        tries = reactor["red"]["output_tries"] + reactor["blue"]["output_tries"]
        if period:
            tries -= earlier["red"]["output_tries"] + earlier["blue"]["output_tries"]
        unit = int(machine.units[reactor["unit"]]["number"])
        tried |= {(unit, port) for port, number in enumerate(tries) if number}
    return tried


def _name(factory: Factory, unit: int) -> str:
    return name_of(factory.level, factory.units[unit].building)


def _atom(atom: Atom) -> str:
    return f"{atom.symbol} at {at(atom)}"
