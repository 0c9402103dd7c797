"""A graph as blocks of code, joined by nets. They have no places yet."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import attrs

from wbench_tis100.generator.climbing import Choices
from wbench_tis100.model.graph import Step
from wbench_tis100.model.operations import DEFINITIONS, Template, Trait, types_of
from wbench_tis100.model.rules import MAX_LINES, MAX_VALUE

OUT = "OUT"
_STACKS = ("STACK", "SPARE")
_SOURCES, _STAGES = "ABC", "PQ"
_RAW_TEST_ODDS = 3  # A test's raw difference nearly always serves its reader better than a flag.


class Net(NamedTuple):
    """A stream between nodes: the result of the step at a position, or of one of its earlier stages.

    Lanes take the items in turn.
    """

    position: int
    lane: int = 0
    stage: str = ""


@attrs.frozen(eq=False)
class Link:
    """One reader's connection to a net, over which each value comes `copies` times."""

    net: Net
    copies: int = 1


Word: TypeAlias = str | Link


class Line(NamedTuple):
    """`target` is the index of the line that a jump goes to. One past the last is the end of the item."""

    words: tuple[Word, ...]
    target: int | None = None


@attrs.frozen(eq=False)
class Block:
    """One stage of an operation. It writes to `net`."""

    lines: tuple[Line, ...]
    net: Net

    @functools.cached_property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @functools.cached_property
    def links(self) -> list[Link]:
        return list(dict.fromkeys(word for word in self.words if isinstance(word, Link)))

    @property
    def stacks(self) -> list[str]:
        return [stack for stack in _STACKS if stack in self.words]

    @property
    def uses_bak(self) -> bool:
        return "SAV" in self.words or "SWP" in self.words

    @property
    def keeps_acc(self) -> bool:
        """Whether it carries a value in ACC from one item to the next."""
        first = self.lines[0].words
        return first[0] in ("ADD", "JRO") or first[:2] == ("MOV", "ACC")

    @property
    def ends_by_sending_acc(self) -> bool:
        return self.lines[-1].words == ("MOV", "ACC", OUT) and self.words.count(OUT) == 1

    def starts_by_loading(self, link: Link) -> bool:
        return self.lines[0].words == ("MOV", link, "ACC")


class Netlist:
    """The ways to program each of a graph's operations."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        types = types_of(steps)
        self.templates = {
            position: _templates(step, [types[source] for source in step.sources])
            for position, step in enumerate(steps)
            if not step.is_input
        }

    @property
    def fewest_lines(self) -> int:
        return sum(min(map(_length, templates)) for templates in self.templates.values())

    @property
    def stack_counts(self) -> list[int]:
        """For each operation that can use stacks, how many."""
        codes = (" ".join(template.code for template in templates) for templates in self.templates.values())
        return [count for code in codes if (count := sum(stack in code for stack in _STACKS))]

    @property
    def can_run_in_lanes(self) -> bool:
        return all(Trait.STATELESS in DEFINITIONS[self.steps[p].operation].traits for p in self.templates)

    def blocks(self, choices: Choices, lanes: int = 1) -> list[Block]:
        """Writers come before their readers."""
        return [block for lane in range(lanes) for block in self._lane(choices, lane)]

    def _lane(self, choices: Choices, lane: int) -> list[Block]:
        blocks, jumps_if_yes = [], dict[int, str]()
        for position in self.templates:
            step = self.steps[position]
            jump_if_yes = jumps_if_yes.get(step.sources[0])
            template = choices.pick(self._options(position, bool(jump_if_yes)), "template", position)
            jumps_if_yes[position] = template.jump_if_yes
            sources = step.sources
            if Trait.SYMMETRIC in DEFINITIONS[step.operation].traits:
                sources = choices.pick([sources, sources[::-1]], "order", position)
            nets = {port: Net(source, lane) for port, source in zip(_SOURCES, sources, strict=False)}
            nets |= {stage: Net(position, lane, stage) for stage in _STAGES}
            stages = template.code.replace("JYES", jump_if_yes or "JNZ").split("//")
            results = [*(nets[stage] for stage in _STAGES[: len(stages) - 1]), Net(position, lane)]
            for code, result in zip(stages, results, strict=True):
                links = {port: Link(net, template.copies.get(port, 1)) for port, net in nets.items()}
                blocks.append(Block(_with_links(_parse(code), links), result))
        return blocks

    def _options(self, position: int, reads_raw_test: bool) -> list[Template]:
        templates = self.templates[position]
        if reads_raw_test:
            return [template for template in templates if "JYES" in template.code]
        readers = [reader for reader in self.templates if position in self.steps[reader].sources]
        raw = [template for template in templates if template.jump_if_yes]
        plain = [template for template in templates if not template.jump_if_yes]
        if raw and readers and all(self._steers_by(reader, position) for reader in readers):
            return raw * _RAW_TEST_ODDS + plain
        return plain

    def _steers_by(self, reader: int, flag: int) -> bool:
        is_only_flag = flag not in self.steps[reader].sources[1:]
        return is_only_flag and any("JYES" in template.code for template in self.templates[reader])


def _templates(step: Step, sources: Sequence[object]) -> list[Template]:
    """Some have too many lines, or too large a literal, for these constants."""

    def fits(code: str) -> bool:
        are_literals_legal = all(int(digits) <= MAX_VALUE for digits in re.findall("[0-9]+", code))
        return are_literals_legal and all(stage.count("/") < MAX_LINES for stage in code.split("//"))

    return [
        each for each in DEFINITIONS[step.operation].templates(*sources, *step.constants) if fits(each.code)
    ]


def _length(template: Template) -> int:
    return len(re.split("/+", template.code))


@functools.lru_cache(maxsize=1024)
def _parse(code: str) -> tuple[Line, ...]:
    texts = [text.rpartition(":") for text in code.split("/")]
    labels = {"TOP": len(texts)} | {label.strip(): index for index, (label, _, _) in enumerate(texts)}
    lines = []
    for _, _, text in texts:
        words = text.split()
        is_jump = words[0].startswith("J") and words[0] != "JRO"
        lines.append(Line((words[0],), labels[words[1]]) if is_jump else Line(tuple(words)))
    return tuple(lines)


def _with_links(lines: Sequence[Line], links: Mapping[str, Link]) -> tuple[Line, ...]:
    return tuple(Line(tuple(links.get(str(word), word) for word in words), target) for words, target in lines)
