"""What an episode is likely to cost, learnt from the logs of others.

Each request carries the conversation so far, so a reply's cost rises along an episode. A line is fitted to
that rise, and summed over the replies that an episode's limits leave room for. So short episodes tell what
long ones cost, and those in play tell it before any has finished.
"""

import math
from collections import defaultdict
from collections.abc import Iterable

import attrs

from wbench._episode.events import Event
from wbench._episode.ledger import Bill
from wbench._episode.spec import EpisodeSpec, Limits
from wbench._store.folder import RunFolder

_LOGS_SAMPLED = 200


@attrs.define
class Spending:
    """One episode so far. `seconds` is its clock at the last reply."""

    seconds_allowed: float | None = None
    seconds: float = 0.0
    replies: int = 0
    bill: Bill = attrs.Factory(Bill)


@attrs.define
class _Mean:
    count: int = 0
    total: float = 0.0

    def add(self, value: float) -> None:
        self.count, self.total = self.count + 1, self.total + value

    @property
    def value(self) -> float:
        return self.total / self.count if self.count else 0.0


@attrs.define
class _RisingLine:
    """The least-squares line through points, or their mean if that line would fall."""

    x: _Mean = attrs.Factory(_Mean)
    y: _Mean = attrs.Factory(_Mean)
    xx: _Mean = attrs.Factory(_Mean)
    xy: _Mean = attrs.Factory(_Mean)

    def add(self, x: float, y: float) -> None:
        for mean, value in ((self.x, x), (self.y, y), (self.xx, x * x), (self.xy, x * y)):
            mean.add(value)

    def sum_below(self, end: float) -> float:
        """The sum of its values at 0, 1, 2 and so on, below `end`."""
        spread = self.xx.value - self.x.value**2
        slope = max(self.xy.value - self.x.value * self.y.value, 0) / spread if spread > 0 else 0.0
        first = max(self.y.value - slope * self.x.value, 0)
        return end * (first + slope * max(end - 1, 0) / 2)


class CostModel:
    """Follows episodes that are played under `limits`.

    Args:
        ends_by_clock: Whether an episode is taken to use all its time, until some have finished.

    Attributes:
        open: Those that have begun and not ended, by id.
        longest_seconds: The furthest that any has come on its clock.
        has_prices: False if replies came with nothing to tell their cost by.
    """

    def __init__(self, limits: Limits, ends_by_clock: bool) -> None:
        self._limits, self._ends_by_clock = limits, ends_by_clock
        self.open: defaultdict[str, Spending] = defaultdict(Spending)
        self.longest_seconds = 0.0
        self.has_prices = True
        self._reply_usd = _RisingLine()  # By the reply's position in its episode.
        self._reply_seconds, self._reply_tokens = _Mean(), _Mean()
        self._cut_short, self._ended_freely = _Mean(), _Mean()
        self._by_seconds_allowed: defaultdict[float | None, _Mean] = defaultdict(_Mean)

    @property
    def reply_usd(self) -> float | None:
        """The mean cost of a reply, or None before the first."""
        return self._reply_usd.y.value if self._reply_usd.y.count else None

    @property
    def has_finished(self) -> bool:
        return bool(self._cut_short.count or self._ended_freely.count)

    def read_logs(self, folder: RunFolder, open_episodes: Iterable[str] = ()) -> None:
        """Learn from a sample of a stored run's logs, and from all of these."""
        logged = sorted(folder.logged_episodes())
        for episode in sorted({*logged[:: len(logged) // _LOGS_SAMPLED + 1], *open_episodes}):
            for event in folder.events(episode):
                self.observe(episode, event)

    def observe(self, episode: str, event: Event) -> None:
        if event.kind == "start":
            self.open[episode] = Spending(event.data["seconds_allowed"])
        elif event.kind in ("turn", "spend") and episode in self.open:
            self._add_reply(self.open[episode], event)
        elif event.kind == "end" and event.data["ending"] != "fault" and episode in self.open:
            spending, ending = self.open.pop(episode), event.data["ending"]
            if ending not in ("error", "rejected"):
                alike = self._cut_short if ending.endswith("_limit") else self._ended_freely
                alike.add(spending.bill.total_usd)
                self._by_seconds_allowed[spending.seconds_allowed].add(spending.bill.total_usd)

    def expected_usd(self, spec: EpisodeSpec) -> float | None:
        """The cost of a whole episode, or None while nothing tells it."""
        cut, free = self._cut_short, self._ended_freely
        finished = cut.count + free.count
        until_limit = self._until_limit_usd(spec)
        if not finished:
            return until_limit if self._ends_by_clock and until_limit < math.inf else None
        if until_limit == math.inf:
            return (cut.total + free.total) / finished
        expected = (cut.count * until_limit + free.count * min(free.value, until_limit)) / finished
        alike = self._by_seconds_allowed[spec_seconds(spec)] if spec.limits == self._limits else _Mean()
        return (alike.total + expected) / (alike.count + 1)  # The line weighs as much as one episode.

    def remaining_usd(self, spec: EpisodeSpec, whole_usd: float) -> float:
        """What an episode has yet to cost. One that has already passed `whole_usd` takes another reply."""
        spending = self.open.get(spec.id)
        if spending is None or not spending.replies:
            return whole_usd
        spent = spending.bill.total_usd
        return max(whole_usd - spent, spent / spending.replies)

    def rest_usd(self, specs: Iterable[EpisodeSpec]) -> float | None:
        """What these episodes have yet to cost, if that is known."""
        total = 0.0
        for spec in specs:
            if (whole := self.expected_usd(spec)) is None:
                return None
            total += self.remaining_usd(spec, whole)
        return total

    def _add_reply(self, spending: Spending, event: Event) -> None:
        bill = spending.bill
        usd, tokens = bill.total_usd, bill.reply_tokens
        bill.add(event)
        self.has_prices &= not bill.has_no_price
        seconds = event.seconds + (self._limits.turn_seconds or 0)  # A virtual clock moves after the stamp.
        self._reply_usd.add(spending.replies, bill.total_usd - usd)
        self._reply_tokens.add(bill.reply_tokens - tokens)
        self._reply_seconds.add(seconds - spending.seconds)
        spending.replies, spending.seconds = spending.replies + 1, seconds
        self.longest_seconds = max(self.longest_seconds, seconds)

    def _until_limit_usd(self, spec: EpisodeSpec) -> float:
        """The cost of an episode that plays until the first of its limits. It is infinite if not known."""
        limits, allowed, reply_usd = spec.limits, spec_seconds(spec), self.reply_usd
        if reply_usd is None:
            return math.inf
        replies = [limits.turns or math.inf]
        if allowed and (pace := limits.turn_seconds or self._reply_seconds.value) > 0:
            replies.append(math.ceil(allowed / pace))
        costs = [self._reply_usd.sum_below(min(replies)) if min(replies) < math.inf else math.inf]
        if limits.cost_usd:
            costs.append(limits.cost_usd + reply_usd)
        if limits.tokens and self._reply_tokens.value:
            costs.append(reply_usd * (limits.tokens / self._reply_tokens.value + 1))
        return min(costs)


def spec_seconds(spec: EpisodeSpec) -> float | None:
    """The time on an episode's clock, real or virtual."""
    minutes = spec.limits.minutes or spec.game.minutes(spec.puzzle)
    return None if minutes is None else minutes * 60
