"""Cost limits on runs and sweeps, and which episode the money goes to next.

Money in an unfinished episode buys no score. So an episode begins only if what is left is likely to finish
it and those in play, and the runs under one limit get equal shares of it.
"""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Iterable
from pathlib import Path

import attrs

from wbench._episode.events import Event
from wbench._episode.spec import EpisodeSpec
from wbench._running.costs import CostModel, spec_seconds
from wbench._running.plan import Plan
from wbench._store.folder import resume_command

_MARGIN = 1.5  # On what episodes in play will cost, since a limit that comes early stops them all.
_MOST_DOUBT = 4.0  # On top of that, while no episode has come far on its clock.
_GUESSED_TOKENS = (1_000_000, 100_000)  # In and out of one episode, before any reply has come.
_GUESSED_REPLIES = 10  # Of an episode without a clock, before any has finished.
_ROUNDING_USD = 1e-9


@attrs.frozen
class _Outlook:
    """How a budget stands.

    Attributes:
        reserved: What the episodes in play may yet cost, with their margins.
        next_usd: The cost of the next episode, for each run that can still afford it.
        share: What each of those runs may spend in all.
    """

    is_in_play: bool
    reserved: float
    next_usd: dict["Account", float]
    committed: dict["Account", float]
    share: float


@attrs.define(eq=False)
class Budget:
    """A cost limit on a run or a sweep, whose folder is `path`."""

    scope: str
    path: Path
    limit: float | None
    spent: float = 0.0
    accounts: list["Account"] = attrs.field(factory=list, init=False)
    _outlook: _Outlook | None = attrs.field(default=None, init=False)

    @property
    def is_spent(self) -> bool:
        return self.limit is not None and self.spent >= self.limit

    @property
    def description(self) -> str:
        return f"the {self.scope}'s cost limit of ${self.limit:g}"

    def admits(self, account: "Account") -> bool:
        """Whether a run's next episode may begin now."""
        if self.limit is None:
            return True
        outlook = self._look_ahead(self.limit)
        if account not in outlook.next_usd or outlook.committed[account] > outlook.share + _ROUNDING_USD:
            return False
        needed = outlook.reserved + outlook.next_usd[account] * account.margin(account.queue[0])
        return not outlook.is_in_play or needed <= self.limit - self.spent

    def is_out_for(self, account: "Account") -> bool:
        """Whether it will never admit a run's next episode."""
        if self.limit is None:
            return False
        outlook = self._look_ahead(self.limit)
        return not outlook.is_in_play and account not in outlook.next_usd

    def note_change(self) -> None:
        if self.limit is not None:
            self._outlook = None
            for account in self.accounts:
                account.change.set()

    def announce_stop(self) -> None:
        rest = [account.rest_usd() for account in self.accounts]
        forecast = "" if None in rest else f" The rest would cost about ${sum(filter(None, rest)):,.2f}."
        message = "Stopped at %s.%s To go on, raise it: %s --max-cost USD"
        logging.getLogger("wbench").warning(message, self.description, forecast, resume_command(self.path))

    def _look_ahead(self, limit: float) -> _Outlook:
        if self._outlook:
            return self._outlook
        waiting = [account for account in self.accounts if account.queue and account.is_open]
        # A run that has had no reply yet is taken to be as dear as the dearest that has.
        guesses = (account.guess_usd(spec) for account in self.accounts for spec in account.in_view)
        dearest = max((guess for guess in guesses if guess is not None), default=None)
        committed, owed, reserved = {}, 0.0, 0.0
        for account in self.accounts:
            remaining = [(spec, account.remaining_usd(spec, dearest)) for spec in account.playing.values()]
            own = sum(usd for _, usd in remaining)
            committed[account], owed = account.spent + own, owed + own
            reserved += sum(usd * account.margin(spec) for spec, usd in remaining)
        free, next_usd = limit - self.spent - owed, {}
        for account in waiting:
            usd = account.remaining_usd(account.queue[0], dearest)
            if usd <= free + _ROUNDING_USD or not account.costs.has_finished:  # Else it is a guess.
                next_usd[account] = usd
        share = (max(free, 0) + sum(committed[account] for account in next_usd)) / max(len(next_usd), 1)
        is_in_play = any(account.playing for account in self.accounts)
        self._outlook = _Outlook(is_in_play, reserved, next_usd, committed, share)
        return self._outlook


class Account:
    """One run's open episodes under its budgets.

    Attributes:
        queue: Those that are yet to be played, in order.
        is_open: Whether it may still begin any.
        change: Set whenever one of its budgets may have another answer.
    """

    def __init__(self, plan: Plan, queue: Iterable[EpisodeSpec], budgets: Iterable[Budget]) -> None:
        self.queue, self.budgets = deque(queue), tuple(budgets)
        self.costs = CostModel(plan.limits, plan.game.style.ended_by == "clock")
        self.playing: dict[str, EpisodeSpec] = {}
        self.spent = 0.0
        self.is_open = True
        self.change = asyncio.Event()
        self.has_limit = any(budget.limit is not None for budget in self.budgets)
        self._stopped: list[EpisodeSpec] = []
        self._first_guess_usd = plan.agent.price_tokens(*_GUESSED_TOKENS) if self.has_limit else None
        for budget in self.budgets:
            budget.accounts.append(self)

    @property
    def in_view(self) -> list[EpisodeSpec]:
        """Its next episode, or else one that is in play."""
        return [self.queue[0]] if self.queue else list(self.playing.values())[:1]

    def begin(self) -> EpisodeSpec:
        spec = self.queue.popleft()
        self.playing[spec.id] = spec
        self._note_change()
        return spec

    def observe(self, episode: str, event: Event) -> None:
        if self.has_limit and event.kind in ("start", "turn", "spend", "end"):
            self.costs.observe(episode, event)
            self._note_change()

    def charge(self, usd: float) -> None:
        self.spent += usd
        for budget in self.budgets:
            budget.spent += usd

    def leave(self, spec: EpisodeSpec) -> None:
        """An episode is no longer in play, whether or not it has finished."""
        del self.playing[spec.id]
        if spec.id in self.costs.open:
            self._stopped.append(spec)
        self._note_change()

    def close(self) -> None:
        self.is_open = False
        self._note_change()

    def guess_usd(self, spec: EpisodeSpec) -> float | None:
        """The cost of a whole episode, or None before the run's first reply."""
        expected, reply_usd = self.costs.expected_usd(spec), self.costs.reply_usd
        if expected is not None or reply_usd is None:
            return expected
        return reply_usd * _GUESSED_REPLIES

    def remaining_usd(self, spec: EpisodeSpec, dearest_elsewhere: float | None) -> float:
        guesses = (self.guess_usd(spec), dearest_elsewhere, self._first_guess_usd, 0.0)
        whole = next(guess for guess in guesses if guess is not None)
        if self.costs.reply_usd is None and spec.limits.cost_usd:
            whole = min(whole, spec.limits.cost_usd)
        return self.costs.remaining_usd(spec, whole)

    def margin(self, spec: EpisodeSpec) -> float:
        allowed, seen = spec_seconds(spec), self.costs.longest_seconds
        if not allowed or not seen or self.costs.has_finished:
            return _MARGIN
        return _MARGIN * min(math.sqrt(max(allowed / seen, 1)), _MOST_DOUBT)

    def rest_usd(self) -> float | None:
        """What its open episodes would cost, if finished ones tell that."""
        return self.costs.rest_usd([*self._stopped, *self.queue]) if self.costs.has_finished else None

    def _note_change(self) -> None:
        for budget in self.budgets:
            budget.note_change()
