"""A graph as blocks of code, one for each node, joined by nets. They have no places yet."""

import random
from collections.abc import Sequence
from typing import TypeAlias

import attrs

from wbench_tis100.generator.templates import template_for
from wbench_tis100.model.graph import Step
from wbench_tis100.model.rules import MAX_LINES
from wbench_tis100.model.stream_types import types_of

OUT = "OUT"
STACKS = ("STACK", "SPARE")
_SOURCES = "ABC"
_MAX_PORTS = 4


@attrs.frozen(eq=False)
class Link:
    """One reader's connection to a net, over which each value comes `copies` times.

    A net is a stream between nodes. That of a step's result has the step's position as its number.
    """

    net: int
    copies: int = 1


Word: TypeAlias = str | Link


@attrs.frozen
class Line:
    """`target` is the index of the line that a jump goes to."""

    words: tuple[Word, ...]
    target: int | None = None


_SEND = ("MOV", "ACC", OUT)


@attrs.frozen(slots=False)
class Block:
    """One node's code. It writes to `net`."""

    lines: tuple[Line, ...]
    net: int
    links: tuple[Link, ...] = attrs.field(init=False)
    stacks: tuple[str, ...] = attrs.field(init=False)
    most_writes: int = attrs.field(init=False)  # For each value: as many as there are lines for.

    @links.default
    def _links(self) -> tuple[Link, ...]:
        return tuple(
            dict.fromkeys(word for line in self.lines for word in line.words if isinstance(word, Link))
        )

    @stacks.default
    def _stacks(self) -> tuple[str, ...]:
        return tuple(stack for stack in STACKS if self.count(stack))

    @most_writes.default
    def _most_writes(self) -> int:
        return 1 + (MAX_LINES - len(self.lines)) // self.count(OUT)

    def count(self, word: Word) -> int:
        return sum(line.words.count(word) for line in self.lines)

    @property
    def uses_bak(self) -> bool:
        return bool(self.count("SAV") or self.count("SWP"))


def blocks_of(steps: Sequence[Step]) -> list[Block]:
    """A block for each node of each template, writers before readers."""
    types, blocks = types_of(steps), []
    for position, step in enumerate(steps):
        if step.is_input:
            continue
        template = template_for(step, table_size=types[step.sources[-1]].longest)
        links = [Link(*link) for link in zip(step.sources, template.copies, strict=False)]
        if template.then:
            inner_net = len(steps) + position
            blocks.append(Block(_parse(template.code, links), inner_net))
            blocks.append(Block(_parse(template.then, [Link(inner_net)]), position))
        else:
            blocks.append(Block(_parse(template.code, links), position))
    return blocks


def merge_some(blocks: Sequence[Block], chance: float, rng: random.Random) -> list[Block]:
    """Wherever a block can hand its result to the next in ACC, put both in one node with this chance."""
    nets = [link.net for block in blocks for link in block.links]
    merged: list[Block] = []
    for block in blocks:
        first = block.links[0]
        writer = next((earlier for earlier in merged if earlier.net == first.net), None)
        if writer and nets.count(first.net) == 1 and _can_merge(writer, block) and rng.random() < chance:
            merged.remove(writer)
            merged.append(_merge(writer, block))
        else:
            merged.append(block)
    return merged


def _parse(code: str, links: Sequence[Link]) -> tuple[Line, ...]:
    texts = [text.rpartition(":") for text in code.split("/")]
    labels = {"TOP": 0} | {label.strip(): index for index, (label, _, _) in enumerate(texts)}
    ports = dict(zip(_SOURCES, links, strict=False))
    lines = []
    for _, _, text in texts:
        words = text.split()
        if words[0].startswith("J") and words[0] != "JRO":
            lines.append(Line((words[0],), labels[words[1]]))
        else:
            lines.append(Line(tuple(ports.get(word, word) for word in words)))
    return tuple(lines)


def _can_merge(writer: Block, reader: Block) -> bool:
    link, start = reader.links[0], writer.lines[0].words
    keeps_nothing_in_acc = (start[0], start[-1]) == ("MOV", "ACC")
    ends_by_sending = writer.lines[-1].words == _SEND and writer.count(OUT) == 1
    starts_by_reading = reader.lines[0].words == ("MOV", link, "ACC") and reader.count(link) == 1
    ports = len(writer.links) + len(writer.stacks) + len(reader.links) + len(reader.stacks)
    return (
        keeps_nothing_in_acc
        and ends_by_sending
        and starts_by_reading
        and not (writer.uses_bak and reader.uses_bak)
        and len(writer.lines) + len(reader.lines) - 2 <= MAX_LINES
        and ports <= _MAX_PORTS
    )


def _merge(writer: Block, reader: Block) -> Block:
    """The write and the read go. A jump to the reader's first line asks for the next value, so it stays 0."""
    shift = len(writer.lines) - 2
    rest = [Line(line.words, line.target + shift) if line.target else line for line in reader.lines[1:]]
    return Block((*writer.lines[:-1], *rest), reader.net)
