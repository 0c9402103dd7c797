"""The evidence of a failed run, read from the machine as it stopped."""

from wbench_spacechem.buildings import Role
from wbench_spacechem.chemistry import Atom, Molecule
from wbench_spacechem.kernel import state
from wbench_spacechem.kernel.state import Checkpoint, Machine, Record
from wbench_spacechem.legality import Factory
from wbench_spacechem.machine import position, read_atom, read_parcel
from wbench_spacechem.outcome import Cause, Failure, Stall
from wbench_spacechem.solution import Waldo

STALL_REASONS = {
    state.ON_INPUT: "input",
    state.ON_OUTPUT: "output",
    state.ON_SYNC: "sync",
    state.ON_WALL: "wall",
    state.ON_ROTATION: "rotate",
}
_WAITS = {
    "input": "waits for an input",
    "output": "waits for room in an output pipe",
    "sync": "waits at a sync",
    "wall": "stands against a wall",
}


def explain(factory: Factory, machine: Machine, saved: Checkpoint, cycle: int) -> Failure:
    """Why a run has not won by `cycle`, at which it stopped."""
    run = machine.run[0]
    status = int(run["status"])
    if status in (state.RUNNING, state.ENDLESS):
        return _unfinished(factory, machine, saved, cycle)
    record = machine.units[run["culprit"]]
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
            f"Paused {where}: {waldo.name.lower()} reached the pause at {cell}, and nobody resumes a run."
        )
        return Failure(Cause.PAUSE, cycle, message, unit, waldo, (cell,))
    return _crash(reactor, status, unit, where, cycle)


def _crash(reactor: Record, status: int, unit: int, where: str, cycle: int) -> Failure:
    fault = reactor["fault"]
    waldo = Waldo(int(fault["blue"]))
    colour = waldo.name.lower()
    atoms = [read_atom(fault["cell"], fault["atom"])]
    subject = {
        state.SLIDING: f"{_atom(atoms[0])}, carried by {colour},",
        state.ROTATING: f"{_atom(atoms[0])}, rotated by {colour} about {position(reactor[colour]['cell'])},",
        state.ENTERING: f"{atoms[0].symbol}, entering by {colour}'s input,",
        state.SPLITTING: f"the atom that {colour} split off {_atom(atoms[0])}",
    }[fault["action"]]
    if status == state.COLLISION:
        atoms.append(read_atom(fault["other"], reactor["atoms"][fault["other"]]))
        meeting = "" if fault["at"] == fault["other"] else f" as both enter {position(fault['at'])}"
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
    stalled = []
    for reactor, earlier in zip(machine.reactors, saved.reactors, strict=True):
        for waldo in Waldo:
            now, then = reactor[waldo.name.lower()], earlier[waldo.name.lower()]
            reason = STALL_REASONS.get(now["waiting"])
            # In a loop, only a waldo that never moves is stalled. One that rotates all along is at a wall.
            stuck = (now["stalls"] - then["stalls"]).sum() == period if period else reason in _WAITS
            if stuck:
                unit = int(machine.units[reactor["unit"]]["number"])
                stalled.append(
                    Stall(unit, waldo, *position(now["cell"]), reason if reason in _WAITS else "wall")
                )
    # A research level's input pipes are always full, and the player never sees them.
    links = () if factory.level.is_research else factory.links
    full = tuple(
        index for index, link in enumerate(links) if machine.pipes[index]["count"] == len(link.cells)
    )
    short = ", ".join(
        f"{_name(factory, int(unit['number']))} has {unit['delivered']} of {unit['needed']}"
        for unit in machine.units
        if unit["delivered"] < unit["needed"]
    )
    if period:
        sentences = [
            f"Endless loop, found in cycle {cycle}: the state repeats every {period} cycle(s) and {short}."
        ]
    else:
        sentences = [f"Not finished within the limit of {cycle - 1:,} cycles: {short}."]
    sentences += [
        f"{s.waldo.name.title()} {_WAITS[s.reason]} at {s.x, s.y} in {_name(factory, s.unit)}."
        for s in stalled
    ]
    if full:
        sentences.append(f"Full pipes, by first cell: {', '.join(str(links[i].cells[0]) for i in full)}.")
    cause = Cause.ENDLESS_LOOP if period else Cause.CYCLE_LIMIT
    return Failure(cause, cycle, " ".join(sentences), stalled=tuple(stalled), full_pipes=full, period=period)


def _name(factory: Factory, unit: int) -> str:
    building = factory.units[unit].building
    role = building.type.role
    if not factory.level.is_research:
        return f"the {role.partition('_')[0]} at {building.x, building.y}"
    return "the reactor" if role is Role.REACTOR else f"output {'psi' if building.y == 1 else 'omega'}"


def _atom(atom: Atom) -> str:
    return f"{atom.symbol} at {atom.x, atom.y}"
