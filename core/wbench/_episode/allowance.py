"""What an episode has used of its limits. Only this decides that one is reached."""

from wbench._episode.clock import EpisodeClock
from wbench._episode.ledger import Ledger
from wbench._episode.spec import EpisodeSpec, Limits


class Allowance:
    def __init__(self, spec: EpisodeSpec, ledger: Ledger, clock: EpisodeClock) -> None:
        self._limits, self._ledger, self._clock = spec.limits, ledger, clock
        minutes = spec.limits.minutes or spec.game.minutes(spec.puzzle)
        self.seconds = None if minutes is None else minutes * 60
        self.has_limits = minutes is not None or spec.limits != Limits()
        # Only then can the time run out between two moves.
        self.has_deadline = minutes is not None and not spec.limits.turn_seconds

    @property
    def seconds_used(self) -> float:
        if turn_seconds := self._limits.turn_seconds:
            return self._ledger.turns * turn_seconds
        return self._clock.read()

    def is_out_of_time(self, is_new_turn: bool = True) -> bool:
        """The calls of a reply that used the last second are still made."""
        if self.seconds is None:
            return False
        return self.seconds_used >= self.seconds if is_new_turn else self.seconds_used > self.seconds

    def limit_reached(self, is_new_turn: bool) -> str | None:
        """The calls of a reply that was allowed are made too, unless the time is up."""
        if self.is_out_of_time(is_new_turn):
            return "time_limit"
        if not is_new_turn:
            return None
        limits, ledger = self._limits, self._ledger
        if limits.turns and ledger.turns >= limits.turns:
            return "turn_limit"
        if limits.tokens and ledger.bill.reply_tokens >= limits.tokens:
            return "token_limit"
        if limits.cost_usd and ledger.bill.reply_usd >= limits.cost_usd:
            return "cost_limit"
        return None

    def has_room_beside(self, open_turns: int) -> bool:
        """Whether the limits would allow a turn even after those that are being asked for now."""
        limits, bill = self._limits, self._ledger.bill
        turns = self._ledger.model_turns + open_turns
        if (limits.tokens or limits.cost_usd) and not self._ledger.model_turns:
            return False  # Nothing tells yet how large a reply is.
        expected = [
            (turns, limits.turns),
            (turns * (limits.turn_seconds or 0), self.seconds),
            (bill.reply_tokens + open_turns * bill.most_tokens, limits.tokens),
            (bill.reply_usd + open_turns * (bill.dearest_usd or 0), limits.cost_usd),
        ]
        return all(limit is None or used < limit for used, limit in expected)
