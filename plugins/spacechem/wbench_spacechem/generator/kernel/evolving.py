"""Evolving machines with their inputs: short Metropolis walks from an archive of the best of each niche.

Rearranging one molecule is the easy way to merit, and a run would settle there. So the archive has *strata*
by the molecules taken and made, each gets its share of the walks, and no walk drops to a lower one.
"""

from typing import NamedTuple

from wbench.kit import entry, inlined, pasted, routine
from wbench.kit.primitives import below, chance, copy, same
from wbench_spacechem.generator.kernel.edits import aim_at_atoms, edit_input
from wbench_spacechem.generator.kernel.judging import (
    FILM,
    PLANT,
    Rig,
    passes_rough_run,
    passes_steady_run,
)
from wbench_spacechem.generator.kernel.loop_edits import mirror, reshape_delivery
from wbench_spacechem.kernel.state import (
    Record,
    Records,
    record,
)
from wbench_spacechem.search.edits import coin
from wbench_spacechem.search.proposing import adopt, begin_draft, edit, finish_draft, retrace
from wbench_spacechem.search.walking import draw_allowance, is_hopeless

_MOST_TAKEN, _MOST_ATOMS, _MOST_STEPS, _MOST_RINGS = 4, 23, 11, 2
STRATA = (_MOST_TAKEN + 1) * 4
_NICHES = (_MOST_ATOMS + 1) * (_MOST_STEPS + 1) * (_MOST_RINGS + 1) * 8
_ELITES = 192
_REFUTED = -1000.0
_EXTRA_PATIENCE = 10

STRATUM = record(
    ("count", "i8"),
    ("places", "i2", _NICHES),  # by niche, the elite's index plus one, or zero
    ("elites", PLANT, _ELITES),
)

BREEDER = record(
    ("walk_length", "i8"),
    ("temperature", "f8"),
    ("pressure", "f8"),  # how much of a plant's cost counts against its worth
    ("tournament", "i8"),  # the most rivals from which a parent is chosen
    ("focus", "i8"),  # the chance in percent that they come from all strata
    ("input_edits", "i8"),  # the chance in percent that an edit is one of an input
    ("aimed_edits", "i8"),  # likewise, of the others, that it is aimed at two atoms
    ("delivery_edits", "i8"),  # likewise, that the first edit reshapes a delivery
    ("longest_wait", "i8"),  # for a product
    ("is_twinned", "?"),  # whether both waldos run one program, about half a lap apart
    ("own_edits", "i8"),  # as for `mirror`
    ("stratum_count", "i8"),
    ("strata", "i8", STRATA),  # those that have an elite
    ("parent", PLANT),
    ("film", FILM),  # the parent's
)


class Nursery(NamedTuple):
    """`breeder` has one record. Edits take inputs from `palette`, and waldos from `donors`."""

    breeder: Records
    strata: Records
    palette: Records
    donors: Records
    rig: Rig


@entry
def evolve(nursery: Nursery, seeds: Records, walks: int) -> None:
    """Walk from each of the seeds, and then from so many elites."""
    breeder, bench = nursery.breeder[0], nursery.rig.bench[0]
    for index in range(len(seeds) + (walks if breeder.stratum_count else 0)):
        start = seeds[index] if index < len(seeds) else _choose_elite(breeder, nursery.strata, bench.editor)
        copy(bench.candidate, start)
        adopt(bench.editor, bench.candidate.point.design)
        if _try_candidate(nursery, breeder.longest_wait, _REFUTED):
            _walk(nursery)
        else:
            start.worth = _REFUTED  # An elite had passed its rough runs by luck.


@pasted
def _walk(nursery: Nursery) -> None:
    breeder, bench = nursery.breeder[0], nursery.rig.bench[0]
    parent, plant = breeder.parent, bench.candidate
    _step(breeder, bench)
    for _ in range(breeder.walk_length):
        if _propose(breeder, bench, nursery.palette, nursery.donors, nursery.rig.machine.bond_limits):
            patience = min(breeder.longest_wait, 2 * parent.point.longest_wait + _EXTRA_PATIENCE)
            least_merit = _merit(breeder, parent) - draw_allowance(bench.editor, breeder.temperature)
            passes = _try_candidate(nursery, patience, least_merit)
            if passes and _merit(breeder, plant) >= least_merit and _stratum(plant) >= _stratum(parent):
                _step(breeder, bench)


@inlined
def _merit(breeder: Record, plant: Record) -> float:
    merit: float = plant.worth - breeder.pressure * plant.cost
    return merit


@routine
def _try_candidate(nursery: Nursery, patience: int, least_merit: float) -> bool:
    """Whether the candidate passes, and is an elite or has this merit. An elite is kept."""
    breeder, bench = nursery.breeder[0], nursery.rig.bench[0]
    if not passes_steady_run(nursery.rig, patience):
        return False
    plant = bench.candidate
    stratum, niche = nursery.strata[_stratum(plant)], _niche(plant, bench.brief)
    place, merit = stratum.places[niche], _merit(breeder, plant)
    is_elite = merit >= _merit(breeder, stratum.elites[place - 1]) if place else stratum.count < _ELITES
    if not ((is_elite or merit >= least_merit) and passes_rough_run(nursery.rig)):
        return False
    if is_elite:
        _keep(breeder, stratum, niche, plant)
    return True


@routine
def _keep(breeder: Record, stratum: Record, niche: int, plant: Record) -> None:
    if stratum.count == 0:
        breeder.strata[breeder.stratum_count] = _stratum(plant)
        breeder.stratum_count += 1
    if stratum.places[niche] == 0:
        stratum.count += 1
        stratum.places[niche] = stratum.count
    copy(stratum.elites[stratum.places[niche] - 1], plant)


@inlined
def _stratum(plant: Record) -> int:
    taken = min((plant.taken[0] + plant.taken[1]) // max(plant.made[0], plant.made[1]), _MOST_TAKEN)
    uses_both_inputs = plant.taken[0] > 0 and plant.taken[1] > 0
    uses_both_outputs = plant.made[0] > 0 and plant.made[1] > 0
    stratum: int = (2 * uses_both_outputs + uses_both_inputs) * (_MOST_TAKEN + 1) + taken
    return stratum


@inlined
def _niche(plant: Record, brief: Record) -> int:
    niche: int = min(plant.atoms, _MOST_ATOMS)
    niche = niche * (_MOST_STEPS + 1) + min(int(plant.steps), _MOST_STEPS)
    niche = niche * (_MOST_RINGS + 1) + min(plant.rings, _MOST_RINGS)
    for trait in (plant.fuses, plant.oddness > brief.most_oddness, plant.shortfall > 0):
        niche = 2 * niche + trait
    return niche


@pasted
def _choose_elite(breeder: Record, strata: Records, editor: Record) -> Record:
    is_open = chance(editor, breeder.focus)
    stratum = strata[breeder.strata[below(editor, breeder.stratum_count)]]
    best = stratum.elites[below(editor, stratum.count)]
    for _ in range(below(editor, breeder.tournament)):
        if is_open:
            stratum = strata[breeder.strata[below(editor, breeder.stratum_count)]]
        rival = stratum.elites[below(editor, stratum.count)]
        if _merit(breeder, rival) > _merit(breeder, best):
            best = rival
    return best


@routine
def _step(breeder: Record, bench: Record) -> None:
    copy(breeder.parent, bench.candidate)
    copy(breeder.film, bench.film)
    copy(bench.editor.partners, breeder.parent.point.partners)
    adopt(bench.editor, breeder.parent.point.design)


@routine
def _propose(breeder: Record, bench: Record, palette: Records, donors: Records, bond_limits: Records) -> bool:
    """Make the candidate from the parent, by the search's edits and by the generator's own."""
    editor, plant = bench.editor, bench.candidate
    parent, design = breeder.parent.point.design, plant.point.design
    copy(plant.inputs, breeder.parent.inputs)
    begin_draft(editor, parent)
    for done in range(1 + coin(editor) + (below(editor, 4) == 0)):
        if done == 0 and breeder.delivery_edits and chance(editor, breeder.delivery_edits):
            is_made = reshape_delivery(editor, parent, design)
        elif chance(editor, breeder.input_edits):
            is_made = edit_input(bench, palette, bond_limits)
        elif chance(editor, breeder.aimed_edits):
            is_made = aim_at_atoms(bench, breeder.film)
        else:
            is_made = edit(editor, parent, donors, done == 0)
        if not (is_made and retrace(editor, parent, design)):
            return False
    if breeder.is_twinned and not (
        mirror(editor, parent, design, breeder.own_edits) and retrace(editor, parent, design)
    ):
        return False
    if not finish_draft(editor, parent, design) or is_hopeless(design, parent):
        return False
    return not (same(design, parent) and same(plant.inputs, breeder.parent.inputs))
