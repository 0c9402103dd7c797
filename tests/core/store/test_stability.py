"""A run that a release stored opens in every later one."""

import json
import shutil
from pathlib import Path

import pytest

import wbench

HERE = Path(__file__).parent
GAMES = ["reaction_lab", "spacechem", "sparc", "tis100"]
RUNS = [
    *(f"{release}/{game}" for release in ("runs-v1", "runs-0.2.0") for game in GAMES),
    "runs-0.2.0/search",
]


@pytest.mark.parametrize("name", RUNS)
def test_a_released_run_opens_whole(name):
    run = wbench.Run(HERE / name)
    stored = [json.loads(line) for line in (run.path / "results.jsonl").read_text().splitlines()]
    assert (run.unfinished, len(run.results)) == (0, len(stored))
    for result, row in zip(run.results, stored, strict=True):
        kinds = [event.kind for event in run.events(result.episode)]
        assert len(kinds) == len((run.path / "episodes" / f"{result.episode}.jsonl").read_text().splitlines())
        assert (kinds[0], kinds[-1]) == ("start", "end")
        assert [v.score for v in result.verdicts] == [s["verdict"]["score"] for s in row["submissions"]]
        assert result.submissions and all(map(run.solution_text, result.submissions))
        assert run.table.by_puzzle("solved")[result.puzzle] == row["metrics"]["solved"]


@pytest.mark.parametrize("name", RUNS)
def test_a_released_run_can_be_judged_again(name, tmp_path):
    [run] = wbench.rescore(shutil.copytree(HERE / name, tmp_path / "run"))
    scores = [
        [[v.score for v in r.verdicts] for r in each.results] for each in (run, wbench.Run(HERE / name))
    ]
    assert scores[0] == [[pytest.approx(score) for score in episode] for episode in scores[1]]


@pytest.mark.parametrize("game", ["spacechem", "tis100"])
def test_a_run_on_a_suite_that_was_since_replaced_resumes_on_its_own_puzzles(game, cli, tmp_path):
    stored = wbench.Run(HERE / f"runs-0.2.0/{game}-fresh")
    assert not {puzzle.id for puzzle in stored.puzzles} & {p.id for p in stored.game.puzzles("fresh")}
    path = shutil.copytree(stored.path, tmp_path / "run")
    assert cli("resume", path, "--repeats", 2).exit_code == 0
    assert sorted(r.puzzle for r in wbench.Run(path).results) == sorted(2 * [p.id for p in stored.puzzles])
    assert cli("rescore", path, "--check").exit_code == 0
