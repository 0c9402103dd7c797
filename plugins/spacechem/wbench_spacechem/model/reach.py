"""What is of use in a level: the commands that can do something, and the elements that can be made."""

from wbench_spacechem.model.buildings import BuildingType, Role
from wbench_spacechem.model.legality import available_ops
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import BOND_ADDERS, BOND_REMOVERS, INPUT_OPS, OUTPUT_OPS, FeatureKind, Op

_HEAVIEST_FUSED = 109


def reactor_types(level: Level) -> list[BuildingType]:
    return [*level.offered, *(it.type for it in level.buildings if it.type.role is Role.REACTOR)]


def useful_commands(level: Level, kind: BuildingType) -> list[Op]:
    """The legal commands, without those for a zone or a pair of bonders that this reactor lacks."""
    useless = {
        Op.START,
        Op.ARROW,
        Op.PAUSE,
        *INPUT_OPS[len(kind.in_rows) :],
        *OUTPUT_OPS[len(kind.out_rows) :],
    }
    if level.is_research:
        useless |= set(INPUT_OPS) - {INPUT_OPS[it.zone] for it in level.buildings if it.source}
        useless |= set(OUTPUT_OPS) - {OUTPUT_OPS[it.zone] for it in level.buildings if it.target}
    for op, bonders in ((Op.BOND_ADD, BOND_ADDERS), (Op.BOND_REMOVE, BOND_REMOVERS)):
        if sum(feature in bonders for feature in kind.features) < 2:
            useless.add(op)
    return [op for op in Op if op in available_ops(level, kind) and op not in useless]


def stated_elements(level: Level) -> set[int]:
    """The elements of the inputs and outputs."""
    targets = [building.target.molecule for building in level.buildings if building.target]
    return _supplied_elements(level) | {atom.element for molecule in targets for atom in molecule.atoms}


def reachable_elements(level: Level) -> set[int]:
    """The elements that the level's lasers make from its inputs.

    Without a splitter an atom never gets lighter, so those above the heaviest stated element are left out.
    """
    features = {feature for kind in reactor_types(level) for feature in kind.features}
    splits, fuses = FeatureKind.SPLITTER in features, FeatureKind.FUSER in features
    heaviest = _HEAVIEST_FUSED if splits else min(max(stated_elements(level)), _HEAVIEST_FUSED)
    found: set[int] = set()
    made = _supplied_elements(level)
    while not made <= found:
        found |= made
        if fuses:
            made |= {one + other for one in found for other in found if one + other <= heaviest}
        if splits:
            made |= {half for whole in found if whole > 1 for half in (whole // 2, whole - whole // 2)}
    return found


def _supplied_elements(level: Level) -> set[int]:
    supplies = [supply for it in level.buildings if it.source for supply in it.source.supplies]
    return {atom.element for supply in supplies for atom in supply.molecule.atoms}
