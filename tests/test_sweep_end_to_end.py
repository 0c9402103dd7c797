"""One whole job: two models on all four games, killed twice, resumed, ranked, compared and exported."""

import csv
import json
import re
import zipfile

import attrs

import wbench
from tests.adapters.mock_provider import MockProvider, Reply
from tests.processes import started, wait_until

KEY = "key-that-must-stay-out-of-files"
GAMES = ("tis100", "spacechem", "sparc", "reaction_lab")
MODELS = {"mock": "chat", "anthropic:claude-sonnet-4-6": "anthropic"}
WITH_EXAMPLES = {"tis100": ["10981"], "spacechem": ["sensing_1"]}
MARKUP = "\x1b[2J[bold]</script><script>alert(1)</script> ../../x"
SWEEP = """
turn_seconds = 10
max_turns = 13
limit = 1
jobs = 1
games = [
    {{ game = "tis100", puzzles = ["10981"] }},
    {{ game = "spacechem", puzzles = ["sensing_1"] }},
    {{ game = "sparc" }},
    {{ game = "reaction_lab" }},
]
agents = [{{ model = "mock", base_url = "{}" }}, {{ model = "anthropic:claude-sonnet-4-6", base_url = "{}" }}]
"""


def good_moves(folder):
    """The calls of each game's own agent, by the briefing of the puzzle that they solve."""
    moves = {}
    for game in GAMES:
        agent, puzzles = "solver" if game == "sparc" else None, WITH_EXAMPLES.get(game, [])
        run = wbench.evaluate(game, agent, puzzles=puzzles, limit=1, out=folder / game)
        start, *events = run.events(run.results[0].episode)
        moves[start.data["text"]] = [
            (e.data["tool"], e.data["arguments"]) for e in events if e.kind == "call"
        ]
    return moves


class Model:
    """Makes the first `skill` good moves. While `is_stalling`, it leaves requests from `stall_at` on open."""

    def __init__(self, moves, skill):
        self.moves, self.skill = moves, skill
        self.stall_at, self.answered, self.stalled = None, [], 0

    def __call__(self, request):
        if self.stall_at is not None and request.turn >= self.stall_at:
            self.stalled += 1
            return Reply(delay=300)
        self.answered.append(json.dumps(request.body, sort_keys=True))
        [moves] = [moves for briefing, moves in self.moves.items() if briefing in request.briefing]
        if request.turn >= min(len(moves), self.skill):
            return Reply(MARKUP)
        tool, arguments = moves[request.turn]
        return Reply(arguments["text"]) if tool == "reply" else Reply(MARKUP, ((tool, arguments),), "Hm.")


def kill_at_turn(turn, models, *arguments):
    """SPaRC is over after one turn, so three episodes of each model get this far."""
    for model in models:
        model.stall_at, model.stalled = turn, 0
    with started("wbench", *arguments) as process:
        wait_until(lambda: all(model.stalled == 3 for model in models), process)
    for model in models:
        model.stall_at = None


def outcomes(folder):
    return {
        run.path.name: [
            (attrs.evolve(result, resumes=0), [run.solution_text(each) for each in result.submissions])
            for result in run.results
        ]
        for run in wbench.load_runs(folder)
    }


def test_a_sweep_that_is_killed_twice_equals_an_undisturbed_one(cli, tmp_path, monkeypatch):
    for variable in ("WBENCH_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    moves = good_moves(tmp_path / "baselines")
    strong, weak = models = Model(moves, skill=99), Model(moves, skill=0)
    killed, file = tmp_path / "killed", tmp_path / "sweep.toml"
    with MockProvider(strong, "anthropic") as first, MockProvider(weak, "chat") as second:
        file.write_text(SWEEP.format(second.url, first.url))
        assert cli("sweep", file, "--out", "calm").exit_code == 0
        calm_requests = [sorted(model.answered) for model in models]
        for model in models:
            model.answered.clear()
        kill_at_turn(1, models, "sweep", file, "--out", killed)
        assert sum(run.unfinished for run in wbench.load_runs(killed)) >= 6
        kill_at_turn(4, models, "resume", killed)
        resumed = cli("resume", killed, "--json")

    assert resumed.exit_code == 0
    assert sorted(row["resumes"] for row in resumed.rows if row["game"] != "sparc") == [2] * 6
    assert [sorted(model.answered) for model in models] == calm_requests
    assert outcomes(killed) == outcomes(tmp_path / "calm")

    rows = [row for row in cli("leaderboard", killed, "--json").rows if row["run"]]
    order = [(row["game"], row["agent"]) for row in rows]
    assert order == [(game, model) for game in GAMES for model in reversed(MODELS)]

    best, worst = (row["run"] for row in rows if row["game"] == "tis100")
    gaps = {row["metric"]: row["difference"]["mean"] for row in cli("compare", best, worst, "--json").rows}
    assert gaps["solved"] == 100

    assert cli("report", killed, "--out", "report.html", "--traces", 0).exit_code == 0
    assert cli("export", killed, "--episodes", "episodes.csv", "--solutions", "all.zip").exit_code == 0
    with (tmp_path / "episodes.csv").open(encoding="utf-8-sig") as episodes:
        assert len(list(csv.DictReader(episodes))) == 8
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        archive.extractall(tmp_path / "unzipped")
    verdicts = cli("verify", "unzipped", "--quick", "--json").rows
    assert {row["game"] for row in verdicts if row["status"] == "passed"} == set(GAMES)

    assert all(KEY in str(provider.requests[0].headers) for provider in (first, second))
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in written if KEY.encode() in path.read_bytes()] == []
    assert not re.search(r"<script>alert|\x1b", (tmp_path / "report.html").read_text("utf-8"))
