"""The functions behind `wbench_sparc.yaml`, a task for lm-evaluation-harness."""

import itertools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from wbench import Episode, EpisodeSpec, Puzzle, load_suite
from wbench.kit import split_reasoning
from wbench_sparc.game import Sparc
from wbench_sparc.model.board import LEVELS
from wbench_sparc.scoring import PathScorer


def dataset(suite: str | None = None, prompt: str = "wbench", **_: object) -> dict[str, Any]:
    """`suite` and `prompt` come from `--metadata`. Levels take turns, so that `--limit` spreads over them."""
    import datasets

    game = Sparc.configure({"prompt": prompt})
    puzzles = load_suite(game, suite)
    by_level = ([puzzle for puzzle in puzzles if puzzle.groups["level"] == str(level)] for level in LEVELS)
    in_turn = filter(None, itertools.chain(*itertools.zip_longest(*by_level)))
    return {"test": datasets.Dataset.from_list([_document(game, puzzle) for puzzle in in_turn])}


def score(document: Mapping[str, str], replies: Sequence[str]) -> dict[str, float]:
    game, puzzle = Sparc(), Puzzle(**json.loads(document["puzzle"]))
    episode = Episode(EpisodeSpec(game, puzzle))
    _, answer = split_reasoning(replies[0] or "")
    episode.reply(answer)
    result, level = episode.judge().result, puzzle.groups["level"]
    invalid = PathScorer().score_episode(game, puzzle, result)["invalid_path"]
    return {"acc": result.reward, f"acc_level_{level}": result.reward, "invalid_path": invalid / 100}


def _document(game: Sparc, puzzle: Puzzle) -> dict[str, str]:
    episode = Episode(EpisodeSpec(game, puzzle))
    return {
        "id": puzzle.id,
        "prompt": game.prompt,
        "instructions": episode.instructions,
        "question": episode.briefing.text,
        "puzzle": json.dumps(attrs.asdict(puzzle)),
    }
