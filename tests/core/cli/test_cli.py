import pytest
import typer

import wbench
from wbench.cli import build_app, print_runs

SWEEP = """
turn_seconds = 1
max_cost = 0.35
jobs = 1
game_options = {count = 2}

[[agents]]
agent = "thinker"

[[agents]]
agent = "halves"
agent_options = {parts = 3}

[[games]]
game = "sums"

[[games]]
game = "sums"
suite = "suite.txt"
game_options = {assisted = true}
"""


def test_eval_prints_one_json_line_and_says_that_a_baseline_played(sums, cli):
    done = cli("eval", "--game", "sums", "--json")
    [row] = done.rows
    assert (done.exit_code, row["agent"], row["episodes"], row["errors"]) == (0, "halves", 4, 0)
    assert row["metrics"]["solved"] == {"mean": 100, "low": pytest.approx(51.01, abs=0.01), "high": 100}
    assert "keyless baseline" in done.stderr
    assert cli("resume", row["run"], "--json").rows == [row]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval --game smus", "Did you mean 'sums'"),
        ("eval --game sums --agent halfs", "Did you mean 'halves'"),
        ("eval --game sums --suite defualt", "Did you mean 'default'"),
        ("eval --game sums --suite absent.jsonl", "does not exist"),
        ("eval --game sums --puzzle p1", "Did you mean 'p.1'"),
        ("eval --game sums -o cuont=1", "Did you mean 'count'"),
        ("eval --game sums -o count=many", "Bad value 'many' for count"),
        ("eval --game sums -o count=0", "'count' must be > 0"),
        ("eval --game sums -o count", "KEY=VALUE"),
        ("eval --game sums --minutes nan", "finite"),
        ("eval --game sums --repeats 999999", "limit of 1,000,000"),
        ("eval --game sums --base-url http://127.0.0.1:1", "needs --model"),
        ("eval --game sums --agent replay", "-a from=DIR"),
        ("resume .", "no run.json"),
        ("leaderboard --game sums --rank-by solve", "Did you mean 'solved'"),
        ("new game ../up", "no usable name"),
        ("new game sparc", "is taken"),
    ],
)
def test_misuse_is_one_line_and_writes_nothing(sums, cli, tmp_path, arguments, cause):
    done = cli(*arguments.split())
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr and not list(tmp_path.iterdir())


def test_a_missing_extra_gets_its_install_command():
    with pytest.raises(wbench.UsageError, match=r"pip install 'wbench\[fancy\]'"):
        wbench.require_extra("fancy", "no_such_module")


def test_errors_give_status_1(thinker, cli, tmp_path):
    done = cli("eval", "--game", "sums", "--agent", "thinker", "-a", f"outage={tmp_path}", "--out", "run")
    assert done.exit_code == 1
    assert "4 errors" in done.stdout and "$0.8000" in done.stdout and "wbench resume run" in done.stderr


def test_verify_gives_status_1_unless_all_pass(sums, cli, tmp_path):
    (tmp_path / "good.txt").write_text("SUM 12 = 12")
    (tmp_path / "bad.txt").write_text("SUM 12 = 11")
    assert cli("verify", "good.txt").exit_code == 0
    done = cli("verify", "good.txt", "bad.txt", "--json")
    assert done.exit_code == 1
    assert [(row["game"], row["score"], row["reason"]) for row in done.rows] == [
        ("sums", {"terms": 1, "largest": 12}, None),
        ("sums", None, "wrong_sum"),
    ]


def test_listings(sums, cli):
    assert cli("games", "--game", "sums", "--json").rows[0]["options"]["count"]["default"] == 4
    assert "parts=2" in cli("agents", "--game", "sums").stdout
    assert [row["id"] for row in cli("puzzles", "--game", "sums", "-o", "count=2", "--json").rows] == [
        "p.1",
        "p.2",
    ]
    assert "The target is 24." in cli("show", "--game", "sums", "p.2").stdout
    assert cli("--version").stdout.startswith("wbench 0.")


def test_terminal_escapes_and_markup_stay_text(sums, cli, tmp_path):
    (tmp_path / "suite.txt").write_text("\x1b[2J[bold]x 2\n")
    assert r"\x1b[2J[bold]x" in cli("puzzles", "--game", "sums", "--suite", "suite.txt").stdout


def test_show_draws_a_solution_and_overwrites_nothing(cli, tmp_path):
    run = wbench.evaluate("sparc", limit=1, out=tmp_path / "run")
    solution = run.path / "solutions" / run.results[0].submissions[0].file
    assert cli("show", solution, "--out", "board.svg").exit_code == 0
    assert b"<svg" in (tmp_path / "board.svg").read_bytes()
    assert "File exists" in cli("show", solution, "--out", "board.svg").stderr


def test_a_dry_run_spends_and_writes_nothing(thinker, cli, tmp_path):
    done = cli("eval", "--game", "sums", "--agent", "thinker", "-a", "bill=bill", "--dry-run")
    assert "4 episodes" in done.stdout and "The target is 12." in done.stdout
    assert not list(tmp_path.iterdir())


def test_a_terminal_gets_a_dry_runs_summary_again_after_the_prompts(thinker, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    build_app()(["eval", "--game", "sums", "--agent", "thinker", "--dry-run"], standalone_mode=False)
    _, before, after = capsys.readouterr().out.split("1 run, 4 episodes to play")
    assert before.startswith(after) and "First prompt" in before and "First prompt" not in after


def test_a_long_error_keeps_its_end(sums, capsys, tmp_path):
    class Wordy(wbench.Agent):
        name = "wordy"

        async def play(self, seat):
            raise wbench.ProviderFault("It began. " + "More output. " * 60 + "The cause.")

    with pytest.raises(typer.Exit):
        print_runs([wbench.evaluate("sums", Wordy(), limit=1, out=tmp_path / "run")])
    [line] = (line for line in capsys.readouterr().err.splitlines() if "It began." in line)
    assert line.endswith("The cause.") and len(line) < 500


def test_a_sweep_stops_at_its_joint_limit_resumes_and_ranks(thinker, cli, tmp_path):
    (tmp_path / "plans").mkdir()
    (tmp_path / "plans/sweep.toml").write_text(SWEEP)
    (tmp_path / "plans/suite.txt").write_text("own 24\n")
    assert cli("sweep", "plans/sweep.toml", "--out", "all").exit_code == 1
    alone = cli("resume", "all/sums-thinker")
    assert alone.exit_code == 1 and wbench.Run("all/sums-thinker").unfinished
    done = cli("resume", "all", "--max-cost", 10, "--json")
    assert done.exit_code == 0
    assert [(row["run"], row["episodes"], row["variant"]) for row in done.rows] == [
        ("all/sums-thinker", 2, ""),
        ("all/sums-halves", 2, ""),
        ("all/sums-thinker-2", 1, "assisted"),
        ("all/sums-halves-2", 1, "assisted"),
    ]
    board = cli("leaderboard", "all", "-o", "count=2", "--json").rows
    assert [row["rank"] for row in board] == [1, 1, 3, None, None]
    assert "assisted" in cli("leaderboard", "all").stdout
    assert "A - B" in cli("compare", "all/sums-thinker", "all/sums-halves").stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("jobs = ", "line 1"),
        ("[[games]]\ngame = 'sums'", "[[agents]]"),
        ("[[agents]]\nrepeat = 2\n[[games]]\ngame = 'sums'", "Did you mean 'repeats'"),
    ],
)
def test_a_bad_sweep_file_is_refused(sums, cli, tmp_path, text, cause):
    (tmp_path / "sweep.toml").write_text(text + "\n")
    done = cli("sweep", "sweep.toml")
    assert done.exit_code == 2 and cause in done.stderr


def test_rescoring_a_sweep_gives_an_option_to_the_games_that_have_it(sums, cli, tmp_path):
    (tmp_path / "sweep.toml").write_text(
        "limit = 1\nagents = [{}]\ngames = [{game = 'sums'}, {game = 'sparc'}]"
    )
    wbench.sweep("sweep.toml", out="all")
    runs = wbench.rescore("all", {"record_terms": 2})
    assert [run.manifest.reference for run in runs] == ["toy records 2", None]
    with pytest.raises(wbench.UsageError, match="record_terms"):
        wbench.rescore("all", {"record_term": 2})
    assert "sweep" in cli("compare", "all", "all").stderr


def test_an_empty_value_leaves_an_option_unset():
    assert wbench.registry().game("tis100").configure({"archive": ""}).options()["archive"] is None


def test_every_agent_of_a_sweep_meets_the_same_secret_seeds(cli, tmp_path):
    agents = "[[agents]]\nagent = 'random'\n[[agents]]\nagent = 'greedy'\n"
    games = "[[games]]\ngame = 'reaction_lab'\nlimit = 1\ngame_options = {secret = true}\n"
    (tmp_path / "sweep.toml").write_text(agents + games)
    digests = [
        {run.manifest.suite_digest for run in wbench.sweep("sweep.toml", out=out)} for out in ("one", "two")
    ]
    assert len(digests[0]) == 1 and digests[0] != digests[1]


def test_a_puzzle_that_is_left_out_says_why(cli):
    assert "defense level" in cli("show", "--game", "spacechem", "bonding_boss").stderr
