"""Places a netlist's blocks on a grid, and joins them by nodes that pass values on."""

import collections
import random
import string
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import attrs

from wbench_tis100.formats.assembler import assemble
from wbench_tis100.generator.netlist import OUT, Block, Line, Link, Word
from wbench_tis100.model.program import Program
from wbench_tis100.model.puzzles import COLUMNS, COMPUTE, ROWS, STACK
from wbench_tis100.model.rules import MAX_LINES, OPERAND_NAMES, SIDES, STEPS

Place: TypeAlias = tuple[int, int]  # Row and column.

_PORTS = {step: OPERAND_NAMES[side] for side, step in zip(SIDES, STEPS, strict=True)}
_PLACES = [(y, x) for y in range(ROWS) for x in range(COLUMNS)]
NEIGHBOURS = {
    (y, x): [(y + down, x + right) for down, right in STEPS if (y + down, x + right) in _PLACES]
    for y, x in _PLACES
}
_DISTANCE_NOISE = 2.5  # In tiles. It lets a block stray from the place nearest to its sources.


@attrs.frozen
class Site:
    """A grid. `inputs` and `outputs` give the column of each net that enters or leaves it."""

    tiles: Mapping[Place, str]
    inputs: Mapping[int, int]
    outputs: Mapping[int, int]

    @property
    def layout(self) -> list[str]:
        return ["".join(self.tiles[y, x] for x in range(COLUMNS)) for y in range(ROWS)]

    @property
    def stream_places(self) -> list[Place]:
        """The tiles that touch an input or an output."""
        return [(0, x) for x in self.inputs.values()] + [(ROWS - 1, x) for x in self.outputs.values()]


@attrs.define
class _Node:
    """A placed block, or without one a relay, which reads from `source`."""

    net: int
    block: Block | None = None
    source: Place | None = None
    ports: dict[Word, Place] = attrs.field(factory=dict)
    readers: dict[Place, int] = attrs.field(factory=dict)  # How many copies each gets.

    def can_feed(self, copies: int) -> bool:
        return sum(self.readers.values()) + copies <= (
            self.block.most_writes if self.block else MAX_LINES - 1
        )


class _Stuck(Exception):
    pass


def place_and_route(blocks: Sequence[Block], site: Site, rng: random.Random) -> Program | None:
    """One try, which may find no room. The program can still deadlock, where a net forks and joins again."""
    router = _Router(blocks, site, rng)
    try:
        for block in blocks:
            router.add(block)
    except _Stuck:
        return None
    return router.program()


class _Router:
    def __init__(self, blocks: Sequence[Block], site: Site, rng: random.Random) -> None:
        self._site, self._rng = site, rng
        self._nodes = {(0, x): _Node(net, source=(-1, x)) for net, x in site.inputs.items()}
        self._exits = {net: (ROWS - 1, x) for net, x in site.outputs.items()}
        # Tiles above the outputs are kept for their own nets.
        taken = site.stream_places
        self._free = [place for place in _PLACES if site.tiles[place] == COMPUTE and place not in taken]
        self._stacks = [place for place in _PLACES if site.tiles[place] == STACK]
        self._reads: collections.Counter[int] = collections.Counter()
        for block in blocks:
            for link in block.links:
                self._reads[link.net] += link.copies

    def add(self, block: Block) -> None:
        place = self._choose_place(block)
        relay = self._nodes.get(place)
        node = self._nodes[place] = _Node(block.net, block)
        if place in self._free:
            self._free.remove(place)
        for name, stack in zip(block.stacks, self._stacks_beside(place), strict=False):
            node.ports[name] = stack
            self._stacks.remove(stack)
        for link in self._rng.sample(block.links, len(block.links)):
            if relay and relay.source and relay.net == link.net:
                node.ports[link] = relay.source
            else:
                node.ports[link] = self._connect(link, place)
        if last := self._exits.get(block.net):
            if last != place:
                self._nodes[last] = _Node(block.net, source=self._connect(Link(block.net), last))
            self._nodes[last].readers[ROWS, last[1]] = 1

    def program(self) -> Program:
        places = [place for place in _PLACES if self._site.tiles[place] == COMPUTE]
        codes = [self._code(place) if place in self._nodes else "" for place in places]
        return Program(tuple(assemble(code, number) for number, code in enumerate(codes)))

    def _choose_place(self, block: Block) -> Place:
        """Near its sources and its output. It can replace the relay of an input that only it reads."""
        inputs, last = self._site.inputs, self._exits.get(block.net)
        ends = [self._places_of(link.net) for link in block.links]
        places = self._free + [
            (0, inputs[link.net]) for link in block.links if link.net in inputs and self._reads[link.net] == 1
        ]
        if last:
            ends.append([last])
            places.append(last)
        places = [place for place in places if len(self._stacks_beside(place)) >= len(block.stacks)]
        if not places:
            raise _Stuck

        def cost(place: Place) -> float:
            distances = (min(abs(place[0] - y) + abs(place[1] - x) for y, x in end) for end in ends)
            return sum(distances) + _DISTANCE_NOISE * self._rng.random()

        return min(places, key=cost)

    def _stacks_beside(self, place: Place) -> list[Place]:
        return [stack for stack in self._stacks if stack in NEIGHBOURS[place]]

    def _places_of(self, net: int) -> list[Place]:
        return [place for place, node in self._nodes.items() if node.net == net]

    def _connect(self, link: Link, reader: Place) -> Place:
        """Lay relays from the net to the reader, and return the neighbour that then feeds it."""
        writer, *path = self._shortest_path(link, reader)
        for place in path:
            self._nodes[writer].readers[place] = 1
            self._nodes[place] = _Node(link.net, source=writer)
            self._free.remove(place)
            writer = place
        self._nodes[writer].readers[reader] = link.copies
        return writer

    def _shortest_path(self, link: Link, reader: Place) -> list[Place]:
        """A node of the net, and then free tiles up to a neighbour of the reader."""
        paths: collections.deque[list[Place]] = collections.deque([[reader]])
        seen = {reader}
        while paths:
            path = paths.popleft()
            around = NEIGHBOURS[path[0]]
            first = int(self._rng.random() * len(around))
            for place in around[first:] + around[:first]:
                node = self._nodes.get(place)
                if node and node.net == link.net and path[0] not in node.readers:
                    if node.can_feed(link.copies if len(path) == 1 else 1):
                        return [place, *path[:-1]]
                elif place in self._free and place not in seen:
                    seen.add(place)
                    paths.append([place, *path])
        raise _Stuck

    def _code(self, place: Place) -> str:
        node = self._nodes[place]

        def port(other: Place) -> str:
            return _PORTS[other[0] - place[0], other[1] - place[1]]

        readers = self._rng.sample(list(node.readers), len(node.readers))
        writes = [port(reader) for reader in readers for _ in range(node.readers[reader])]
        if node.block:
            ports = {word: port(other) for word, other in node.ports.items()}
            return "\n".join(_listing(node.block.lines, ports, writes))
        assert node.source
        if len(writes) == 1:
            return f"MOV {port(node.source)} {writes[0]}"
        return "\n".join([f"MOV {port(node.source)} ACC", *(f"MOV ACC {write}" for write in writes)])


def _listing(lines: Sequence[Line], ports: Mapping[Word, str], writes: Sequence[str]) -> Iterator[str]:
    targets = sorted({line.target for line in lines if line.target is not None})
    labels = dict(zip(targets, string.ascii_uppercase, strict=False))
    for index, line in enumerate(lines):
        words = [ports.get(word) or str(word) for word in line.words]
        if line.target is not None:
            words.append(labels[line.target])
        variants = [[*words[:-1], write] for write in writes] if words[-1] == OUT else [words]
        first, *others = map(" ".join, variants)
        yield f"{labels[index]}:{first}" if index in labels else first
        yield from others
