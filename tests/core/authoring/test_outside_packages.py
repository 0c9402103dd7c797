"""The scaffolds and the examples, really installed. The last release's examples must still work."""

import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.processes import ROOT
from wbench import Call
from wbench_adapters.testing import ScriptedModel


@pytest.fixture(scope="module", params=["present", pytest.param("last_release", marks=pytest.mark.full)])
def home(request, tmp_path_factory):
    """A folder with every package installed into `site`, beside this environment's wbench."""
    source = ROOT if request.param == "present" else request.getfixturevalue(request.param)
    home = tmp_path_factory.mktemp("home")
    python(home, "wbench", "new", "game", "pegs")
    python(home, "wbench", "new", "agent", "my-bot")
    for example in (source / "examples").glob("wbench-*"):
        if shutil.which("cc") or not list(example.glob("*.c")):
            shutil.copytree(example, home / example.name)
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    python(home, "pip", "install", *offline, "--target", "site", *home.glob("wbench-*"))
    return home


def python(home, module, *arguments, status=0):
    environment = os.environ | {"PYTHONPATH": str(home / "site")}
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def wbench(home, *arguments):
    return [json.loads(line) for line in python(home, "wbench", *arguments, "--json").stdout.splitlines()]


def test_the_scaffolds_pass_their_own_tests(home):
    assert "4 passed" in python(home, "pytest", "-q", "wbench-pegs", "wbench-my-bot").stdout


def test_a_simple_game_takes_under_100_lines(home):
    assert len((home / "wbench-pegs/wbench_pegs/__init__.py").read_text().splitlines()) < 100


@pytest.mark.full
def test_the_scaffolds_are_typed(home):
    python(home, "mypy", "--strict", "wbench-pegs/wbench_pegs", "wbench-my-bot/wbench_my_bot")


def test_a_scaffold_overwrites_nothing(cli, tmp_path):
    (tmp_path / "wbench-pegs").mkdir()
    assert "File exists" in cli("new", "game", "pegs").stderr
    assert not list((tmp_path / "wbench-pegs").iterdir())


def test_a_scaffolded_game_is_scored_replayed_and_reported(home):
    [run] = wbench(home, "eval", "--game", "pegs", "--out", "pegs")
    [again] = wbench(home, "eval", "--game", "pegs", "--agent", "replay", "-a", "from=pegs/solutions")
    assert run["metrics"]["solved"]["mean"] == again["metrics"]["solved"]["mean"] == 100
    python(home, "wbench", "report", "pegs", "--out", "pegs.html")
    assert "pegs-9" in (home / "pegs.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_game_in_c(home):
    assert {row["problem"] for row in wbench(home, "check", "sortnet")} == {None}
    (home / "wires-4.best.txt").write_text("0:1\n2:3\n0:2\n1:3\n1:2\n")
    assert wbench(home, "verify", "wires-4.best.txt")[0]["score"] == {"comparators": 5, "depth": 3}
    (home / "wires-4.short.txt").write_text("0:1\n2:3\n0:2\n1:3\n")
    assert "does not sort" in python(home, "wbench", "verify", "wires-4.short.txt", status=1).stdout


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_search_of_the_game_in_c(home):
    if not (home / "wbench-sortnet/wbench_sortnet/search.py").exists():
        pytest.skip("this release's example has no search")
    wbench(home, "eval", "--game", "sortnet", "--puzzle", "wires-4", "--out", "bubble")
    [row] = wbench(home, "improve", "bubble", "--steps", 5000, "--out", "improved")
    assert (row["before"], row["after"]) == (
        [{"comparators": 6, "depth": 5}],
        [{"comparators": 5, "depth": 3}],
    )


FAULTY = """
#include <stdlib.h>
#define sortnet_counterexample sound_counterexample
#include "wbench-sortnet/sortnet.c"
#undef sortnet_counterexample
int sortnet_counterexample(int wires, const int *pairs, int count) {
    if (wires == 4 && count == 1) abort();
    for (volatile int hangs = wires == 4 && count == 2; hangs;) {}
    return sound_counterexample(wires, pairs, count);
}
"""
BEST = [[0, 1], [2, 3], [0, 2], [1, 3], [1, 2]]
BEST_FILE = b"SNET\0\1\2\3\0\2\1\3\1\2"


@pytest.fixture(scope="module")
def library(home):
    """The flags for a user's build of the simulator that aborts on one comparator and hangs on two."""
    pytest.importorskip("pydantic_ai", reason="needs the extra llm")
    if not (home / "wbench-sortnet/wbench_sortnet/library.py").exists():
        pytest.skip("needs a C compiler, and an example that takes a library")
    (home / "faulty.c").write_text(FAULTY)
    subprocess.run(["cc", "-shared", "-fPIC", "faulty.c", "-o", "faulty.so"], cwd=home, check=True)
    return ["-o", "library=faulty.so"]


def submit(network):
    return Call("submit", {"network": network})


def test_a_bad_library_is_refused_before_the_model_is_asked(home, library):
    with ScriptedModel([]) as model:
        for flags in (["--dry-run"], ["--out", "refused"]):
            command = ["eval", "--game", "sortnet", "-o", "library=faulty.c", *model.flags, *flags]
            assert "a working build of sortnet.c" in python(home, "wbench", *command, status=2).stderr
    assert not model.prompts and not (home / "refused").exists()


def test_a_library_that_aborts_or_hangs_fails_only_that_solution(home, library):
    (home / "own").mkdir()
    (home / "own/mine.wires").write_text("4\n")
    game = ["--game", "sortnet", "--suite", "own", *library, "-o", "seconds=0.2"]
    with ScriptedModel([[submit(BEST[:1]), submit(BEST[:2]), submit(BEST)]]) as model:
        [run] = wbench(home, "eval", *game, *model.flags, "--max-turns", 2, "--out", "faults")
    assert (run["errors"], run["metrics"]["solved"]["mean"]) == (0, 100)
    assert "SIGABRT" in model.prompts[1].news and "limit of 0.2 seconds" in model.prompts[1].news
    saved = home / "faults/solutions/mine/mine.5-3.net"
    assert saved.read_bytes() == BEST_FILE
    python(home, "wbench", "export", "faults", "--solutions", "faults.zip")
    with zipfile.ZipFile(home / "faults.zip") as archive:
        assert [archive.read(name) for name in archive.namelist() if name.endswith(".net")] == [BEST_FILE]
    (home / "mine.1.net").write_bytes(BEST_FILE[:6])
    (home / "mine.2.net").write_bytes(BEST_FILE[:8])
    done = python(home, "wbench", "verify", "mine.1.net", "mine.2.net", saved, *game, "--json", status=1)
    assert [json.loads(line)["reason"] for line in done.stdout.splitlines()] == ["crash", "timeout", None]


def test_a_run_on_a_library_resumes_only_when_it_is_named_again(home, library):
    wbench(home, "eval", "--game", "sortnet", "--puzzle", "wires-4", *library, "--out", "named")
    before = (home / "named/results.jsonl").read_bytes()
    assert "-o library=" in python(home, "wbench", "resume", "named", "--repeats", 2, status=2).stderr
    assert (home / "named/results.jsonl").read_bytes() == before
    [run] = wbench(home, "resume", "named", "--repeats", 2, *library)
    assert (run["episodes"], run["errors"]) == (2, 0)
    assert run["metrics"]["record_proximity"]["mean"] == pytest.approx(100 * (5 / 6 + 3 / 5) / 2)


def test_the_http_agent(home):
    class Policy(BaseHTTPRequestHandler):
        def do_POST(self):
            puzzle = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["data"]
            ways = {0: []}
            for paid in range(puzzle["amount"]):
                ways |= {paid + coin: [*ways[paid], coin] for coin in puzzle["coins"] if paid in ways}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"tool": "pay", "arguments": {"coins": ways[puzzle["amount"]]}}).encode()
            )

    with HTTPServer(("127.0.0.1", 0), Policy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"url=http://127.0.0.1:{server.server_port}/"
        [run] = wbench(home, "eval", "--game", "pegs", "--agent", "http", "-a", url, "--jobs", 2)
        server.shutdown()
    assert (run["metrics"]["solved"]["mean"], run["errors"]) == (100, 0)


def test_a_format_and_a_scorer_added_to_sparc(home):
    [run] = wbench(home, "eval", "--game", "sparc", "--limit", 20, "--out", "sparc")
    solved = run["metrics"]["solved"]["mean"]
    assert 0 < solved < 100 and run["metrics"]["near_miss"]["mean"] == pytest.approx(100 - solved)
    (home / "convert.py").write_text(CONVERT)
    python(home, "convert")
    verdicts = python(home, "wbench", "verify", "moves", "--json", status=1).stdout
    assert (verdicts.count("\n"), verdicts.count('"passed"')) == (20, round(solved / 5))


CONVERT = """
import pathlib, wbench
run = wbench.Run("sparc")
native, moves = wbench.registry().formats(run.game)
pathlib.Path("moves").mkdir()
for puzzle, result in zip(run.puzzles, run.results):
    solution = native.read(run.solution_text(result.submissions[0]), puzzle)
    pathlib.Path("moves", puzzle.id + ".moves").write_text(moves.write(solution, puzzle))
"""
