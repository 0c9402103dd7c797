"""The Community Edition's solution export."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from wbench_spacechem.model.solution import (
    DIRECTED_OPS,
    MAP_HEIGHT,
    MAP_WIDTH,
    REACTOR_HEIGHT,
    REACTOR_WIDTH,
    Annotation,
    Component,
    Direction,
    Feature,
    FeatureKind,
    IllegalError,
    Instruction,
    Location,
    Op,
    Score,
    Solution,
    Waldo,
)

MAX_EXPORT_CHARACTERS = 500_000

OP_TYPES: dict[Op, tuple[str, int]] = {
    Op.START: ("instr-start", 0),
    Op.ARROW: ("instr-arrow", 0),
    Op.INPUT_ALPHA: ("instr-input", 0),
    Op.INPUT_BETA: ("instr-input", 1),
    Op.OUTPUT_PSI: ("instr-output", 0),
    Op.OUTPUT_OMEGA: ("instr-output", 1),
    Op.GRAB_DROP: ("instr-grab", 0),
    Op.GRAB: ("instr-grab", 1),
    Op.DROP: ("instr-grab", 2),
    Op.ROTATE_CW: ("instr-rotate", 0),
    Op.ROTATE_CCW: ("instr-rotate", 1),
    Op.BOND_ADD: ("instr-bond", 0),
    Op.BOND_REMOVE: ("instr-bond", 1),
    Op.SENSE: ("instr-sensor", 0),
    Op.FLIP_FLOP: ("instr-toggle", 0),
    Op.SYNC: ("instr-sync", 0),
    Op.FUSE: ("instr-fuse", 0),
    Op.SPLIT: ("instr-split", 0),
    Op.SWAP: ("instr-swap", 0),
    Op.PAUSE: ("instr-debug", 0),
}
"""The member type and choice that the game writes for each instruction."""

_ANGLES = {Direction.RIGHT: 0, Direction.DOWN: 90, Direction.LEFT: 180, Direction.UP: -90, None: -1}
_COMMAND_LAYERS = {Waldo.RED: 128, Waldo.BLUE: 32}
_ARROW_LAYERS = {Waldo.RED: 64, Waldo.BLUE: 16}
_FEATURE_LAYER = 1
_PADDING = " \t\r\n\ufeff"
_QUOTED = r"'(?:[^']|'')*+'"
_NUMBER = r"(-?[0-9]{1,9})"
_HEADER_FIELD = re.compile(rf"(?:^|,)({_QUOTED}(?=,|$)|[^,]*)")
_SCORE = re.compile(r"([0-9]{1,18}|Incomplete)-([0-9]{1,9})-([0-9]{1,9})")
_COMPONENT = re.compile(rf"COMPONENT:'([^']*)',{_NUMBER},{_NUMBER},'(.*)'")
_MEMBER = re.compile(rf"MEMBER:'([^']*)'{f',{_NUMBER}' * 7}")
_PIPE = re.compile(rf"PIPE:([01]),{_NUMBER},{_NUMBER}")
_ANNOTATION = re.compile(rf"ANNOTATION:{f'{_NUMBER},' * 4}'(.*)'")
_RECORD = re.compile(r"(?m)^[ \t\ufeff]*(SOLUTION:.*,|(COMPONENT|MEMBER):'|(PIPE|ANNOTATION):[0-9])")
# A fence has a line of its own or, as people write it in chats, touches the export's first or last line.
_FENCE = re.compile(
    r"(?m)(?<!`)```+(?=SOLUTION:|[ \t]*$)|(?<=[0-9])```+|^[ \t]*(?:```+|~~~+)(?!.*SOLUTION:).*$"
)
_SHAPES = {
    "COMPONENT": "COMPONENT:'type',x,y,'label'",
    "MEMBER": "MEMBER:'type',direction,choice,layer,x,y,0,element",
    "PIPE": "PIPE:port,dx,dy with port 0 or 1",
    "ANNOTATION": "ANNOTATION:port,expanded,x,y,'text'",
}


Row = tuple[str | int, ...]
"""The fields of a line, which are also the columns of a row in the game's save."""


def _instruction_head(waldo: Waldo, op: Op, direction: Direction | None) -> Row:
    member_type, choice = OP_TYPES[op]
    return (
        member_type,
        _ANGLES[direction],
        choice,
        (_ARROW_LAYERS if op is Op.ARROW else _COMMAND_LAYERS)[waldo],
    )


def _feature_head(kind: FeatureKind) -> Row:
    return f"feature-{kind.replace('_', '-')}", _ANGLES[None], 0, _FEATURE_LAYER


def quote(text: str) -> str:
    """Text as a quoted field that stays on one line."""
    return "'" + text.replace("'", "''").replace("\r", r"\r").replace("\n", r"\n") + "'"


def write_line(record: str, row: Iterable[object]) -> str:
    return f"{record}:" + ",".join([quote(field) if isinstance(field, str) else str(field) for field in row])


# Every valid beginning of a member line, so that one look-up checks type, direction, choice and layer.
_INSTRUCTION_HEADS = {
    _instruction_head(waldo, op, direction): (waldo, op, direction)
    for waldo in Waldo
    for op in Op
    for direction in (Direction if op in DIRECTED_OPS else [None])
}
_FEATURE_HEADS = {_feature_head(kind): kind for kind in FeatureKind}


# A line as the index of the part of its block to which it adds, and what it adds. Parts 0 and 1 are pipes.
_Entry = tuple[int, object]
_INSTRUCTIONS, _FEATURES, _ANNOTATIONS = 2, 3, 4


class Export(str):
    """The text of one solution, which remembers the line of its file on which it begins."""

    first_line = 1


def split(text: str) -> list[Export]:
    """Cut a file at its `SOLUTION:` lines, so that one bad solution spoils no other.

    Markdown's code fences are passed over, and so is prose outside them or above the first export.
    """
    exports = []
    line = 1
    for part in re.split(r"(?m)^(?=[ \t\ufeff]*SOLUTION:)", _without_fences(text)):
        if holds_export(part):
            exports.append(Export(part))
            exports[-1].first_line = line
        line += part.count("\n")
    return exports


def holds_export(text: str) -> bool:
    """Whether a text has a line of an export, legal or not."""
    return text.lstrip(_PADDING).startswith(("SOLUTION:", "COMPONENT:", "MEMBER:")) or bool(
        _RECORD.search(text)
    )


def _without_fences(text: str) -> str:
    """The stretches between fences that hold a line of an export, each on the lines where it stood."""
    if "```" not in text and "~~~" not in text:
        return text
    return "".join(part if _RECORD.search(part) else "\n" * part.count("\n") for part in _FENCE.split(text))


def read(text: str) -> Solution:
    """Read one solution, or raise `IllegalError` with the line and cause."""
    if len(text) > MAX_EXPORT_CHARACTERS:
        raise IllegalError(f"the export is over the limit of {MAX_EXPORT_CHARACTERS:,} characters")
    lines = _lines(text)
    number, line = _first_filled(lines)
    common = _common_lines()
    blocks: list[_Block] = []
    parts: tuple[list[Any], ...] = ()
    try:
        level_name, author, claimed, title = _read_header(line)
        for number, line in lines:  # noqa: B007 - the handler below reports it
            if line in common and parts:
                part, value = common[line]
                parts[part].append(value)
            elif line := line.strip(_PADDING):
                entry = _read_line(line)
                if isinstance(entry, _Block):
                    blocks.append(entry)
                    parts = entry.parts
                elif parts:
                    parts[entry[0]].append(entry[1])
                else:
                    raise IllegalError(f"a {line.partition(':')[0]} line comes before any COMPONENT line")
    except IllegalError as error:
        raise IllegalError(error.cause, line=number) from None
    solution = Solution(level_name, tuple([block.finish() for block in blocks]), author, claimed, title)
    object.__setattr__(solution, "text", text)
    return solution


def _read_header(line: str) -> tuple[str, str, Score | None, str]:
    """The level name, author, claimed score and title of a `SOLUTION:` line."""
    if not line.startswith("SOLUTION:"):
        raise IllegalError("an export begins with SOLUTION:level,author,cycles-reactors-symbols")
    fields = [_unquote(field) for field in _HEADER_FIELD.findall(line.removeprefix("SOLUTION:"))]
    # Old exports leave commas in the level name unquoted, so the score is found by its shape.
    for at in range(2, len(fields)):
        if match := _SCORE.fullmatch(fields[at]):
            cycles = 0 if match[1] == "Incomplete" else int(match[1])
            claimed = Score(cycles, int(match[2]), int(match[3])) if cycles else None
            return ",".join(fields[: at - 1]), fields[at - 1], claimed, ",".join(fields[at + 1 :])
    raise IllegalError("the header needs a level, an author and a score such as 0-0-0")


def level_name(text: str) -> str | None:
    """The level that an export's header names, whatever state the rest is in."""
    return _names_in_header(text)[0]


def author(text: str) -> str | None:
    """Likewise, its author."""
    return _names_in_header(text)[1]


def _names_in_header(text: str) -> tuple[str | None, str | None]:
    _, line = _first_filled(_lines(text[:MAX_EXPORT_CHARACTERS]))
    try:
        return _read_header(line)[:2]
    except IllegalError:
        return None, None


def line_of(location: Location, text: str) -> int:
    """The line that holds a part of the solution which `text` was read as."""
    component = -1
    seen: Counter[str] = Counter()
    found = 1
    for number, raw in _lines(text):
        line = raw.strip(_PADDING)
        component += line.startswith("COMPONENT:")
        if component == location.component:
            part = _part(line)
            if part == "" or (part, seen[part]) == location[1:]:
                found = number
            seen[part] += 1
    return found


def write(solution: Solution) -> str:
    """The export of a solution, which `read` turns back into it."""
    header = [solution.level_name, solution.author, str(solution.claimed or Score(0, 0, 0))]
    if solution.title:
        header.append(solution.title)
    lines = ["SOLUTION:" + ",".join(map(_header_field, header))]
    for component in solution.components:
        lines.append(write_line("COMPONENT", (component.type, component.x, component.y, component.label)))
        lines += [write_line("MEMBER", row) for row in member_rows(component)]
        lines += [write_line("PIPE", row) for row in pipe_rows(component)]
        lines += [write_line("ANNOTATION", note) for note in component.annotations]
    return "\n".join(lines) + "\n"


def member_rows(component: Component) -> Iterator[Row]:
    for waldo, op, x, y, direction, element in component.instructions:
        yield *_instruction_head(waldo, op, direction), x, y, 0, element
    for kind, x, y in component.features:
        yield *_feature_head(kind), x, y, 0, 0


def pipe_rows(component: Component) -> Iterator[Row]:
    for port, pipe in enumerate(component.pipes):
        for x, y in pipe:
            yield port, x - component.x, y - component.y


class _Block:
    """A component whose lines are still being read."""

    def __init__(self, type: str, x: int, y: int, label: str) -> None:
        self.type, self.x, self.y, self.label = type, x, y, label
        self.parts: tuple[list[Any], ...] = ([], [], [], [], [])

    def finish(self) -> Component:
        *offsets, instructions, features, annotations = self.parts
        x, y = self.x, self.y
        while offsets and not offsets[-1]:  # A port without a pipe matters only before one that has one.
            offsets.pop()
        pipes = tuple([tuple([(x + dx, y + dy) for dx, dy in pipe]) for pipe in offsets])
        return Component(
            self.type, x, y, tuple(instructions), tuple(features), pipes, self.label, tuple(annotations)
        )


def _read_line(line: str) -> _Block | _Entry:
    if match := _COMPONENT.fullmatch(line):
        return _Block(match[1], int(match[2]), int(match[3]), match[4].replace("''", "'"))
    if match := _MEMBER.fullmatch(line):
        head = (match[1], int(match[2]), int(match[3]), int(match[4]))
        x, y, element_type, element = map(int, match.groups()[4:])
        if head in _INSTRUCTION_HEADS and element_type == 0:
            waldo, op, direction = _INSTRUCTION_HEADS[head]
            return _INSTRUCTIONS, Instruction(waldo, op, x, y, direction, element)
        if head in _FEATURE_HEADS and element_type == 0:
            return _FEATURES, Feature(_FEATURE_HEADS[head], x, y)
        raise IllegalError(_explain_member(head, element_type))
    if match := _PIPE.fullmatch(line):
        return int(match[1]), (int(match[2]), int(match[3]))
    if match := _ANNOTATION.fullmatch(line):
        port, expanded, x, y = map(int, match.groups()[:4])
        return _ANNOTATIONS, Annotation(port, expanded, x, y, match[5].replace("''", "'"))
    record = line.partition(":")[0]
    if record == "SOLUTION":
        raise IllegalError("a second SOLUTION line, where one solution is expected")
    raise IllegalError(
        f"expected {_SHAPES[record]}" if record in _SHAPES else f"unknown kind of line {record[:40]!r}"
    )


@functools.cache
def _common_lines() -> dict[str, _Entry]:
    """What `_read_line` gives for nearly every legal member and pipe line.

    Most runs are shorter than parsing their export would be, and a look-up is ten times quicker.
    """
    cells = [(x, y) for x in range(REACTOR_WIDTH) for y in range(REACTOR_HEIGHT)]
    table: dict[str, _Entry] = {}
    for head, (waldo, op, direction) in _INSTRUCTION_HEADS.items():
        start = write_line("MEMBER", head)
        table |= {
            f"{start},{x},{y},0,0": (_INSTRUCTIONS, Instruction(waldo, op, x, y, direction)) for x, y in cells
        }
    for head, kind in _FEATURE_HEADS.items():
        start = write_line("MEMBER", head)
        table |= {f"{start},{x},{y},0,0": (_FEATURES, Feature(kind, x, y)) for x, y in cells}
    for port, dx, dy in product((0, 1), range(-MAP_WIDTH, MAP_WIDTH), range(-MAP_HEIGHT, MAP_HEIGHT)):
        table[f"PIPE:{port},{dx},{dy}"] = port, (dx, dy)
    return table


def _lines(text: str) -> Iterator[tuple[int, str]]:
    first_line = text.first_line if isinstance(text, Export) else 1
    # Not splitlines: a title may hold a form feed or a Unicode line separator.
    return enumerate(text.split("\n"), first_line)


def _first_filled(lines: Iterator[tuple[int, str]]) -> tuple[int, str]:
    for number, line in lines:
        if line := line.strip(_PADDING):
            return number, line
    return 1, ""


def _part(line: str) -> str:
    if line.startswith("MEMBER:"):
        return "feature" if line.startswith("MEMBER:'feature") else "instruction"
    if line.startswith("PIPE:"):
        return f"pipe {line[5]}"
    return "" if line.startswith("COMPONENT:") else "other"


def _explain_member(head: Row, element_type: int) -> str:
    member_type = str(head[0])
    if member_type == "instr-control":
        return "instr-control exists only in defense levels"
    valid = [known for known in (*_INSTRUCTION_HEADS, *_FEATURE_HEADS) if known[0] == member_type]
    if not valid:
        return f"unknown member type {member_type[:40]!r}"
    for at, name in enumerate(("direction", "choice", "layer"), 1):
        allowed = list(dict.fromkeys(known[at] for known in valid))
        if head[at] not in allowed:
            return f"the {name} of {member_type} is {' or '.join(map(str, allowed))}, not {head[at]}"
    return f"the element type is 0, not {element_type}"


def _header_field(text: str) -> str:
    return quote(text) if re.search(r"^['\s]|[,\r\n]|\s$", text) else text


def _unquote(field: str) -> str:
    quoted = len(field) > 1 and field[0] == field[-1] == "'"
    return field[1:-1].replace("''", "'") if quoted else field
