"""What older releases stored, brought up to date as it is read. The files stay as they are."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import attrs

from wbench._contract.codec import to_json
from wbench._contract.text import safe_name
from wbench._episode.events import Event
from wbench._episode.ledger import Ledger


def migrated_manifest(fields: dict[str, Any]) -> dict[str, Any]:
    """In 0.1.0 the one reason not to rank stood among the marks. Up to 0.2.0, `aux` could name a file."""
    if "aliases" in fields:
        return fields
    why_unranked = [mark for mark in fields["marks"] if mark == "unsandboxed"]
    devices = {name: name for name in fields["puzzles"] if safe_name(name).startswith(f"_{name}-")}
    return {"why_unranked": why_unranked, "aliases": devices, **fields}


def migrated_result(row: dict[str, Any], log_of: Callable[[str], Iterable[Event]]) -> dict[str, Any]:
    """The results of 0.1.0 lack two totals, which the log gives."""
    if "truncated_replies" in row:
        return row
    ledger = Ledger(log_of(row["episode"]))
    usage = to_json(ledger.bill.usage) | row["usage"]
    return row | {"truncated_replies": ledger.truncated_replies, "usage": usage}


def migrated_log(events: Iterator[Event]) -> Iterator[Event]:
    """The logs of 0.1.0 name no branches, and mark a cut reply by a note just before it."""
    first = next(events, None)
    if first is None:
        return
    if first.kind != "start" or "log_version" in first.data:
        yield first
        yield from events
        return
    yield _marked(first, "single_branch")
    is_noted = False
    for event in events:
        yield _marked(event, "truncated") if is_noted and event.kind == "turn" else event
        is_noted = event.data.get("topic") == "cut_off" or (is_noted and event.kind != "turn")


def _marked(event: Event, flag: str) -> Event:
    return attrs.evolve(event, data={**event.data, flag: True})
