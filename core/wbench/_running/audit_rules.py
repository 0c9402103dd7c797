"""What the audit asks of a run's puzzles and limits. Each rule yields a sentence for what it finds."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import Game, load_suite
from wbench._contract.records import Puzzle
from wbench._episode.events import Event
from wbench._episode.ledger import Ledger
from wbench._episode.spec import EpisodeSpec
from wbench._running.costs import spec_seconds
from wbench._store.manifest import Manifest, suite_digest
from wbench.kit import plural

# A call is stamped when it ends, so the last one may pass the limit by its own work on a busy machine.
_OVERRUN_SECONDS = 5.0
_OVERRUN_PER_SECOND_OF_WORK = 20.0
_USED_AT_TIME_LIMIT = 0.9


class Unchecked(str):
    """A sentence on what could not be checked, which is no difference."""


def puzzle_findings(game: Game, manifest: Manifest, puzzles: Sequence[Puzzle]) -> Iterator[str]:
    """Compare each puzzle with the built-in one of its id. A suite's file is never opened."""
    is_same_version = manifest.puzzles_version == game.version
    built_in = {puzzle.id: puzzle for puzzle in game.known_puzzles()}
    must_be_built_in = False
    if manifest.suite in game.suites and is_same_version and not manifest.is_search:
        try:
            suite = load_suite(game, manifest.suite)
        except UsageError as error:
            yield Unchecked(f"The suite {manifest.suite} could not be loaded. {error}")
        else:
            built_in |= {puzzle.id: puzzle for puzzle in suite}
            must_be_built_in = True
            if manifest.suite_size != len(suite) or manifest.suite_digest not in ("", suite_digest(suite)):
                yield f"run.json: its suite is not the installed suite {manifest.suite}."
    unknown = 0
    for puzzle in puzzles:
        if puzzle.digest() != manifest.puzzles[puzzle.id]:
            yield f"puzzles.jsonl: {puzzle.id} is not the puzzle that run.json lists."
        own = built_in.get(puzzle.id)
        if own is None and must_be_built_in:
            yield f"puzzles.jsonl: {puzzle.id} is no built-in puzzle."
        elif own and (parts := _changed_parts(puzzle, own, is_same_version)):
            yield f"puzzles.jsonl: {puzzle.id} differs from the built-in puzzle in its {' and '.join(parts)}."
        elif own is None or own.digest() != puzzle.digest():
            unknown += 1
    if unknown:
        count, version = plural(unknown, "puzzle"), f"version {game.version} of {game.name}"
        yield Unchecked(f"The run's copy of {count}, with any reference, since {version} has no such puzzle.")


def _changed_parts(puzzle: Puzzle, own: Puzzle, is_same_version: bool) -> list[str]:
    """Another version may have had other data and fewer labels, and other generated puzzles altogether."""
    has_same_data = puzzle.digest() == own.digest()
    if not (has_same_data or is_same_version) and own.reference:
        return []
    labels = own.groups if is_same_version else {key: own.groups.get(key) for key in puzzle.groups}
    is_changed = {
        "data": is_same_version and not has_same_data,
        "reference": puzzle.reference != own.reference,
        "minutes": puzzle.minutes != own.minutes,
        "groups": puzzle.groups != labels,
    }
    return [part for part, changed in is_changed.items() if changed]


def limit_findings(spec: EpisodeSpec, events: Sequence[Event], work_seconds: float) -> Iterator[str]:
    """Whether a log was played under the run's limits. Making its calls again took `work_seconds`."""
    limits, ledger, start = attrs.asdict(spec.limits), Ledger(events), events[0].data
    for name, logged in start.get("limits", {}).items():
        if limits.get(name) != logged:
            yield f"it was played with the limit {name} at {logged}, but run.json has {limits.get(name)}."
    allowed = spec_seconds(spec)
    if start["seconds_allowed"] != allowed:
        yield f"its log allows {_time(start['seconds_allowed'])}, but the run allows {_time(allowed)}."
    for event, following in itertools.pairwise(events):
        is_over = event.kind == "end" and event.data["ending"] != "fault"
        if is_over and following.kind in ("call", "resume"):
            yield "its log goes on after its end."
    yield from _count_findings(spec, events, ledger, allowed)
    yield from _clock_findings(spec, events)
    if allowed is not None:
        slack = spec.limits.turn_seconds or _OVERRUN_SECONDS + _OVERRUN_PER_SECOND_OF_WORK * work_seconds
        yield from itertools.islice(_late_calls(events, allowed, slack), 1)


def _count_findings(
    spec: EpisodeSpec, events: Sequence[Event], ledger: Ledger, allowed: float | None
) -> Iterator[str]:
    limits, bill = spec.limits, ledger.bill
    if limits.turns and ledger.turns > limits.turns:
        yield f"it has {ledger.turns} turns, and the limit is {limits.turns}."
    turns = [event for event in events if event.kind == "turn"]
    if not any("branch" in turn.data for turn in turns):  # Else several may have begun at once.
        before_last = Ledger(turns[:-1]).bill
        if before_last.reply_tokens >= (limits.tokens or math.inf):
            yield "a turn began after its limit on tokens was reached."
        if before_last.reply_usd >= (limits.cost_usd or math.inf):
            yield "a turn began after its limit on cost was reached."
    is_reached: Mapping[str, bool] = {
        "turn_limit": ledger.turns >= (limits.turns or math.inf),
        "token_limit": bill.reply_tokens >= (limits.tokens or math.inf),
        "cost_limit": bill.reply_usd >= (limits.cost_usd or math.inf),
        "time_limit": ledger.seconds >= _USED_AT_TIME_LIMIT * (allowed or math.inf),
    }
    if ledger.end and not is_reached.get(ending := ledger.end.data["ending"], True):
        yield f"it ended as {ending}, but reached no such limit of the run."


def _clock_findings(spec: EpisodeSpec, events: Sequence[Event]) -> Iterator[str]:
    """A virtual clock shows in the stamps: each is the number of turns before it, times one step."""
    ledger, stamps = Ledger(), []
    for event in events:
        stamps.append((ledger.turns, event.seconds))
        ledger.add(event)
    step = spec.limits.turn_seconds or ledger.seconds / max(stamps[-1][0], 1)
    is_virtual = all(math.isclose(seconds, turns * step) for turns, seconds in stamps)
    if spec.limits.turn_seconds and not is_virtual:
        yield "its times are not those of the run's virtual clock."
    elif not spec.limits.turn_seconds and is_virtual and ledger.turns > 1 and step >= 1 and step % 1 == 0:
        yield "it was played on a virtual clock, but run.json has none."


def _late_calls(events: Sequence[Event], allowed: float, slack: float) -> Iterator[str]:
    moves = [event for event in events if event.kind in ("start", "turn", "call")]
    for before, move in itertools.pairwise(moves):
        is_late = move.seconds > allowed and (before.seconds > allowed or move.seconds > allowed + slack)
        if move.kind == "call" and is_late:
            yield f"it has a call at {_time(move.seconds)}, after its clock had ended at {_time(allowed)}."


def _time(seconds: float | None) -> str:
    return "any time" if seconds is None else f"{seconds:,.6g} s"
