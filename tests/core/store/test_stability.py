"""A run that a release stored opens in every later one."""

import json
import shutil
from pathlib import Path

import pytest

import wbench

RUNS = Path(__file__).with_name("runs-v1")
GAMES = ["reaction_lab", "spacechem", "sparc", "tis100"]


@pytest.mark.parametrize("game", GAMES)
def test_a_run_of_format_1_opens_whole(game):
    run = wbench.Run(RUNS / game)
    stored = [json.loads(line) for line in (run.path / "results.jsonl").read_text().splitlines()]
    assert (run.manifest.game, run.unfinished, len(run.results)) == (game, 0, len(stored))
    for result, row in zip(run.results, stored, strict=True):
        kinds = [event.kind for event in run.events(result.episode)]
        assert len(kinds) == len((run.path / "episodes" / f"{result.episode}.jsonl").read_text().splitlines())
        assert (kinds[0], kinds[-1]) == ("start", "end")
        assert [v.score for v in result.verdicts] == [s["verdict"]["score"] for s in row["submissions"]]
        assert result.submissions and all(map(run.solution_text, result.submissions))
        assert run.table.by_puzzle("solved")[result.puzzle] == row["metrics"]["solved"]


@pytest.mark.parametrize("game", GAMES)
def test_a_run_of_format_1_can_be_judged_again(game, tmp_path):
    [run] = wbench.rescore(shutil.copytree(RUNS / game, tmp_path / game))
    scores = [
        [[v.score for v in r.verdicts] for r in each.results] for each in (run, wbench.Run(RUNS / game))
    ]
    assert scores[0] == [[pytest.approx(score) for score in episode] for episode in scores[1]]
