"""Pipes as queues. A molecule that is in the first of L cells in cycle c can be taken in c + L - 1."""

from wbench.kit import inlined
from wbench_spacechem.kernel.memory import copy
from wbench_spacechem.kernel.state import NEVER, Record, Records


@inlined
def is_free(pipe: Record, clock: int) -> bool:
    """Whether the first cell is free while buildings act. A full pipe moves up only after they have."""
    if pipe.count == 0:
        return True
    free: bool = pipe.last_put != clock and pipe.count + (pipe.last_taken == clock) < pipe.capacity
    return free


@inlined
def slot(pipe: Record, position: int) -> int:
    """The index among the parcels of the molecule that is `position` places behind the front."""
    offset = pipe.front + position
    index: int = pipe.base + (offset - pipe.capacity if offset >= pipe.capacity else offset)
    return index


@inlined
def put(pipe: Record, index: int, parcels: Records, cycle: int) -> None:
    """Send off the parcel just written to `slot(pipe, pipe.count)`, which is in the first cell in `cycle`."""
    parcels[index].due = cycle + pipe.latency
    if pipe.count == 0:
        pipe.due = max(cycle + pipe.latency, pipe.last_taken + 1)
    pipe.count += 1
    pipe.carried += 1
    pipe.last_put = cycle


@inlined
def put_copy(pipe: Record, parcel: Record, parcels: Records, cycle: int) -> None:
    index = slot(pipe, pipe.count)
    copy(parcels[index], parcel)
    put(pipe, index, parcels, cycle)


@inlined
def take(pipe: Record, parcels: Records, clock: int) -> Record:
    """The front molecule, which must be due. It stays valid until the next put."""
    parcel = parcels[pipe.base + pipe.front]
    pipe.front = pipe.front + 1 if pipe.front + 1 < pipe.capacity else 0
    pipe.count -= 1
    pipe.last_taken = clock
    pipe.due = max(parcels[pipe.base + pipe.front].due, clock + 1) if pipe.count else NEVER
    return parcel
