"""The building rules. `build` checks a solution and joins it with its level into a factory."""

import functools
from collections import Counter
from collections.abc import Iterator

from attrs import evolve

from wbench.kit import plural
from wbench_spacechem.model.buildings import Building, BuildingType, Role, place
from wbench_spacechem.model.chemistry import ELEMENTS, Cell
from wbench_spacechem.model.level import CUSTOM_REACTOR, Factory, Level, Link, Unit
from wbench_spacechem.model.solution import (
    BONDERS,
    DIRECTED_OPS,
    MAP_HEIGHT,
    MAP_WIDTH,
    REACTOR_HEIGHT,
    REACTOR_WIDTH,
    WIDE_FEATURES,
    Component,
    Direction,
    Feature,
    FeatureKind,
    IllegalError,
    Instruction,
    Location,
    Op,
    Pipe,
    Solution,
    Waldo,
)

_NEEDED_FEATURES = {
    Op.BOND_ADD: BONDERS,
    Op.BOND_REMOVE: BONDERS,
    Op.SENSE: {FeatureKind.SENSOR},
    Op.FUSE: {FeatureKind.FUSER},
    Op.SPLIT: {FeatureKind.SPLITTER},
    Op.SWAP: {FeatureKind.TUNNEL},
}
_DEFAULT_STARTS = (
    Instruction(Waldo.RED, Op.START, 4, 1, Direction.LEFT),
    Instruction(Waldo.BLUE, Op.START, 4, 6, Direction.LEFT),
)
_RESEARCH_SITE = (2, 0)
_RESEARCH_PIPES: tuple[Pipe, ...] = (((6, 1),), ((6, 2),))

# What a map cell holds, as bits. A bend takes both pipe bits.
_ACROSS, _ALONG, _OBSTACLE, _BUILDING = 1, 2, 4, 8
_SOLID = _OBSTACLE | _BUILDING


def build(level: Level, solution: Solution) -> Factory:
    """Check every building rule, and raise `IllegalError` at the first that is broken."""
    fixed, ground = _fixed_layout(level)
    units = dict(fixed)
    ground = bytearray(ground)
    blocks: dict[Cell, int] = {}
    reactors = sum([building.type.role is Role.REACTOR for building in level.buildings])
    for index, component in enumerate(solution.components):
        position = (component.x, component.y)
        if position in blocks:
            raise IllegalError(f"two blocks stand at {position}", location=Location(index))
        blocks[position] = index
        if level.is_research and position != _RESEARCH_SITE:
            raise IllegalError(
                f"a research level has one block, at {_RESEARCH_SITE}", location=Location(index)
            )
        if position in fixed:
            building = fixed[position].building
        else:
            building = _new_reactor(level, component, ground, index)
            reactors += 1
            if reactors > level.max_reactors:
                cause = f"this level has a limit of {plural(level.max_reactors, 'reactor')}"
                raise IllegalError(cause, location=Location(index))
        units[position] = Unit(building, _checked_block(level, building, component, index))
    ordered = tuple([units[position] for position in sorted(units)])
    if not level.is_research:
        # The level's own pipes go first, so that a clash is blamed on a line of the export.
        for position in sorted(units, key=lambda position: blocks.get(position, -1)):
            for port, pipe in enumerate(units[position].component.pipes):
                _lay_pipe(pipe, ground, Location(blocks.get(position, -1), f"pipe {port}"))
    symbols = sum([len(c.instructions) - len(Waldo) for _, c in ordered if c.instructions])
    links = _research_links(level) if level.is_research else tuple(_links(ordered))
    return Factory(level, ordered, links, reactors, symbols)


def default_component(building: Building) -> Component:
    """A building's block before any edit."""
    is_reactor = building.type.role is Role.REACTOR
    return Component(
        building.type.name,
        building.x,
        building.y,
        _DEFAULT_STARTS if is_reactor else (),
        tuple(_default_features(building.type.features)),
        building.pipes,
    )


def blank(level: Level) -> Solution:
    """The solution that a player starts from, with a block for each building that can be edited."""
    if level.is_research:
        [reactor] = [building for building in level.buildings if building.type.role is Role.REACTOR]
        return Solution(level.name, (evolve(default_component(reactor), pipes=_RESEARCH_PIPES),))
    return Solution(level.name, tuple(default_component(b) for b in level.buildings if b.pipes))


def with_own_reactor(level: Level, solution: Solution) -> Solution:
    """The solution with a research level's reactor under the name that the game gives it."""
    if not level.is_research:
        return solution
    [own] = blank(level).components
    blocks = [evolve(it, type=own.type) if it.type == CUSTOM_REACTOR else it for it in solution.components]
    return evolve(solution, components=tuple(blocks))


@functools.lru_cache(maxsize=1024)
def available_ops(level: Level, kind: BuildingType) -> frozenset[Op]:
    """The instructions that may be placed in a reactor of this type."""
    lacking = {op for op, features in _NEEDED_FEATURES.items() if features.isdisjoint(kind.features)}
    return frozenset(Op) - lacking - level.disallowed


def _default_features(kinds: tuple[FeatureKind, ...]) -> Iterator[Feature]:
    """Bonders fill the two middle columns from row 3, as far as they reach; the rest lines the top edge."""
    rows = (3, 4, 2, 5, 1, 6)
    bonder_cells = ((x + dx, y) for x in (4, 2, 6, 0) for y in rows for dx in (0, 1))
    columns = {
        FeatureKind.TUNNEL: iter((0, 9)),
        FeatureKind.FUSER: iter((2,)),
        FeatureKind.SENSOR: iter((4,)),
        FeatureKind.SPLITTER: iter((6,)),
    }
    for kind in kinds:
        yield (
            Feature(kind, *next(bonder_cells)) if kind in BONDERS else Feature(kind, next(columns[kind]), 0)
        )


@functools.lru_cache(maxsize=1024)
def _fixed_layout(level: Level) -> tuple[dict[Cell, Unit], bytearray]:
    """The fixed buildings by position, and the map with those and the obstacles on it."""
    ground = bytearray(MAP_WIDTH * MAP_HEIGHT)
    for x, y in level.obstacles:
        ground[y * MAP_WIDTH + x] = _OBSTACLE
    for building in level.buildings:
        for x, y in building.cells():
            if 0 <= x < MAP_WIDTH and 0 <= y < MAP_HEIGHT:
                ground[y * MAP_WIDTH + x] = _BUILDING
    return {(b.x, b.y): Unit(b, default_component(b)) for b in level.buildings}, ground


def _new_reactor(level: Level, component: Component, ground: bytearray, index: int) -> Building:
    x, y = component.x, component.y
    for kind in level.offered:
        if kind.name == component.type:
            break
    else:
        offer = ", ".join(kind.name for kind in level.offered) or "none"
        cause = (
            f"{component.type[:40]!r} at {x, y} is no fixed building, and not a reactor on offer ({offer})"
        )
        raise IllegalError(cause, location=Location(index))
    if not (0 <= x <= MAP_WIDTH - kind.width and 0 <= y <= MAP_HEIGHT - kind.height):
        raise IllegalError(f"the reactor at {x, y} is not wholly on the map", location=Location(index))
    building = place(kind, x, y)
    for row in range(y, y + kind.height):
        span = slice(row * MAP_WIDTH + x, row * MAP_WIDTH + x + kind.width)
        if any(ground[span]):
            column, held = next((x + dx, held) for dx, held in enumerate(ground[span]) if held)
            cause = f"the reactor at {x, y} covers {_describe(held)} at {column, row}"
            raise IllegalError(cause, location=Location(index))
        ground[span] = (_BUILDING,) * kind.width
    return building


def _checked_block(level: Level, building: Building, component: Component, index: int) -> Component:
    kind = building.type
    if level.is_research and component.type == CUSTOM_REACTOR != kind.name:
        component = evolve(component, type=kind.name)  # Some real exports call any research reactor so.
    if component.type != kind.name:
        cause = f"the building at {building.x, building.y} is a {kind.name}, not {component.type[:40]!r}"
        raise IllegalError(cause, location=Location(index))
    if kind.role is Role.REACTOR:
        _check_instructions(component, available_ops(level, kind), index)
        _check_features(component, kind, index)
    elif component.instructions or component.features:
        part = "instruction" if component.instructions else "feature"
        raise IllegalError(f"a {kind.name} holds no instructions or features", location=Location(index, part))
    if level.is_research:
        # The game writes both pipes of a research reactor, even with no omega zone; others omit them.
        for port, (pipe, given) in enumerate(zip(component.pipes, _RESEARCH_PIPES, strict=False)):
            if pipe not in ((), given):
                raise IllegalError(
                    "a research level's pipes are locked", location=Location(index, f"pipe {port}")
                )
        return component if component.pipes == building.pipes else evolve(component, pipes=building.pipes)
    if len(component.pipes) != len(building.pipes) or not all(component.pipes):
        pipes = plural(len(building.pipes), "pipe")
        cause = f"the {kind.name} at {building.x, building.y} needs {pipes}, from port 0"
        raise IllegalError(cause, location=Location(index))
    for port, (pipe, given) in enumerate(zip(component.pipes, building.pipes, strict=True)):
        if building.locked[port] and pipe != given:
            raise IllegalError(
                f"the pipe from {given[0]} is locked", location=Location(index, f"pipe {port}")
            )
        if pipe[0] != given[0]:
            cause = f"pipe {port} starts at {pipe[0]}, not at its port {given[0]}"
            raise IllegalError(cause, location=Location(index, f"pipe {port}"))
    return component


def _check_instructions(component: Component, available: frozenset[Op], index: int) -> None:
    taken = set()
    starts = [0, 0]
    arrow, start, sense = Op.ARROW, Op.START, Op.SENSE
    for at, (waldo, op, x, y, direction, element) in enumerate(component.instructions):
        slot = (waldo, x, y, op is arrow)
        if not (0 <= x < REACTOR_WIDTH and 0 <= y < REACTOR_HEIGHT):
            fault = "is outside the reactor"
        elif slot in taken:
            fault = f"shares its cell with another {'arrow' if op is arrow else 'command'} of that waldo"
        elif op not in available:
            fault = "is not available in this reactor"
        elif (direction is None) == (op in DIRECTED_OPS):
            fault = "needs a direction" if direction is None else "takes no direction"
        elif op is sense and element not in ELEMENTS:
            fault = f"names the unknown element {element}"
        elif op is start and starts[waldo]:
            fault = "is that waldo's second start"
        else:
            taken.add(slot)
            if op is start:
                starts[waldo] = 1
            continue
        cause = f"{waldo.name.lower()} {op} at {x, y} {fault}"
        raise IllegalError(cause, location=Location(index, "instruction", at))
    if 0 in starts:
        raise IllegalError(
            f"the {Waldo(starts.index(0)).name.lower()} waldo has no start", location=Location(index)
        )


def _check_features(component: Component, kind: BuildingType, index: int) -> None:
    taken: set[Cell] = set()
    for at, (feature, x, y) in enumerate(component.features):
        last = x + 1 if feature in WIDE_FEATURES else x
        if not (0 <= x <= last < REACTOR_WIDTH and 0 <= y < REACTOR_HEIGHT):
            cause = f"the {feature} at {x, y} is not wholly inside the reactor"
            raise IllegalError(cause, location=Location(index, "feature", at))
        if (x, y) in taken or (last, y) in taken:
            cause = f"the {feature} at {x, y} overlaps another feature"
            raise IllegalError(cause, location=Location(index, "feature", at))
        taken.update(((x, y), (last, y)))
    kinds = [feature.kind for feature in component.features]
    if sorted(kinds) != sorted(kind.features):
        found, wanted = Counter(kinds), Counter(kind.features)
        feature = next(feature for feature in FeatureKind if found[feature] != wanted[feature])
        cause = f"this reactor has exactly {wanted[feature]} of the feature {feature}, not {found[feature]}"
        raise IllegalError(cause, location=Location(index))


def _lay_pipe(pipe: Pipe, ground: bytearray, where: Location) -> None:
    """Check a pipe and mark its cells. The first is entered from the left; the last runs straight on."""
    entered = _ACROSS
    last = len(pipe) - 1
    for at, (x, y) in enumerate(pipe):
        leaves = entered
        if at < last:
            next_x, next_y = pipe[at + 1]
            if abs(next_x - x) + abs(next_y - y) != 1:
                cause = f"a pipe jumps from {x, y} to {next_x, next_y}"
                raise IllegalError(cause, location=where._replace(at=at + 1))
            leaves = _ACROSS if next_y == y else _ALONG
        if not (0 <= x < MAP_WIDTH and 0 <= y < MAP_HEIGHT):
            raise IllegalError(f"a pipe leaves the map at {x, y}", location=where._replace(at=at))
        held = ground[y * MAP_WIDTH + x]
        if held:
            if (x, y) in pipe[:at]:
                raise IllegalError(f"a pipe revisits its own cell {x, y}", location=where._replace(at=at))
            if held & (_SOLID | entered | leaves):
                cause = f"the pipe from {pipe[0]} runs into {_describe(held)} at {x, y}"
                raise IllegalError(cause, location=where._replace(at=at))
        ground[y * MAP_WIDTH + x] = held | entered | leaves
        entered = leaves


def _describe(held: int) -> str:
    if held & _SOLID:
        return "an obstacle" if held & _OBSTACLE else "a building"
    return "another pipe (pipes cross only at right angles, with both straight)"


@functools.lru_cache(maxsize=1024)
def _research_links(level: Level) -> tuple[Link, ...]:
    """A research level's pipes are locked, so they are the same for every solution."""
    fixed, _ = _fixed_layout(level)
    return tuple(_links(tuple(fixed[position] for position in sorted(fixed))))


def _links(units: tuple[Unit, ...]) -> Iterator[Link]:
    inlets = {
        (building.x - 1, building.y + row): (sink, port)
        for sink, (building, _) in enumerate(units)
        for port, row in enumerate(building.type.in_rows)
    }
    pipes = [(source, port, pipe) for source, (_, c) in enumerate(units) for port, pipe in enumerate(c.pipes)]
    horizontal_ends = {pipe[-1] for _, _, pipe in pipes if _ends_horizontally(pipe)}
    for source, port, pipe in pipes:
        # Of two pipes that end in one cell, the horizontal one connects.
        connects = pipe[-1] in inlets and (pipe[-1] not in horizontal_ends or _ends_horizontally(pipe))
        sink, in_port = inlets[pipe[-1]] if connects else (None, 0)
        yield Link(source, port, pipe, sink, in_port)


def _ends_horizontally(pipe: Pipe) -> bool:
    return len(pipe) == 1 or pipe[-2][1] == pipe[-1][1]
