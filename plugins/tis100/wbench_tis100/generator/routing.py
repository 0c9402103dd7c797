"""Places a netlist's blocks on a grid, joins them, and writes each node's code.

A node runs a row of parts in a loop: chains of blocks that hand their results on in ACC, and relays of
other nets. Whether its parts get in each other's way shows only when the program is run.
"""

import collections
import functools
import string
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import attrs

from wbench_tis100.generator.climbing import Choices
from wbench_tis100.generator.netlist import OUT, Block, Line, Link, Net, Word
from wbench_tis100.model.rules import MAX_LINES, OPERAND_NAMES, SIDES, STEPS

Place: TypeAlias = tuple[int, int]  # Row and column.
_Part: TypeAlias = list[Block] | tuple[Line, ...]  # A chain, or a relay.

_PORTS = {step: OPERAND_NAMES[side] for side, step in zip(SIDES, STEPS, strict=True)}
_LONGEST_DETOUR = 2  # In tiles. A block may stand this far off the way from its sources to an output.


def around(place: Place) -> list[Place]:
    return [(place[0] + down, place[1] + right) for down, right in STEPS]


def distances(start: Place, tiles: frozenset[Place]) -> dict[Place, int]:
    """To each of the tiles that can be reached over them."""
    found, queue = {start: 0}, collections.deque([start])
    while queue:
        place = queue.popleft()
        for other in around(place):
            if other in tiles and other not in found:
                found[other] = found[place] + 1
                queue.append(other)
    return found


@attrs.frozen(slots=False)
class Site:
    """A grid. `inputs` and `outputs` give the tile at which each step's stream enters or leaves it."""

    nodes: frozenset[Place]
    stacks: frozenset[Place]
    inputs: Mapping[int, Place]
    outputs: Mapping[int, Place]

    @functools.cached_property
    def distance(self) -> dict[Place, dict[Place, int]]:
        return {place: distances(place, self.nodes) for place in sorted(self.nodes)}


class _Stuck(Exception):
    pass


def place_and_route(blocks: Sequence[Block], site: Site, choices: Choices) -> dict[Place, str] | None:
    """The code of each node that has any, or None if these choices leave no room."""
    try:
        return _Router(blocks, site, choices).codes()
    except _Stuck:
        return None


class _Router:
    def __init__(self, blocks: Sequence[Block], site: Site, choices: Choices) -> None:
        self._blocks, self._site, self._choices = blocks, site, choices
        self._places: dict[Block, Place] = {}
        self._hosted: dict[Place, list[Block]] = collections.defaultdict(list)
        self._stacks: dict[Block, dict[str, Place]] = {}
        self._origins: dict[Net, Place] = {}
        # For each net, the neighbour from which each tile gets it. An output counts as a tile.
        self._feeders: dict[Net, dict[Place, Place]] = collections.defaultdict(dict)
        self._parts: dict[Place, list[_Part]] = collections.defaultdict(list)
        self._relayed: set[tuple[Net, Place]] = set()

    def codes(self) -> dict[Place, str]:
        for block in self._blocks:
            self._place(block)
        for block in self._blocks:
            self._schedule(block)
        return {place: self._listing(place) for place in self._parts}

    def _place(self, block: Block) -> None:
        for link in block.links:
            if entry := self._site.inputs.get(link.net.position):
                self._origins[link.net] = entry
                self._feeders[link.net][entry] = (entry[0] - 1, entry[1])
        place = self._places[block] = self._origins[block.net] = self._choose_place(block)
        self._hosted[place].append(block)
        self._stacks[block] = dict(zip(block.stacks, self._free_stacks(place), strict=False))
        for link in block.links:
            self._route(link.net, place)
        if last := self._exit(block.net):
            self._route(block.net, last)
            self._feeders[block.net][last[0] + 1, last[1]] = last

    def _exit(self, net: Net) -> Place | None:
        return None if net.stage else self._site.outputs.get(net.position)

    def _choose_place(self, block: Block) -> Place:
        distance = self._site.distance
        sources = [self._origins[link.net] for link in block.links]
        exits = [last] if (last := self._exit(block.net)) else self._site.outputs.values()
        costs = []
        for place in distance:
            if self._has_room(place, block):
                behind = sum(distance[place][source] for source in sources)
                costs.append((behind + min(distance[place][last] for last in exits), behind, place))
        if not costs:
            raise _Stuck
        costs.sort()
        near = [place for cost, _, place in costs if cost <= costs[0][0] + _LONGEST_DETOUR]
        return near[int(len(near) * self._choices.fraction("place", block.net) ** 1.5)]

    def _has_room(self, place: Place, block: Block) -> bool:
        others = self._hosted[place]
        for link in block.links:
            if link.copies > 1 and self._origins[link.net] == place:
                return False
        return (
            sum(len(other.lines) - 2 for other in others) + len(block.lines) <= MAX_LINES
            and not (block.uses_bak and any(other.uses_bak for other in others))
            and not (others and (block.keeps_acc or others[0].keeps_acc))
            and len(self._free_stacks(place)) >= len(block.stacks)
        )

    def _free_stacks(self, place: Place) -> list[Place]:
        taken = [stack for stacks in self._stacks.values() for stack in stacks.values()]
        return [other for other in around(place) if other in self._site.stacks and other not in taken]

    def _route(self, net: Net, place: Place) -> None:
        """Extend the net along a shortest way to this place."""
        away, feeders = self._site.distance[self._origins[net]], self._feeders[net]
        while away[place] and place not in feeders:
            nearer = [other for other in around(place) if away.get(other) == away[place] - 1]
            feeders[place] = self._choices.pick(nearer, "way", net, place) if nearer[1:] else nearer[0]
            place = feeders[place]

    def _schedule(self, block: Block) -> None:
        """Add its part, after the relays that it waits for."""
        place, chain = self._places[block], None
        for link in block.links:
            if feeder := self._feeders[link.net].get(place):
                self._relay(link.net, feeder)
            else:
                chain = self._chain_for(link, block)
        if chain:
            chain.append(block)
        else:
            self._parts[place].append([block])
        if last := self._exit(block.net):
            self._relay(block.net, last)

    def _chain_for(self, link: Link, reader: Block) -> list[Block]:
        """The part of the reader's own node that leaves the link's value in ACC."""
        if reader.starts_by_loading(link) and reader.words.count(link) == 1:
            for part in self._parts[self._places[reader]]:
                if isinstance(part, list) and part[-1].net == link.net and part[-1].ends_by_sending_acc:
                    return part
        raise _Stuck

    def _relay(self, net: Net, place: Place) -> None:
        """See to it that this tile passes the net on."""
        feeder = self._feeders[net].get(place)
        if feeder is None or (net, place) in self._relayed:
            return
        self._relayed.add((net, place))
        self._relay(net, feeder)
        if self._forwarder(net, place):
            return
        source, writes = _port(place, feeder), self._writes(net, place)
        if self._is_copied_in_acc(net, place):
            moves = [(source, "ACC"), *(("ACC", write) for write in writes)]
        else:
            moves = [(source, write) for write in writes]
        self._parts[place].append(tuple(Line(("MOV", *move)) for move in moves))

    def _forwarder(self, net: Net, place: Place) -> Block | None:
        """A block that loads the net here, and so can pass it on at once."""
        for block in self._hosted[place]:
            if block.links[0].net == net and block.starts_by_loading(block.links[0]):
                return block
        return None

    def _is_copied_in_acc(self, net: Net, place: Place) -> bool:
        return len(self._writes(net, place)) > 1 and not any(b.keeps_acc for b in self._hosted[place])

    def _writes(self, net: Net, place: Place) -> list[str]:
        """The ports to which this tile sends each of the net's values."""
        fed = [other for other, feeder in self._feeders[net].items() if feeder == place]
        if len(fed) > 1:
            fed.sort(key=lambda other: self._choices.fraction("turn", net, other))
        return [_port(place, other) for other in fed for _ in range(self._demand(net, other))]

    def _demand(self, net: Net, place: Place) -> int:
        """How many copies of each of the net's values this tile takes."""
        if place not in self._site.nodes:
            return 1
        own = sum(link.copies for block in self._hosted[place] for link in block.links if link.net == net)
        if self._forwarder(net, place):
            return own
        return own + (1 if self._is_copied_in_acc(net, place) else len(self._writes(net, place)))

    def _listing(self, place: Place) -> str:
        for net, origin in self._origins.items():
            if origin == place and net.position in self._site.inputs and self._demand(net, place) > 1:
                raise _Stuck  # An input gives each value once.
        lines: list[Line] = []
        for part in self._parts[place]:
            lines += self._chain_lines(part, len(lines)) if isinstance(part, list) else part
        if len(lines) > MAX_LINES:
            raise _Stuck
        return _text(lines)

    def _chain_lines(self, chain: Sequence[Block], start: int) -> list[Line]:
        """Its lines, for a node in which they begin at `start`."""
        expanded = [self._expanded(block, is_fed_in_acc=block is not chain[0]) for block in chain]
        end = start + sum(len(group) for groups in expanded for group in groups)
        lines: list[Line] = []
        for groups in expanded:
            starts = [start + len(lines) + sum(map(len, groups[:index])) for index in range(len(groups))]
            for words, target in (line for group in groups for line in group):
                lines.append(Line(words, None if target is None else [*starts, end][target]))
        return lines

    def _expanded(self, block: Block, is_fed_in_acc: bool) -> list[list[Line]]:
        """What becomes of each of its lines: none, one or several."""
        place = self._places[block]
        ports: dict[Word, str] = {name: _port(place, stack) for name, stack in self._stacks[block].items()}
        for link in block.links:
            if feeder := self._feeders[link.net].get(place):
                ports[link] = _port(place, feeder)
        writes = self._writes(block.net, place)
        groups = []
        for words, target in block.lines:
            words = tuple(ports.get(word, word) for word in words)
            if words[-1] != OUT:
                groups.append([Line(words, target)])
            elif len(writes) > 1 and words[1] in _PORTS.values():
                groups.append([Line(("MOV", words[1], "ACC")), *_sending("ACC", writes)])
            else:
                groups.append(_sending(words[1], writes))
        first = block.links[0].net
        if is_fed_in_acc:
            groups[0] = []
        elif self._forwarder(first, place) is block:
            groups[0] += _sending("ACC", self._writes(first, place))
        return groups


def _port(place: Place, neighbour: Place) -> str:
    return _PORTS[neighbour[0] - place[0], neighbour[1] - place[1]]


def _sending(source: Word, writes: Sequence[str]) -> list[Line]:
    return [Line(("MOV", source, write)) for write in writes]


def _text(lines: Sequence[Line]) -> str:
    targets = sorted({line.target % len(lines) for line in lines if line.target is not None})
    labels = dict(zip(targets, string.ascii_uppercase, strict=False))
    texts = []
    for index, (words, target) in enumerate(lines):
        text = " ".join(map(str, words if target is None else (*words, labels[target % len(lines)])))
        texts.append(f"{labels[index]}:{text}" if index in labels else text)
    return "\n".join(texts)
