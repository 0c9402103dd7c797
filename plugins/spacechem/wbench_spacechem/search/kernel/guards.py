"""Keeping a walk away from precognition, by runs on a few other seeds. The verifier's check comes later."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel.sources import MAX_SEED, draw, reseed
from wbench_spacechem.kernel.state import Record, Records
from wbench_spacechem.search.edits.editor import below
from wbench_spacechem.search.kernel.running import FAILED, run_candidate, shifted_seed
from wbench_spacechem.search.kernel.state import SEEDS_IN_A_GUARD, Workshop
from wbench_spacechem.search.pasting import pasted

_MOST_SEEDS_LOOKED_AT = 4000
_SLOWDOWN = 2  # What the precognition check allows.
_PATIENCE_FACTOR = 4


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
