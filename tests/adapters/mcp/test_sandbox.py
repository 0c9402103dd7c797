"""What the program of the agent `command` can read, and whether its run is ranked."""

import importlib
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import attrs
import pytest

import wbench
from tests import toy
from tests.processes import ROOT
from wbench_adapters.mcp.sandbox import why_unavailable

pytest.importorskip("mcp", reason="needs the extra mcp")

needs_sandbox = pytest.mark.skipif(bool(why_unavailable()), reason="needs a working bubblewrap")
PRINT_READABLE = 'for path; do if [ -n "$(head -c 1 "$path" 2>/dev/null)" ]; then echo "$path"; fi; done'


@pytest.fixture(autouse=True)
def own_folder(sums, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_shell(script, *arguments, game="sums", options=None, **settings):
    line = shlex.join(["sh", "-c", script, "sh", *map(str, arguments)])
    return wbench.evaluate(
        game, "command", agent_options={"run": line, **(options or {})}, limit=1, **settings
    )


def printed(run):
    [result] = run.results
    assert "ended without one call" in result.error
    notes = [event.data["text"] for event in run.events(result.episode) if event.kind == "note"]
    return "".join(notes).splitlines()


def readable(paths, **settings):
    return printed(run_shell(PRINT_READABLE, *paths, **settings))


def write(path, text="x"):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@needs_sandbox
@pytest.mark.parametrize("sandbox", [True, False])
def test_runs_and_the_games_data_are_covered_and_the_rest_is_not(sandbox, tmp_path):
    wbench.evaluate("sums", limit=1, out="study/earlier")
    by_default = wbench.evaluate("sums", limit=1).path
    (tmp_path / "link").symlink_to(tmp_path / "study" / "earlier")
    data = [next(p for p in folder.rglob("*") if p.is_file()) for folder in ROOT.glob("plugins/*/*/data")]
    answers = [
        "study/own/puzzles.jsonl",
        "study/earlier/results.jsonl",
        "link/results.jsonl",
        by_default / "results.jsonl",
        write("report.html"),
        f"/proc/{os.getpid()}/cwd/study/own/run.json",
        f"/proc/self/root{tmp_path}/study/own/run.json",
        *data,
    ]
    others = [write("study/notes.txt"), ROOT / "README.md", wbench.__file__]
    seen = readable([*answers, *others], out="study/own", options={"sandbox": sandbox})
    assert seen == list(map(str, others if sandbox else [*answers, *others]))
    manifest = wbench.Run("study/own").manifest
    assert bool(manifest.why_unranked) == ("unsandboxed" in manifest.marks) == (not sandbox)


@needs_sandbox
def test_the_program_keeps_its_environment_and_can_write(monkeypatch):
    monkeypatch.setenv("TOY_GREETING", "hello")
    assert printed(run_shell('echo "$TOY_GREETING $(id -u)" | tee kept.txt')) == [f"hello {os.getuid()}"]
    assert Path("kept.txt").read_text().startswith("hello")


@needs_sandbox
def test_a_sweep_covers_all_of_its_runs_and_those_beside_it():
    wbench.evaluate("sums", limit=1, out="study/earlier")
    line = shlex.join(["sh", "-c", "find study -type f; echo done"])
    agent = f'[[agents]]\nagent = "command"\nagent_options = {{run = {json.dumps(line)}}}'
    [run] = wbench.sweep(write("s.toml", f'limit = 1\n[[games]]\ngame = "sums"\n{agent}'), out="study/sweep")
    assert printed(run) == ["done"]


@attrs.frozen
class WithFiles(toy.Sums):
    archive: Path | None = wbench.option(None, "Newer records.")

    def read_suite(self, path):
        return self.puzzles("default")


@needs_sandbox
def test_a_suites_file_and_the_paths_in_options_are_covered():
    suite, record, other = write("suite.txt"), write("archive/record.txt"), write("other.txt")
    game = WithFiles(archive=record.parent)
    assert readable([suite, record, other], game=game, suite=suite) == [str(other)]


@needs_sandbox
def test_witnesses_here_and_beside_the_suite_are_covered():
    answers = [write(f"{folder}/{name}") for folder in ("mine", "sets/theirs") for name in (".seed", "a.txt")]
    suite, other = write("sets/suite.txt"), write("sets/notes/a.txt")
    assert readable([*answers, other], game=WithFiles(), suite=suite) == [str(other)]


@needs_sandbox
def test_an_outside_games_files_and_downloaded_suites_are_covered(tmp_path, monkeypatch):
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    code = write("lib/outside/__init__.py", "from tests import toy\nclass Outside(toy.Sums): pass")
    monkeypatch.syspath_prepend(tmp_path / "lib")
    answers = [write("lib/outside/records.csv"), write("hub/datasets--a--b/blobs/1")]
    weights = write("hub/models--a--b/blobs/1")
    game = importlib.import_module("outside").Outside()
    assert readable([*answers, code, weights], game=game) == [str(code), str(weights)]


@needs_sandbox
@pytest.mark.parametrize("copy", ["clone", "clone --shared", "worktree"])
def test_a_clones_data_and_its_git_objects_are_covered(copy, tmp_path, monkeypatch):
    def git(*words):
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *author, *words], cwd=tmp_path / "first", text=True).strip()

    reference = "plugins/game/wbench_game/data/reference.toml"
    write(f"first/{reference}")
    write("first/pyproject.toml", '[project]\nname = "wbench"')
    write("first/docs/page.md")
    git("init"), git("add", "."), git("commit", "-m", "All")
    git(*(["worktree", "add"] if copy == "worktree" else [*copy.split(), "."]), "../second")
    blob = git("rev-parse", f"HEAD:{reference}")
    store = tmp_path / ("second" if copy == "clone" else "first") / ".git" / "objects" / blob[:2] / blob[2:]
    assert store.exists()
    monkeypatch.chdir(tmp_path / "second" / "docs")
    assert readable([f"../{reference}", store, "page.md"]) == ["page.md"]


@needs_sandbox
def test_a_program_that_cannot_start_is_the_users_mistake(monkeypatch):
    write("broken", "#!/no/such/interpreter").chmod(0o755)
    with pytest.raises(wbench.UsageError, match=r"Cannot start .*broken"):
        wbench.evaluate("sums", "command", agent_options={"run": "./broken"}, limit=1)
    with pytest.raises(wbench.UsageError, match="scratch=true"):
        run_shell("true", game=WithFiles(archive=Path.cwd()))


def break_bubblewrap(monkeypatch):
    stand_in = write("bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create a namespace' >&2; exit 1")
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", f"{stand_in.parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("cause", ["is not installed", "does not work here"])
def test_without_bubblewrap_the_program_plays_and_is_not_ranked(cause, tmp_path, monkeypatch):
    if cause == "is not installed":
        monkeypatch.setenv("PATH", str(tmp_path))
    else:
        break_bubblewrap(monkeypatch)
    line = shlex.join([sys.executable, "-c", "print('played')"])
    run = wbench.evaluate("sums", "command", agent_options={"run": line}, limit=1)
    assert printed(run) == ["played"]
    assert run.manifest.why_unranked == (f"not sandboxed: bubblewrap {cause}",)


@needs_sandbox
def test_a_run_that_is_resumed_without_the_sandbox_is_no_longer_ranked(monkeypatch):
    run = run_shell("test -e ready")
    assert (run.results[0].ending, run.manifest.why_unranked) == ("fault", ())
    write("ready")
    break_bubblewrap(monkeypatch)
    [run] = wbench.resume(run.path)
    assert run.results[0].resumes == 1 and "not sandboxed" in run.manifest.why_unranked[0]
