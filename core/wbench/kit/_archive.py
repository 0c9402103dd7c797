"""`solutions.psv`, the index of one puzzle's records in the Zachtronics community's archives."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.frontier import covers
from wbench._contract.records import Objective, Score
from wbench._contract.text import printable, read_text

_MAX_BYTES = 1_000_000
_NUMBER = "([0-9]{1,12}|[0-9]{1,3}(?:,[0-9]{3}){1,3})"


@attrs.frozen
class Record:
    """One line of a `solutions.psv`.

    Attributes:
        flags: The letters after the score, such as `c` in `135/9/64/c`.
        holder: The player's public name.
    """

    score: Score
    flags: str = ""
    holder: str = ""


def read_records(path: Path, objectives: Sequence[Objective]) -> list[Record]:
    """Read every line of a `solutions.psv`, flagged and dominated ones too, or raise `UsageError`."""
    names = [objective.name for objective in objectives]
    pattern = re.compile("/".join([_NUMBER] * len(names)) + "(?:/([A-Za-z]*))?")
    records = []
    for number, line in enumerate(read_text(path, _MAX_BYTES).split("\n"), 1):
        if not line.strip():
            continue
        first, holder, *_ = (field.strip() for field in f"{line}|".split("|"))
        if not (match := pattern.fullmatch(first)):
            raise UsageError(f"{path}, line {number}: {first[:40]!r} is no score, as {'/'.join(names)}.")
        *values, flags = match.groups("")
        score = {name: int(value.replace(",", "")) for name, value in zip(names, values, strict=True)}
        records.append(Record(score, flags, printable(holder)))
    return records


def record_frontier(records: Iterable[Record], objectives: Sequence[Objective]) -> list[Record]:
    """The records that no other covers, best first by the first objective. Of equals, the first stays."""
    kept: list[Record] = []
    for record in sorted(records, key=lambda record: best_first(record.score, objectives)):
        # In this order, no record is better than an earlier one.
        if not any(covers(other.score, record.score, objectives) for other in kept):
            kept.append(record)
    return kept


def best_first(score: Score, objectives: Sequence[Objective]) -> list[float]:
    """A key that sorts scores by each objective in turn."""
    return [-score[o.name] if o.higher_is_better else score[o.name] for o in objectives]
