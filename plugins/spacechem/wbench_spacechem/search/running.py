"""Running a walk's candidate by the simulator's own cycle: which symbols act, and which seeds it passes."""

from typing import NamedTuple

from wbench.kit import inlined, pasted, routine
from wbench.kit.primitives import below, copy, widened
from wbench_spacechem.kernel import loops
from wbench_spacechem.kernel.factory import cycle, reset
from wbench_spacechem.kernel.pipes import MAX_SEED, draw, reseed
from wbench_spacechem.kernel.state import (
    CELLS,
    DESIGN,
    DIRECTIONS,
    IDLE,
    NEVER,
    NONE,
    PIPE_FULL,
    RUNNING,
    START,
    WALDOS,
    WON,
    WORKED,
    Checkpoint,
    Machine,
    Record,
    Records,
    record,
)
from wbench_spacechem.search.edits import EDITOR
from wbench_spacechem.search.tracks import branches, take_command

MAX_SYMBOLS = WALDOS * CELLS * 2
MAX_GUARDS = 5
SEEDS_IN_A_GUARD = 8

# Why the kernel returned.
PAUSED, FOUND, CANNOT_BEGIN = range(3)

# A design that has passed, with what its run showed.
POINT = record(
    ("design", DESIGN),
    ("cycles", "i8"),
    ("active", "i8"),  # symbols that act, the reserve among them
    ("reserve", "i8"),  # symbols that act only under other seeds, as last counted
    ("longest_wait", "i8"),  # between two molecules that leave the reactor
    ("marks", "u4", WALDOS * CELLS),  # by waldo and cell, what happened there
    ("partners", "i1", WALDOS * CELLS),  # as in the editor
)

# A guard keeps a walk away from precognition; the verifier's check comes later.
# It has other seeds, of which a design must pass `quota`. Under each, every input begins as under the level's
# seed. Unless `source` is NONE, that input's molecule at `position` is of `kind`.
GUARD = record(
    ("source", "i8"),
    ("position", "i8"),
    ("kind", "i8"),
    ("quota", "i8"),
    ("count", "i8"),
    ("shifts", "i8", SEEDS_IN_A_GUARD),  # from the level's seeds
)

WALK = record(
    ("reactor", "i8"),
    ("cycle_weight", "f8"),  # how many symbols a factor of e in cycles is worth
    ("temperature", "f8"),  # in symbols
    ("idle_cost", "f8"),  # of a symbol that does not act
    ("more_edits", "i8"),  # the chance in percent that another edit follows one
    ("bar", "i8", MAX_SYMBOLS + 1),  # by the reactor's symbols, the cycles that a find must beat
    ("tried", "i8"),
    ("work", "i8"),  # in cycles of one reactor
    ("current", POINT),  # its cycles are zero until the walk has begun
    ("candidate", POINT),
    ("anchor", POINT),  # the last point that passed the guards
    ("unguarded_steps", "i8"),  # since then
    ("found", DESIGN),  # the candidate that beat the bar, without its idle symbols
    ("tie", DESIGN),  # likewise, the last point that was level with the bar
    ("tie_cycles", "i8"),
    ("seed_shift", "i8"),  # of the next run, from the level's seeds
    ("guard_count", "i8"),
    ("guards", GUARD, MAX_GUARDS),
    ("editor", EDITOR),
)

FAILED = 0

# A cell's marks have a bit for each effect that its command had, and for each pair of headings there.
_ACTED = (1 << WORKED) | (1 << PIPE_FULL)
_TURNS_SHIFT = 16  # From here, a bit for each heading in, and within that for each heading out.
_ANY_WAY_OUT = 0x000F
_ANY_WAY_IN = 0x1111
_STRAIGHT_ON = 0x8421

_MOST_SEEDS_LOOKED_AT = 4000
_SLOWDOWN = 2  # What the precognition check allows.
_PATIENCE_FACTOR = 4


class Workshop(NamedTuple):
    """A walk's arrays. `walk` has one record, and `fresh_sources` are the inputs before their first draw."""

    walk: Records
    donors: Records
    fresh_sources: Records
    machine: Machine
    saved: Checkpoint


@routine
def run_candidate(shop: Workshop, most_cycles: int, patience: int) -> int:
    """The installed candidate's cycles, or FAILED. Its marks add to those that it has.

    It fails early once the edited reactor has sent nothing for `patience` cycles.
    """
    machine, walk = shop.machine, shop.walk[0]
    run, reactor, point = machine.run[0], machine.reactors[walk.reactor], walk.candidate
    red, blue = reactor.red, reactor.blue
    psi, omega = _outlets(machine, reactor)
    _restart(shop, walk.seed_shift)
    status = RUNNING
    clock = last_sent = longest_wait = 0
    while status == RUNNING and clock <= min(most_cycles - run.skipped, last_sent + patience):
        run.clock = clock = clock + 1
        red_cell, red_heading, blue_cell, blue_heading = red.cell, red.heading, blue.cell, blue.heading
        red.effect = blue.effect = WORKED
        status = cycle(machine, run, clock)
        note_marks(point, reactor, red_cell, red_heading, blue_cell, blue_heading)
        if clock in (psi.last_put, omega.last_put):
            longest_wait, last_sent = max(longest_wait, clock - last_sent), clock
            if run.stride and not run.period:
                run.next_comparison = (clock + run.stride - 1) // run.stride * run.stride
        # A state repeats sooner among the moments just after an output than among all cycles.
        if clock == run.next_comparison and status == RUNNING:
            status = loops.watch(machine, shop.saved, most_cycles + 1)
            run.next_comparison = NEVER
    walk.work += clock * len(machine.reactors)
    if walk.seed_shift == 0:
        point.longest_wait = max(longest_wait, clock - last_sent)
    cycles: int = clock + run.skipped - 1  # The winning cycle is not counted.
    return cycles if status == WON else FAILED


@inlined
def shifted_seed(fresh_source: Record, shift: int) -> int:
    seed: int = (fresh_source.seed + shift) % (MAX_SEED + 1)
    return seed


@pasted
def _outlets(machine: Machine, reactor: Record) -> tuple[Record, Record]:
    unit = machine.units[reactor.unit]
    second = unit.outlet_0 if unit.outlet_1 == NONE else unit.outlet_1
    return machine.pipes[unit.outlet_0], machine.pipes[second]


@inlined
def _restart(shop: Workshop, seed_shift: int) -> None:
    machine = shop.machine
    for index in range(len(machine.sources)):
        source, fresh = machine.sources[index], shop.fresh_sources[index]
        if source.kinds > 1 and seed_shift:
            reseed(source, shifted_seed(fresh, seed_shift))
        elif source.kinds > 1:
            copy(source, fresh)
    reset(machine)
    machine.run[0].next_comparison = NEVER


@inlined
def note_marks(
    point: Record, reactor: Record, red: int, red_heading: int, blue: int, blue_heading: int
) -> None:
    """Note what the waldos did in the cycle just past, which they began on these cells."""
    point.marks[red] |= _mark(reactor.red, red_heading)
    point.marks[CELLS + blue] |= _mark(reactor.blue, blue_heading)
    point.partners[red], point.partners[CELLS + blue] = blue, red


@inlined
def _mark(waldo: Record, heading_in: int) -> int:
    turn = heading_in * DIRECTIONS + waldo.heading
    bits: int = (1 << widened(waldo.effect)) | (1 << (_TURNS_SHIFT + turn))
    return bits


@routine
def count_active(point: Record) -> int:
    count = 0
    for waldo in range(WALDOS):
        slots = point.design.programs[waldo].slots
        for cell in range(CELLS):
            marks = widened(point.marks[waldo * CELLS + cell])
            if marks:
                count += _arrow_acted(slots[cell], marks) + _command_acted(slots[cell], marks)
    return count


@routine
def prune(point: Record, pruned: Record) -> None:
    """Copy a point's design without its idle symbols. That can change molecules' ages, and so the run."""
    copy(pruned, point.design)
    for waldo in range(WALDOS):
        program = pruned.programs[waldo]
        program.symbols = 0
        for cell in range(CELLS):
            slot, marks = program.slots[cell], widened(point.marks[waldo * CELLS + cell])
            keeps_arrow, keeps_command = _arrow_acted(slot, marks), _command_acted(slot, marks)
            program.symbols += keeps_arrow + keeps_command
            if not keeps_arrow:
                slot.arrow = 0
            if not keeps_command and slot.command != START:
                take_command(program, cell)


@inlined
def _arrow_acted(slot: Record, marks: int) -> bool:
    """Whether the waldo ever came with another heading."""
    if not slot.arrow:
        return False
    along_arrow = _ANY_WAY_OUT << ((slot.arrow - 1) * DIRECTIONS)
    return bool((marks >> _TURNS_SHIFT) & ~along_arrow)


@inlined
def _command_acted(slot: Record, marks: int) -> bool:
    if branches(widened(slot.command)):
        unbranched = (_ANY_WAY_IN << (slot.arrow - 1)) if slot.arrow else _STRAIGHT_ON
        return bool((marks >> _TURNS_SHIFT) & ~unbranched)
    return bool(IDLE < slot.command < START and (marks & _ACTED) != 0)


@routine
def choose_seeds(walk: Record, sources: Records, fresh_sources: Records) -> None:
    """Seed the fresh sources, and give each guard its seeds. `sources` are scratch space."""
    for fresh in fresh_sources:
        reseed(fresh, fresh.seed)
    for guard in walk.guards[: walk.guard_count]:
        guard.count = 0
        for _ in range(_MOST_SEEDS_LOOKED_AT):
            shift = 1 + below(walk.editor, MAX_SEED)
            if _suits(guard, shift, sources, fresh_sources):
                guard.shifts[guard.count] = shift
                guard.count += 1
                if guard.count == SEEDS_IN_A_GUARD:
                    break


@pasted
def passes_guards(shop: Workshop, is_first: bool) -> bool:
    """Whether the candidate meets each quota. A walk's first point lowers them to what it meets."""
    walk = shop.walk[0]
    most_cycles, patience = walk.candidate.cycles * _SLOWDOWN, walk.candidate.longest_wait * _PATIENCE_FACTOR
    for index in range(walk.guard_count - 1, -1, -1):
        guard = walk.guards[index]
        passes = tries = 0
        while passes < guard.quota and tries < guard.count:
            walk.seed_shift = guard.shifts[tries]
            passes += run_candidate(shop, most_cycles, patience) != FAILED
            tries += 1
        if is_first:
            guard.quota = passes
        if passes < guard.quota:
            return False
    return True


@inlined
def _suits(guard: Record, shift: int, sources: Records, fresh_sources: Records) -> bool:
    for index in range(len(sources)):
        source, fresh = sources[index], fresh_sources[index]
        if source.kinds > 1:
            reseed(source, fresh.seed)
            first_kind = draw(source)
            reseed(source, shifted_seed(fresh, shift))
            kind = draw(source)
            if kind != first_kind:
                return False
            if index == guard.source:
                for _ in range(guard.position):
                    kind = draw(source)
                if kind != guard.kind:
                    return False
    return True
