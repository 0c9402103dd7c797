"""All that defines an episode."""

import hashlib
from pathlib import Path

import attrs

from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.text import safe_name


@attrs.frozen(kw_only=True)
class Limits:
    """Limits on each episode. A turn is a model's reply or, for an agent without a model, a tool call.

    Attributes:
        minutes: Replaces the puzzle's time limit.
        tokens: No turn begins once input and output tokens reach this. `cost_usd` works the same way.
        turn_seconds: A virtual clock, on which each turn takes this long and nothing else takes time.
    """

    minutes: float | None = None
    turns: int | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    turn_seconds: float | None = None


@attrs.frozen
class EpisodeSpec:
    """With its events, enough to rebuild an episode. It can be pickled.

    Attributes:
        seed: The run's.
        run_folder: Where the runner keeps the run, if there is one. Only the runner writes there.
        alias: The puzzle's name on disk, where its id would clash with another's.
    """

    game: Game
    puzzle: Puzzle
    repeat: int = 0
    seed: int = 0
    limits: Limits = Limits()
    run_folder: Path | None = attrs.field(default=None, eq=False)
    alias: str | None = attrs.field(default=None, kw_only=True)

    @property
    def stem(self) -> str:
        """The puzzle's name in a run's files."""
        return self.alias or safe_name(self.puzzle.id)

    @property
    def id(self) -> str:
        """Unique in a run, and the name of its log."""
        return f"{self.stem}.{self.repeat}"

    @property
    def game_seed(self) -> int:
        """What `Game.start` gets."""
        return self._derive("game")

    @property
    def agent_seed(self) -> int:
        """The agent's seed, which tells nothing of the game's."""
        return self._derive("agent")

    def _derive(self, purpose: str) -> int:
        key = ascii((purpose, self.seed, self.puzzle.id, self.repeat))
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]) >> 1
