"""How every message and view names cells, zones, buildings and amounts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from wbench_spacechem.model.buildings import Building, BuildingType, Role
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import BONDERS, Feature, FeatureKind

IN_ZONES, OUT_ZONES = ("alpha", "beta"), ("psi", "omega")


def at(cell: Sequence[int]) -> str:
    return f"({cell[0]},{cell[1]})"


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def short_name(kind: BuildingType) -> str:
    return kind.name.removeprefix("drag-").removesuffix("-reactor")


def name_of(level: Level, building: Building) -> str:
    role = building.type.role
    if not level.is_research:
        return f"the {role.noun} at {at((building.x, building.y))}"
    if role is Role.REACTOR:
        return "the reactor"
    return f"{role} {(IN_ZONES if role is Role.INPUT else OUT_ZONES)[building.zone]}"


def feature_names(features: Iterable[Feature]) -> Iterator[str]:
    """Bonders and tunnels are numbered by their priority."""
    seen: Counter[FeatureKind] = Counter()
    for kind, _, _ in features:
        family = FeatureKind.BONDER if kind in BONDERS else kind
        seen[family] += 1
        yield f"{kind} {seen[family]}" if family in (FeatureKind.BONDER, FeatureKind.TUNNEL) else kind.value
