"""The totals that follow from an episode's log alone."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from wbench._contract.results import Result, Usage
from wbench._episode.events import Event


class Bill:
    """What an episode's requests cost.

    Limits must hold when a provider leaves out its counts. So such a reply is charged its agent's estimate or
    the episode's largest reply, whichever is more.

    Attributes:
        usage: As the provider counted it, failed requests included.
        dearest_usd: The highest cost of one reply, or None while no reply has had a price.
    """

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.usage = Usage()
        self.dearest_usd: float | None = None
        self.most_tokens = 0
        self.reply_tokens = 0
        self._priced_usd = self._failed_usd = 0.0
        self._unpriced_replies = 0
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        if event.kind not in ("turn", "spend"):
            return
        usage = Usage(**event.data["usage"])
        charged = Usage(**event.data["estimate"]) if "estimate" in event.data else usage
        self.usage += usage
        if event.kind == "spend":
            self._failed_usd += charged.cost_at_least_usd
            return
        is_counted = usage.cost_usd is not None or usage.tokens > 0
        self.most_tokens = max(self.most_tokens, charged.tokens)
        self.reply_tokens += charged.tokens if is_counted else self.most_tokens
        if charged.cost_usd is None:
            self._unpriced_replies += 1
            return
        self.dearest_usd = max(self.dearest_usd or 0.0, charged.cost_usd)
        self._priced_usd += self.dearest_usd if usage.cost_usd is None else charged.cost_usd

    @property
    def has_no_price(self) -> bool:
        """Whether there are replies and nothing to tell their cost by."""
        return self._unpriced_replies > 0 and self.dearest_usd is None

    @property
    def reply_usd(self) -> float:
        """The charge on the episode's own limit. A provider's failures must not shorten an episode."""
        return self._priced_usd + self._unpriced_replies * (self.dearest_usd or 0.0)

    @property
    def total_usd(self) -> float:
        """The charge on the limits of the run and the sweep."""
        return self.reply_usd + self._failed_usd


class Ledger:
    """Running totals over events."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.seconds = 0.0
        self.model_turns = 0
        self.truncated_replies = 0
        self.answered_by: defaultdict[str, int] = defaultdict(int)
        self.resumes = 0
        self.bill = Bill()
        self.calls: defaultdict[str, int] = defaultdict(int)
        self.refused_calls: defaultdict[str, int] = defaultdict(int)
        self.malformed_calls = 0
        self.moves_with_effects: list[Event] = []
        self.end: Event | None = None
        for event in events:
            self.add(event)

    @property
    def turns(self) -> int:
        return self.model_turns or sum(self.calls.values())

    def add(self, event: Event) -> None:
        self.seconds = event.seconds
        data = event.data
        if event.kind == "call":
            self.calls[data["tool"]] += 1
            if "is_error" in data:
                self.refused_calls[data["tool"]] += 1
                self.malformed_calls += "malformed" in data
            if "saved" in data or "records" in data:
                self.moves_with_effects.append(event)
        elif event.kind == "turn":
            self.model_turns += 1
            self.truncated_replies += "truncated" in data
            if names := [data[key] for key in ("model", "host") if key in data]:
                self.answered_by[" at ".join(names)] += 1
            self.bill.add(event)
        elif event.kind == "spend":
            self.bill.add(event)
        elif event.kind == "resume":
            self.resumes += 1
            self.end = None  # Play goes on after a fault, so its final submission was not final.
        elif event.kind == "end":
            self.end = event

    def saved(self) -> dict[str, float]:
        """The text of each saved solution, with the time at which it was first saved."""
        times: dict[str, float] = {}
        for event in self._effects():
            for saved in event.data.get("saved", ()):
                times.setdefault(saved["text"], event.seconds)
        return times

    def result(self, episode: str, puzzle: str, repeat: int) -> Result:
        """The episode's totals, before it is judged."""
        return Result(
            episode=episode,
            puzzle=puzzle,
            repeat=repeat,
            seconds=self.seconds,
            turns=self.turns,
            truncated_replies=self.truncated_replies,
            answered_by=dict(self.answered_by),
            resumes=self.resumes,
            usage=self.bill.usage,
            calls=dict(self.calls),
            refused_calls=dict(self.refused_calls),
            malformed_calls=self.malformed_calls,
            records=self._records(),
        )

    def _records(self) -> dict[str, list[Any]]:
        records: dict[str, list[Any]] = {}
        for event in self._effects():
            for name, value in event.data.get("records", ()):
                records.setdefault(name, []).append(value)
        return records

    def _effects(self) -> list[Event]:
        return [*self.moves_with_effects, self.end] if self.end else self.moves_with_effects
