"""The episode: a synchronous state machine that every agent and bridge drives."""

import contextlib
import time
import traceback
from collections.abc import Sequence
from typing import Any

from wbench._contract.codec import as_logged, to_json
from wbench._contract.errors import BadMove, EpisodeOver, RequestRejected, unknown
from wbench._contract.records import Observation
from wbench._contract.results import Usage
from wbench._contract.tools import Tool, tools_of
from wbench._episode.allowance import Allowance
from wbench._episode.clock import Clock, EpisodeClock
from wbench._episode.contexts import ContextLog
from wbench._episode.events import (
    LOG_VERSION,
    Event,
    Sink,
    Turn,
    observation_to_json,
    turn_to_json,
    usage_to_json,
)
from wbench._episode.judge import Outcome, judge
from wbench._episode.ledger import Ledger
from wbench._episode.spec import EpisodeSpec

MAX_TOOL_NAME_LENGTH = 80
_NOT_JSON = (TypeError, ValueError, RecursionError)
_SCALARS = frozenset({str, bool, float, type(None)})


class Episode:
    """`wbench.Episode` without the scorers. Its `clock` and `allowance` are for its supervisor."""

    def __init__(
        self,
        spec: EpisodeSpec,
        sink: Sink | None = None,
        clock: Clock = time.monotonic,
        events: Sequence[Event] = (),
    ) -> None:
        self.spec = spec
        self._sink = sink
        self._ledger = Ledger(events)
        self._contexts = ContextLog(events)
        self._session = session = spec.game.start(spec.puzzle, spec.game_seed)
        self._tools = {name: tool for name, tool in tools_of(type(session)).items() if session.offers(name)}
        self._saved_logged = self._records_logged = 0
        self.instructions = session.instructions()
        briefing = session.briefing()
        self.briefing = self.observation = Observation(briefing) if isinstance(briefing, str) else briefing
        self.ending: str | None = None
        for event in events:
            if event.kind == "call":
                self._apply(event.data["tool"], event.data["arguments"])
                self._take_effects({})
        self.clock = EpisodeClock(clock, self._ledger.seconds, has_heard=self._ledger.model_turns > 0)
        self.allowance = Allowance(spec, self._ledger, self.clock)
        self.seconds_allowed = self.allowance.seconds
        self._open_log(is_resumed=bool(events))

    @property
    def tools(self) -> list[Tool]:
        """The tools on offer."""
        return list(self._tools.values())

    @property
    def over(self) -> bool:
        """Whether the episode has ended."""
        return self.ending is not None

    @property
    def truncated(self) -> bool:
        """Whether a limit ended the episode, and not the rules or the agent."""
        return self.ending is not None and self.ending.endswith("_limit")

    @property
    def allows_turn(self) -> bool:
        """Whether the limits allow another request to a model."""
        return not (self.over or self.allowance.limit_reached(is_new_turn=True))

    @property
    def usage(self) -> Usage:
        """All that was billed so far."""
        return self._ledger.bill.usage

    @property
    def seconds_used(self) -> float:
        """The time on the episode's clock."""
        return self.allowance.seconds_used

    @property
    def seconds_left(self) -> float | None:
        """None without a time limit."""
        return None if self.seconds_allowed is None else max(0.0, self.seconds_allowed - self.seconds_used)

    def call(self, tool: str, arguments: object = None, *, branch: str = "") -> Observation:
        """Make a move. A bad one comes back as an error observation; one too late raises `EpisodeOver`.

        A `Seat` gives the `branch`, which tells apart the parts of an agent that run at once.
        """
        if self.allowance.has_limits or self.ending:
            self._require_open(is_new_turn=not self._ledger.model_turns)
        arguments = logged_arguments(arguments)
        try:
            is_well_formed = self._apply(tool, arguments)
            observation = self.observation
            data = observation_to_json(observation)
            if not is_well_formed:
                data["malformed"] = True
            if self._session.saved or self._session.records:
                self._take_effects(data)
        except Exception as error:
            self.end("error", error)
            raise
        data["tool"] = tool[:MAX_TOOL_NAME_LENGTH]
        data["arguments"] = arguments
        self._emit("call", data, branch)
        if self._session.ending:
            self.end(self._session.ending)
        return observation

    def reply(self, text: str) -> Observation:
        """Make a move in a game that is played by text."""
        return self.call("reply", {"text": text})

    def recap(self) -> str:
        """The current draft and frontier in words."""
        return self._session.recap()

    def begin_turn(self) -> None:
        """Raise `EpisodeOver` unless the limits allow another request to a model."""
        self._require_open(is_new_turn=True)

    def log_turn(self, turn: Turn, *, branch: str = "") -> None:
        """Log a model's reply, and count it against the limits."""
        try:
            data = as_logged(turn_to_json(turn) | self._contexts.entry(turn))
        except _NOT_JSON:
            self.log_spend(turn.usage, turn.estimate)
            raise
        self._contexts.add(data)
        self._emit("turn", data, branch)

    def log_spend(self, usage: Usage, estimate: Usage | None = None) -> None:
        """Log a request that was billed and gave no turn. The episode's own limits do not count it."""
        self._emit("spend", as_logged(usage_to_json(usage, estimate)))

    def log_checkpoint(self, state: Any, *, branch: str = "") -> None:
        """Log JSON that only the agent reads."""
        self._emit("checkpoint", {"state": as_logged(state)}, branch)

    def log_note(self, topic: str, text: str) -> None:
        """Log something for the transcript's reader, such as a reminder or a retry."""
        self._emit("note", {"topic": topic, "text": text})

    def paused(self) -> contextlib.AbstractContextManager[None]:
        """Stop the clock for a wait that is not the agent's fault."""
        return self.clock.paused()

    def end(self, ending: str = "stopped", error: BaseException | None = None) -> None:
        """End the episode unless it is over, and hand in the last draft."""
        if self.over:
            return
        self.ending = ending
        self.clock.stop()
        data: dict[str, Any] = {}
        try:
            self._session.finish()
            self._take_effects(data)
        except Exception as bug:
            self.ending, error = "error", error or bug
        self._emit("end", data | end_data(self.ending, error))

    def judge(self) -> Outcome:
        """End the episode, and verify afresh what it saved."""
        self.end()
        return judge(self.spec, self._ledger)

    def _open_log(self, is_resumed: bool) -> None:
        end = self._ledger.end
        if not is_resumed:
            about = {"puzzle": self.spec.puzzle.id, "repeat": self.spec.repeat, "log_version": LOG_VERSION}
            limits = {"seconds_allowed": self.seconds_allowed, "limits": to_json(self.spec.limits)}
            opening = {"instructions": self.instructions} | observation_to_json(self.briefing)
            self._emit("start", about | limits | opening)
        elif end and end.data["ending"] != "fault":
            self.ending = end.data["ending"]
            self.clock.stop()
        else:
            self._emit("resume", {})
        if self._session.ending:
            self.end(self._session.ending)

    def _apply(self, name: str, arguments: object) -> bool:
        """Make a call, and say whether it named a tool and had arguments of that tool's types."""
        parsed = None
        try:
            tool = self._tools.get(name)
            if tool is None:
                raise BadMove(unknown("tool", name, self._tools))
            parsed = tool.parse(arguments)
            answer = getattr(self._session, name)(**parsed)
            self.observation = Observation(answer) if isinstance(answer, str) else answer
        except BadMove as refusal:
            self.observation = Observation(str(refusal), is_error=True)
        return parsed is not None

    def _take_effects(self, data: dict[str, Any]) -> None:
        """Add what the session saved and recorded to the event, so a move is logged whole or not at all."""
        saved, records = self._session.saved, self._session.records
        if len(saved) > self._saved_logged:
            write, puzzle = self.spec.game.format.write, self.spec.puzzle
            data["saved"] = [
                {"text": write(new.solution, puzzle), "verdict": to_json(new.verdict)}
                for new in saved[self._saved_logged :]
            ]
            self._saved_logged = len(saved)
        if len(records) > self._records_logged:
            data["records"] = [list(record) for record in records[self._records_logged :]]
            self._records_logged = len(records)

    def _require_open(self, is_new_turn: bool) -> None:
        if self.ending is None and (limit := self.allowance.limit_reached(is_new_turn)):
            self.end(limit)
        if self.ending is not None:
            raise EpisodeOver(f"The episode is over: {self.ending}.")

    def _emit(self, kind: str, data: dict[str, Any], branch: str = "") -> None:
        if branch:
            data["branch"] = branch
        seconds = self.allowance.seconds_used if self.allowance.has_limits else self.clock.read()
        event = Event(kind, seconds, data)
        self._ledger.add(event)
        if self._sink:
            self._sink(event)


def logged_arguments(arguments: object) -> object:
    """Arguments as plain JSON values. Others become a sentence, which every tool refuses."""
    if arguments is None:
        return {}
    if type(arguments) is dict:  # Most calls, and too many to send each through JSON.
        for key, value in arguments.items():
            kind = type(value)
            if type(key) is not str or not (kind in _SCALARS or (kind is int and value.bit_length() < 64)):
                break
        else:
            return arguments
    try:
        return as_logged(arguments)
    except _NOT_JSON as error:
        return f"Not JSON: {error}"


def end_data(ending: str, error: BaseException | None) -> dict[str, Any]:
    if error is None:
        return {"ending": ending}
    if ending == "fault" and isinstance(error, RequestRejected):
        return {"ending": ending, "error": str(error), "rejected": True}
    if ending == "fault":
        return {"ending": ending, "error": str(error)}
    trace = "".join(traceback.format_exception(error))
    return {"ending": ending, "error": f"{type(error).__name__}: {error}", "traceback": trace}
