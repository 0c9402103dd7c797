"""What is left of an episode once its solutions have been verified afresh."""

from collections.abc import Mapping
from typing import Any

import attrs

from wbench._contract.records import Verdict


@attrs.frozen
class Usage:
    """Tokens and their cost. Input includes cached tokens and output includes reasoning tokens.

    Attributes:
        cost_usd: None when it is unknown, as it is for tokens without a price. So is any sum that holds it.
        cost_at_least_usd: The part of the cost that is known.
    """

    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cost_usd: float | None = attrs.Factory(lambda self: None if self.tokens else 0.0, takes_self=True)
    cost_at_least_usd: float = 0.0

    def __attrs_post_init__(self) -> None:
        if self.cost_usd is not None:
            object.__setattr__(self, "cost_at_least_usd", self.cost_usd)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
            self.cost_at_least_usd + other.cost_at_least_usd,
        )

    @property
    def tokens(self) -> int:
        """Input and output together."""
        return self.input_tokens + self.output_tokens


@attrs.frozen
class Submission:
    """A saved solution: its final verdict, its path in the run's `solutions/`, and when it was saved."""

    verdict: Verdict
    file: str = ""
    seconds: float = 0.0


@attrs.frozen(kw_only=True)
class Result:
    """One episode's outcome.

    Attributes:
        ending: The game's own word, or `stopped`, `idle`, `time_limit`, `turn_limit`, `token_limit`,
            `cost_limit`, `rejected` (the provider refuses to go on), `fault` (a provider's), `error` (a bug)
            or `unfinished`.
        error: The cause of a fault or a bug.
        truncated_replies: Replies that were cut at the limit on their length.
        answered_by: Replies by the model and host that the provider named, as `MODEL` or `MODEL at HOST`.
        usage: All that was billed, failed requests included.
        calls: Game calls by tool, refused ones included; `refused_calls` counts those alone.
        malformed_calls: Those that were refused for their form: an unknown tool, or unfit arguments.
        records: What the game recorded out of the agent's sight. `failure` holds each failed run's cause.
        metrics: The scorers' values when the episode was judged.
    """

    episode: str
    puzzle: str
    repeat: int = 0
    ending: str = "unfinished"
    error: str | None = None
    seconds: float = 0.0
    turns: int = 0
    truncated_replies: int = 0
    answered_by: Mapping[str, int] = attrs.field(factory=dict)
    resumes: int = 0
    usage: Usage = Usage()
    calls: Mapping[str, int] = attrs.field(factory=dict)
    refused_calls: Mapping[str, int] = attrs.field(factory=dict)
    malformed_calls: int = 0
    records: Mapping[str, list[Any]] = attrs.field(factory=dict)
    submissions: tuple[Submission, ...] = ()
    reward: float = 0.0
    metrics: Mapping[str, float] = attrs.field(factory=dict)

    @property
    def is_finished(self) -> bool:
        """Whether it has ended for good, so that resuming leaves it alone."""
        return self.ending not in ("fault", "unfinished")

    @property
    def has_begun(self) -> bool:
        """Whether it was played at all. A cost limit or an interrupt leaves episodes that were not."""
        return self.is_finished or self.turns > 0 or self.usage.cost_at_least_usd > 0

    @property
    def verdicts(self) -> list[Verdict]:
        """The final verdict of each submission."""
        return [submission.verdict for submission in self.submissions]
