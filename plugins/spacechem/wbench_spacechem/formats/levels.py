"""The game's level JSON, its molecules, and level codes."""

import base64
import functools
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from attrs import evolve

from wbench_spacechem.formats.exports import OP_TYPES
from wbench_spacechem.model.buildings import (
    BUILDING_TYPES,
    Building,
    BuildingType,
    Role,
    Source,
    Supply,
    Target,
    place,
)
from wbench_spacechem.model.chemistry import ELEMENTS, Atom, Cell, Molecule
from wbench_spacechem.model.level import CUSTOM_REACTOR, Level
from wbench_spacechem.model.solution import MAP_HEIGHT, MAP_WIDTH, Direction, FeatureKind, Pipe

MAX_LEVEL_BYTES = 200_000
MAX_SEED = 161_803_398
MAX_SUPPLIES = 12
MAX_BUILDINGS = 32

_LAST_TERRAIN = 7
_PRODUCTION_COUNT_FACTOR = 4  # The game asks for four times the count in a production level's output zone.

Json = dict[str, Any]

_FEATURE_KEYS = {
    FeatureKind.BONDER: ("bonder-count", "", 16),
    FeatureKind.BONDER_PLUS: ("bonder-plus-count", "", 16),
    FeatureKind.BONDER_MINUS: ("bonder-minus-count", "", 16),
    FeatureKind.SENSOR: ("sensor-count", "has-sensor", 1),
    FeatureKind.FUSER: ("fuser-count", "has-fuser", 1),
    FeatureKind.SPLITTER: ("splitter-count", "has-splitter", 1),
    FeatureKind.TUNNEL: ("teleporter-count", "has-teleporter", 2),
}
"""The key that counts a feature, the flag that asks for a full set, and the size of that set."""

_REACTOR_FLAGS = {
    f"has-{name.split('-')[1]}": kind for name, kind in BUILDING_TYPES.items() if kind.role is Role.REACTOR
}
_COMMON_KEYS = {"type", "name", "author", "difficulty", "output-zones", "disallowed-instructions"}
_RESEARCH_KEYS = {
    *_COMMON_KEYS,
    *(key for keys in _FEATURE_KEYS.values() for key in keys[:2] if key),
    *("input-zones", "has-large-output", "quantum-walls-y", "reactor-type"),
}
_PRODUCTION_KEYS = {
    *_COMMON_KEYS,
    *_REACTOR_FLAGS,
    *("random-input-zones", "fixed-input-zones", "random-input-components", "output-components"),
    *("components-with-output", "other-components", "allowed-reactor-types", "mutable-pipes"),
    *("terrain", "max-reactors", "has-recycler"),
}
_STEPS = {direction.name[0]: direction.step for direction in Direction}
_RESEARCH_INPUT = BuildingType("research-input", Role.INPUT, 1, 1, out_rows=(0,))
_RESEARCH_OUTPUT = BuildingType("research-output", Role.OUTPUT, 1, 1, in_rows=(0,))

_FENCED = re.compile(r"```+(?:[a-z]*\r?\n)?([^`]*)```")
_ATOM = re.compile(r"([0-3])([0-7])([0-9]{1,3})([0-3])([0-3])")


class LevelError(ValueError):
    """A level is malformed, or uses something that is not simulated."""


def decode(text: str) -> Json:
    """The JSON object of a level, given as a level code or as JSON, which may stand in a code fence."""
    too_large = LevelError(f"the level is over the limit of {MAX_LEVEL_BYTES:,} bytes")
    if len(text) > MAX_LEVEL_BYTES:
        raise too_large
    if not text.lstrip().startswith("{") and (fenced := _FENCED.search(text)):
        text = fenced[1]
    try:
        data: str | bytes = text
        if not text.lstrip().startswith("{"):
            packed = base64.b64decode("".join(text.split()), validate=True)
            data = zlib.decompressobj(wbits=31).decompress(packed, MAX_LEVEL_BYTES + 1)
        definition = json.loads(data) if len(data) <= MAX_LEVEL_BYTES else None
    except (ValueError, zlib.error, RecursionError) as error:
        raise LevelError(f"neither a level code nor a level's JSON: {error}") from None
    if len(data) > MAX_LEVEL_BYTES:
        raise too_large
    if not isinstance(definition, dict):
        raise LevelError("a level is a JSON object")
    return definition


def encode(definition: Json) -> str:
    """The level code that the game imports, in lines."""
    return base64.encodebytes(gzip.compress(json.dumps(definition).encode(), mtime=0)).decode()


def parse_level(id: str, definition: Json) -> Level:
    """Build a level from the game's JSON, or raise `LevelError`."""
    try:
        kind = _text(definition, "type")
        if not kind.startswith(("research", "production")):
            raise LevelError(f"{kind[:40]!r} levels are not supported; only research and production ones are")
        is_research = kind.startswith("research")
        known = _RESEARCH_KEYS if is_research else _PRODUCTION_KEYS
        if unknown := sorted(key for key, value in definition.items() if value and key not in known):
            raise LevelError(f"not simulated: {', '.join(unknown)}")
        barred = definition.get("disallowed-instructions", ())
        level = Level(
            id,
            _text(definition, "name").strip(),
            is_research,
            tuple(_research_buildings(definition)) if is_research else (),
            disallowed=frozenset(op for op, (member_type, _) in OP_TYPES.items() if member_type in barred),
        )
        level = level if is_research else _with_map(level, definition)
    except KeyError as error:
        raise LevelError(f"the level lacks {error}") from None
    except (TypeError, AttributeError) as error:
        raise LevelError(f"a value in the level has the wrong type: {error}") from None
    except ValueError as error:
        raise LevelError(str(error)) from None
    if not any(building.target and building.target.count for building in level.buildings):
        raise LevelError("the level has no output that wants a molecule")
    return level


def mechanic(definition: Json) -> str:
    """The benchmark's grouping: production, or the research reactor's most advanced feature."""
    if not definition["type"].startswith("research"):
        return "production"
    features = set(_features(definition))
    if FeatureKind.TUNNEL in features:
        return "quantum_tunnels"
    if features & {FeatureKind.FUSER, FeatureKind.SPLITTER}:
        return "fusion"
    return "sensing" if FeatureKind.SENSOR in features else "bonding_routing"


def _research_buildings(definition: Json) -> Iterator[Building]:
    large = bool(definition.get("has-large-output"))
    walls = {column: sorted(rows) for column, rows in definition.get("quantum-walls-y", {}).items() if rows}
    if walls not in ({}, {"5": list(range(8))}):
        raise LevelError("not simulated: quantum-walls-y other than one full barrier at column 5")
    for index, zone in _zones(definition, "input-zones", 2):
        source = _source(zone["inputs"], zone, period=1)
        yield evolve(place(_RESEARCH_INPUT, 0, 1 + index), source=source, locked=(True,))
    name = str(definition.get("reactor-type", CUSTOM_REACTOR))
    out_rows = (1,) if large else (1, 2)
    kind = BuildingType(name, Role.REACTOR, 4, 4, (1, 2), out_rows, _features(definition), bool(walls), large)
    yield evolve(place(kind, 2, 0), locked=(True,) * len(out_rows))
    zone_rows = 8 if large else 4
    targets = dict(_zones(definition, "output-zones", len(out_rows)))
    for index, row in enumerate(out_rows):
        target = _target(targets[index], zone_rows) if index in targets else None
        yield Building(_RESEARCH_OUTPUT, 7, row, target=target)


def _features(definition: Json) -> tuple[FeatureKind, ...]:
    features: list[FeatureKind] = []
    for kind, (key, flag, full_set) in _FEATURE_KEYS.items():
        count = _integer(definition, key, 0, 16, default=full_set if flag and definition.get(flag) else 0)
        if flag and count not in (0, full_set):
            raise LevelError(f"not simulated: a {key} of {count}")
        features += [kind] * count
    return tuple(features)


def _with_map(level: Level, definition: Json) -> Level:
    terrain_id = definition["terrain"]
    terrain = _terrains().get(
        str(min(terrain_id, _LAST_TERRAIN) if isinstance(terrain_id, int) else terrain_id)
    )
    if terrain is None:
        raise LevelError(f"unknown terrain {terrain_id!r}")
    buildings = (*_zone_buildings(definition, terrain), *_listed_buildings(definition))
    if len(buildings) > MAX_BUILDINGS:
        raise LevelError(f"the level is over the limit of {MAX_BUILDINGS} buildings")
    exits = sorted((b.x, b.y) for b in buildings if b.type.role is Role.TELEPORTER_OUT)
    if exits != sorted(b.exit for b in buildings if b.exit):
        raise LevelError("each teleporter needs one entrance and one exit")
    offered = [kind for flag, kind in _REACTOR_FLAGS.items() if definition.get(flag)]
    offered += [_type(name, Role.REACTOR) for name in definition.get("allowed-reactor-types", ())]
    return evolve(
        level,
        buildings=buildings,
        offered=tuple(dict.fromkeys(offered)),
        max_reactors=_integer(definition, "max-reactors", 0, MAX_BUILDINGS),
        obstacles=frozenset(
            (x, y) for y, first, last in terrain["obstacles"] for x in range(first, last + 1)
        ),
        terrain_is_incomplete=not terrain["id"].isdigit(),
    )


def _zone_buildings(definition: Json, terrain: Json) -> Iterator[Building]:
    """The buildings that stand on the terrain's own sites."""

    def site(key: str, index: int) -> Building:
        name, x, y = terrain[key][index]
        return place(BUILDING_TYPES[name], x, y)

    def zones(key: str) -> Iterator[tuple[Building, Any]]:
        return ((site(key, index), zone) for index, zone in _zones(definition, key, len(terrain[key])))

    for building, zone in zones("random-input-zones"):
        yield evolve(building, source=_source(zone["inputs"], zone))
    for building, molecule in zones("fixed-input-zones"):
        yield evolve(building, source=Source((Supply(parse_molecule(molecule), 1),)))
    for building, zone in zones("output-zones"):
        yield evolve(building, target=_target(zone, factor=_PRODUCTION_COUNT_FACTOR))
    if definition.get("has-recycler"):
        if not terrain["recycler"]:
            raise LevelError("has-recycler: the terrain has no site for one")
        yield site("recycler", 0)


def _listed_buildings(definition: Json) -> Iterator[Building]:
    """The buildings that a Community Edition level places itself."""
    for entry in definition.get("random-input-components", ()):
        if entry["molecules"]:
            building = _listed(entry, _type(entry["type"], Role.INPUT))
            yield evolve(building, source=_source(entry["molecules"], entry))
    for entry in definition.get("output-components", ()):
        kind = evolve(BUILDING_TYPES["output"], name=str(entry["type"]))
        yield evolve(_listed(entry, kind), target=_target(entry["output-target"]))
    for entry in (*definition.get("components-with-output", ()), *definition.get("other-components", ())):
        building = _listed(entry, _type(entry["type"], *set(Role) - {Role.INPUT, Role.OUTPUT}))
        if building.type.role is Role.TELEPORTER_IN:
            x, y = (
                _integer(entry, "destination-x", 0, MAP_WIDTH),
                _integer(entry, "destination-y", 0, MAP_HEIGHT),
            )
            building = evolve(building, exit=(x, y))
        if building.type.role is Role.REACTOR and not definition.get("mutable-pipes", True):
            building = evolve(building, locked=(True,) * len(building.pipes))
        yield building


def _listed(entry: Json, kind: BuildingType) -> Building:
    x, y = _integer(entry, "x", -MAP_WIDTH, MAP_WIDTH), _integer(entry, "y", -MAP_HEIGHT, MAP_HEIGHT)
    building = place(kind, x, y)
    paths = [*entry.get("output-pipes", ()), "", ""]
    pipes = tuple(_walk(stub[0], path) for stub, path in zip(building.pipes, paths, strict=False))
    return evolve(building, pipes=pipes, locked=tuple(len(pipe) > 1 for pipe in pipes))


def _walk(start: Cell, path: str) -> Pipe:
    cells = [start]
    for letter in path:
        if letter not in _STEPS:
            raise LevelError(f"output-pipes: a step is U, D, L or R, not {letter!r}")
        cells.append((cells[-1][0] + _STEPS[letter][0], cells[-1][1] + _STEPS[letter][1]))
    return tuple(cells)


def _type(name: str, *roles: Role) -> BuildingType:
    if name not in BUILDING_TYPES or BUILDING_TYPES[name].role not in roles:
        raise LevelError(f"not simulated: {name}")
    return BUILDING_TYPES[name]


def _zones(definition: Json, key: str, sites: int) -> Iterator[tuple[int, Any]]:
    for index, zone in sorted(definition.get(key, {}).items()):
        if isinstance(zone, dict) and zone.get("inputs") == []:
            continue
        if index not in map(str, range(sites)):
            raise LevelError(f"{key}: there is no site {index!r}")
        yield int(index), zone


def _source(entries: list[Json], zone: Json, period: int | None = None) -> Source:
    if not 1 <= len(entries) <= MAX_SUPPLIES:
        raise LevelError(f"an input has from 1 to the limit of {MAX_SUPPLIES} molecules")
    return Source(
        tuple(
            Supply(parse_molecule(entry["molecule"]), _integer(entry, "count", 1, 1000)) for entry in entries
        ),
        _integer(zone, "random-seed", 0, MAX_SEED, default=0),
        period or _integer(zone, "production-delay", 1, 1000, default=10),
    )


def _target(zone: Json, rows: int = 4, factor: int = 1) -> Target:
    return Target(parse_molecule(zone["molecule"], rows), factor * _integer(zone, "count", 0, 1_000_000))


def _text(definition: Json, key: str) -> str:
    if not isinstance(value := definition[key], str):
        raise LevelError(f"{key} is a text, not {value!r:.40}")
    return value


def _integer(record: Json, key: str, lowest: int, highest: int, default: int | None = None) -> int:
    value = record[key] if default is None else record.get(key, default)
    if type(value) is not int or not lowest <= value <= highest:
        raise LevelError(f"{key} is a whole number from {lowest} to the limit of {highest:,}, not {value!r}")
    return value


@functools.cache
def _terrains() -> dict[str, Json]:
    lines = (files("wbench_spacechem") / "data/terrains.jsonl").read_text("utf-8").splitlines()
    return {terrain["id"]: terrain for terrain in map(json.loads, lines)}


def parse_molecule(text: str, rows: int = 4) -> Molecule:
    """Read a level's `name;formula;atom;atom…` string, which must fit a zone of `rows` rows."""
    name, *fields = text.split(";")
    atoms = []
    for code in fields[1:]:
        match = _ATOM.fullmatch(code)
        if not match or int(match[2]) >= rows or int(match[3]) not in ELEMENTS:
            raise ValueError(f"molecule {name!r}: {code!r} is no atom of a 4 x {rows} zone")
        atoms.append(Atom(*map(int, match.groups())))
    molecule = Molecule(tuple(sorted(atoms, key=lambda atom: (atom.y, atom.x))), name)
    cells = {(atom.x, atom.y) for atom in atoms}
    if not atoms or len(cells) < len(atoms):
        raise ValueError(f"molecule {name!r} needs at least one atom, and at most one in a cell")
    if any(other not in cells for _, other, _ in molecule.bonds):
        raise ValueError(f"molecule {name!r} has a bond to an empty cell")
    if not _is_connected(molecule):
        raise ValueError(f"molecule {name!r} is in several pieces, which is not simulated")
    return molecule


def _is_connected(molecule: Molecule) -> bool:
    pieces = {(atom.x, atom.y): {(atom.x, atom.y)} for atom in molecule.atoms}
    for one, other, _ in molecule.bonds:
        merged = pieces[one] | pieces[other]
        pieces.update(dict.fromkeys(merged, merged))
    return all(len(piece) == len(pieces) for piece in pieces.values())


def write_molecule(molecule: Molecule) -> str:
    """The string that `parse_molecule` reads. In its formula, `~02` is a subscript 2."""
    formula = re.sub(r"[0-9]+", lambda count: f"~{count[0]:0>2}", molecule.formula)
    return ";".join([molecule.name, formula, *("".join(map(str, atom)) for atom in molecule.atoms)])
