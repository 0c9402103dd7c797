import json
import runpy
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wbench
from tests.adapters.mock_provider import MockProvider, call
from tests.reaction_lab.labs import TABLE_FLAGS, save, start, table_game, table_rows, wells
from wbench_reaction_lab import ReactionLab
from wbench_reaction_lab.baselines.beliefs import Beliefs, Menu, plain_prior
from wbench_reaction_lab.model.sheet import Cell

EVAL = ("eval", "--game", "reaction_lab")


def mean_score(folder, agent, game, **settings):
    run = wbench.evaluate(game, agent, out=folder, **settings)
    assert run.errors == 0
    assert all(result.ending == "nominated" and not result.refused_calls for result in run.results)
    return run.table.estimates()["expected_score"].mean


@pytest.mark.parametrize("suite", ReactionLab.suites)
def test_bayes_averages_36_over_120_seeds(tmp_path, suite):
    assert 36 <= mean_score(tmp_path, "bayes", ReactionLab(instances=120), suite=suite) <= 60


@pytest.mark.parametrize(
    ("agent", "options", "low", "high"),
    [
        ("random", {}, -12, 12),
        ("greedy", {}, 20, 55),
        ("bayes", {"prior": "history"}, 35, 70),
        ("bayes", {"prior": "informed"}, 50, 80),
    ],
)
def test_other_baselines(tmp_path, agent, options, low, high):
    assert low < mean_score(tmp_path, agent, ReactionLab(), agent_options=options) < high


@pytest.mark.parametrize(
    ("agent", "options"), [("random", {}), ("greedy", {}), ("bayes", {}), ("bayes", {"prior": "history"})]
)
@pytest.mark.parametrize(
    "table_options", [{"noise": True}, {"plates": 1, "wells": 1}, {"plates": 30, "baseline_wells": 2}]
)
def test_baselines_play_a_table_with_holes(tmp_path, agent, options, table_options):
    suite = save(tmp_path, [row for index, row in enumerate(table_rows(6)) if index % 7 != 3])
    game = table_game(**table_options)
    assert mean_score(tmp_path / "run", agent, game, suite=suite, agent_options=options) <= 100


def test_beliefs_are_the_textbook_posterior():
    sheet = start().briefing.data["sheet"]
    menu = Menu.of(sheet)
    same = [
        np.equal.outer(levels, levels) * weight for levels, weight in zip(menu.levels, (7, 3, 2), strict=True)
    ]
    pairs = same[0] * same[1] + same[0] * same[2] + same[1] * same[2]
    conditions = 0.24**2 * (0.6 * sum(same) / 12 + 0.25 * pairs / 41 + 0.15 * np.eye(96))
    covariance = np.kron(1 + np.eye(12), 0.15**2 + 0.5 * conditions)
    cells, values = [Cell(0, 3), Cell(5, 40), Cell(0, 3), Cell(11, 95)], np.array([0.9, 0.1, 0.8, 0.5])
    beliefs = Beliefs(menu, plain_prior(menu), noise=0.06, max_wells=5)
    for cell, value in zip(cells, values, strict=True):
        beliefs.suppose(Cell(2, 2))
        beliefs.forget_supposed()
        beliefs.learn(cell, value)
    seen = [96 * reaction + condition for reaction, condition in cells]
    gains = covariance[:, seen] @ np.linalg.inv(covariance[np.ix_(seen, seen)] + 0.06**2 * np.eye(4))
    assert np.allclose(beliefs.mean.ravel(), 0.45 + gains @ (values - 0.45))
    assert np.allclose(beliefs.variance.ravel(), np.diag(covariance - gains @ covariance[seen]))


def test_the_informed_prior_is_marked_and_needs_the_simulator(cli, tmp_path):
    [row] = cli(*EVAL, "--limit", 1, "-a", "prior=informed", "--json").rows
    assert "privileged" in row["marks"]
    refusal = cli(*EVAL, "--suite", save(tmp_path, table_rows()), *TABLE_FLAGS, "-a", "prior=informed")
    assert refusal.exit_code == 2 and "only the simulator" in refusal.stderr


def test_secret_seeds_are_fresh_recorded_and_reusable(cli):
    flags = (*EVAL, "--agent", "random", "-o", "instances=2", "--json")
    [first], [second] = (cli(*flags, "-o", "secret=true", "--out", name).rows for name in "ab")
    seed = json.loads(Path("a", "run.json").read_text())["game_options"]["secret_seed"]
    [again] = cli(*flags, "-o", f"secret_seed={seed}").rows
    assert first["metrics"] == again["metrics"] != second["metrics"]
    assert cli("resume", "a", "--json").rows[0]["metrics"] == first["metrics"]
    assert [row["status"] for row in cli("verify", "a", "--json").rows] == ["passed"] * 2


def test_runs_on_one_secret_seed_rank_together(cli):
    flags = (*EVAL, "--agent", "random", "-o", "instances=2")
    cli(*flags, "-o", "secret=true", "--out", "drawn")
    seed = json.loads(Path("drawn", "run.json").read_text())["game_options"]["secret_seed"]
    cli(*flags, "-o", f"secret_seed={seed}", "-o", "plates=12", "-o", "baseline_wells=8", "--out", "given")
    cli(*flags, "-o", f"secret_seed={seed + 1}", "--out", "other")
    board = wbench.leaderboard("reaction_lab", wbench.load_runs("drawn", "given", "other"))
    tables = [sorted(entry.run.path.name for entry in table.entries) for table in board.tables]
    assert sorted(tables) == [["drawn", "given"], ["other"]]


def test_no_command_prints_a_secret_seed(cli):
    game = ReactionLab(secret_seed=8_675_309_123, instances=2)
    seeds = [str(game.secret_seed), *(str(puzzle.data["seed"]) for puzzle in game.puzzles("broad"))]
    options = ("-o", f"secret_seed={game.secret_seed}", "-o", "instances=2")
    results = [cli(*EVAL, "--agent", "random", *options, "--out", "a")]
    file = next(Path("a", "solutions", "broad-secret-01").iterdir())
    for command in [
        ("resume", "a"),
        ("rescore", "a"),
        ("leaderboard", "a"),
        ("compare", "a", "a"),
        ("verify", "a"),
        ("verify", file, "--game", "reaction_lab", "--puzzle", "broad-secret-02", *options),
        ("puzzles", "--game", "reaction_lab", *options),
    ]:
        results += [cli(*command), cli(*command, "--json")]
    results += [cli("show", file), cli("show", "broad-secret-01", "--game", "reaction_lab", *options)]
    assert [result.stderr for result in results if result.exit_code == 2] == []
    assert not any(seed in result.stdout + result.stderr for seed in seeds for result in results)


def test_the_interval_of_scores_far_below_random_search_is_students():
    game = ReactionLab()
    puzzles = game.puzzles("broad")[:5]
    results = [wbench.Result(episode=puzzle.id, puzzle=puzzle.id) for puzzle in puzzles]
    table = wbench.score_table(game, puzzles, results)
    scores, estimate = list(table.by_puzzle("score").values()), table.estimates()["score"]
    margin = 2.776 * statistics.stdev(scores) / 5**0.5
    assert estimate.mean < -100
    assert (estimate.low, estimate.high) == pytest.approx((estimate.mean - margin, estimate.mean + margin))


def test_leaderboard_and_compare_keep_other_tasks_apart(cli, tmp_path):
    few = ("-o", "instances=4")
    runs = {
        "random": ("--agent", "random", *few),
        "bayes": few,
        "short": ("-o", "plates=6", *few),
        "table": ("--suite", save(tmp_path, table_rows()), *TABLE_FLAGS, "--repeats", 2),
    }
    for name, flags in runs.items():
        assert cli(*EVAL, *flags, "--out", name).exit_code == 0
    board = wbench.leaderboard("reaction_lab", wbench.load_runs(*runs))
    ranks = {entry.run.path.name: entry.rank for entry in board.entries if entry.run}
    assert (ranks, len(board.tables)) == ({"bayes": 1, "random": 2, "short": 1, "table": 1}, 3)
    assert [e.estimates["menu_size"].mean for e in board.entries if e.run.path.name == "table"] == [20]
    assert wbench.compare(*wbench.load_runs("bayes", "random"))["score"].difference.mean > 0


def test_replay_gives_the_same_scores(cli):
    [first] = cli(*EVAL, "--limit", 2, "--out", "a", "--json").rows
    [again] = cli(*EVAL, "--limit", 2, "--agent", "replay", "-a", "from=a/solutions", "--json").rows
    assert again["metrics"] == first["metrics"]


def test_a_scripted_model_plays_a_whole_campaign(tmp_path):
    pytest.importorskip("pydantic_ai")
    episode = start()
    plates = [call("run_plate", wells=wells(episode, [(r, c) for c in range(0, 96, 12)])) for r in range(12)]
    last = call("nominate", nominations=wells(episode, [(reaction, 0) for reaction in range(12)]))
    with MockProvider([call("run_plate", wells=[]), *plates, call("show_lab"), last]) as provider:
        run = wbench.evaluate("reaction_lab", limit=1, out=tmp_path, **provider.settings())
    [result] = run.results
    assert (result.ending, result.turns, result.verdicts[0].score["wells"]) == ("nominated", 15, 96)
    assert result.verdicts[0].details["unassigned"] == 0
    assert "cost nothing" in provider.requests[1].last and "No plates are left" in provider.requests[-1].last


def test_the_example_optimiser_beats_random_search(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "lab_optimiser.py"))
    assert mean_score(tmp_path, example["AskTell"](), ReactionLab()) > 10


def test_loading_the_plugin_imports_nothing_heavy():
    code = "import sys, wbench_reaction_lab; print(sorted({'numba', 'numpy', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
