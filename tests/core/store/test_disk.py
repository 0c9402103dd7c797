"""What a run's files withstand: power cuts, kills, readers, and the file systems of Windows and macOS."""

import errno
import gc
import json
import os
import sys
import threading
from pathlib import Path

import pytest

import wbench
from tests.core import searchable
from wbench._store import files
from wbench._store.folder import RunFolder, resume_command


class Killed(BaseException):
    pass


def kill_in(monkeypatch, method, call=1):
    """Stop at that call of a folder's method. Like a killed process, the folder then writes no more."""
    calls, real = [], getattr(RunFolder, method)

    def die(*_):
        raise Killed

    def count(*arguments):
        calls.append(method)
        if len(calls) < call:
            return real(*arguments)
        monkeypatch.setattr(RunFolder, "write_results", die)
        return die()

    monkeypatch.setattr(RunFolder, method, count)


def test_each_paid_reply_is_synced_and_play_does_not_wait_for_it(thinker, tmp_path, monkeypatch):
    synced, all_played = {}, threading.Event()

    def sync(path):
        assert all_played.wait(60)
        synced[path] = path.read_bytes()

    def watch(progress):
        if progress.done == progress.total:
            all_played.set()

    monkeypatch.setattr(files, "_sync_file", sync)
    run = wbench.evaluate("sums", "thinker", watcher=watch, out=tmp_path / "run")
    written = list(run.path.glob("episodes/*"))
    assert len(written) == 4 and all(synced[path] == path.read_bytes() for path in written)


def test_a_reply_is_synced_before_its_episode_ends(play_with, monkeypatch):
    is_synced = threading.Event()
    monkeypatch.setattr(files, "_sync_file", lambda _: is_synced.set())

    async def ask():
        return wbench.Turn(text="Paid for.")

    async def play(seat):
        await seat.turn(ask)
        assert await seat.compute(lambda: is_synced.wait(60))

    assert play_with(play, limit=1).errors == 0


def test_a_failed_sync_stops_the_run_with_its_cause(thinker, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    monkeypatch.setattr(files, "_sync_file", fail)
    with pytest.raises(wbench.UsageError, match="Cannot write"):
        wbench.evaluate("sums", "thinker", out=tmp_path / "run")


@pytest.mark.parametrize("method", ["write_puzzles", "write_results", "write_manifest"])
@pytest.mark.parametrize("command", ["eval", "sweep", "improve"])
def test_a_kill_before_the_manifest_leaves_a_folder_that_is_taken(
    plugin, cli, tmp_path, monkeypatch, command, method
):
    plugin(searchable)
    (tmp_path / "a.txt").write_text("SUM 12 = 12")
    (tmp_path / "s.toml").write_text('[[agents]]\n[[games]]\ngame = "sums"')
    arguments = {"eval": ["--game", "sums"], "sweep": ["s.toml"], "improve": ["a.txt", "--steps", 9]}[command]
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_in(patch, method)
        cli(command, *arguments, "--out", "out")
    assert cli(command, *arguments, "--out", "out").exit_code == 0
    assert len(wbench.load_runs("out")) == 1


def test_a_users_own_puzzles_are_not_taken_for_what_a_kill_left(sums, tmp_path):
    (tmp_path / "puzzles.jsonl").write_text("Mine.")
    with pytest.raises(wbench.UsageError, match="not empty"):
        wbench.evaluate("sums", out=tmp_path)


@pytest.mark.parametrize("method", ["write_events", "write_solutions", "add_outcome", "remove_solutions"])
def test_a_killed_search_passes_the_audit_and_goes_on(plugin, tmp_path, monkeypatch, method):
    plugin(searchable)
    (tmp_path / "a.txt").write_text("SUM 12 = 11 + 1")
    (tmp_path / "b.txt").write_text("SUM 24 = 24")
    out = tmp_path / "run"
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_in(patch, method, call=1 if method == "remove_solutions" else 2)
        wbench.improve(tmp_path / "a.txt", steps=3000, out=out)
    [killed] = wbench.audit(out)
    assert not killed.differences and "p.1.0" in killed.unchecked[0]
    wbench.improve(tmp_path / "b.txt", steps=9, out=out)
    assert wbench.audit(out) == [wbench.Audit(out, 2, ())]


def test_a_search_reads_its_folder_only_once_it_holds_the_lock(plugin, tmp_path, monkeypatch):
    plugin(searchable)
    (tmp_path / "a.txt").write_text("SUM 12 = 12")
    (tmp_path / "b.txt").write_text("SUM 24 = 24")
    wbench.improve(tmp_path / "b.txt", steps=1, out=tmp_path / "run")
    locked, others = RunFolder.locked, []

    def after_another_search(folder):
        monkeypatch.setattr(RunFolder, "locked", locked)
        others.extend(wbench.improve(tmp_path / "a.txt", steps=3000, out=folder.path))
        return locked(folder)

    monkeypatch.setattr(RunFolder, "locked", after_another_search)
    wbench.improve(tmp_path / "b.txt", steps=1, out=tmp_path / "run")
    kept = {result.puzzle: len(result.submissions) for result in wbench.Run(tmp_path / "run").results}
    assert kept["p.1"] == len(others[0].after) == 3


def test_no_two_files_differ_only_in_case_and_none_is_a_device(thinker, cli, tmp_path):
    (tmp_path / "s.toml").write_text('[[agents]]\n[[games]]\ngame = "sums"\nsuite = "suite"')
    for suite in ("CO 12\naux 36\n", "Co 24\nCO 12\naux 36\nco 48\n"):
        (tmp_path / "suite").write_text(suite)
        [run] = wbench.sweep("s.toml", out="out")
    [run] = wbench.resume(run.path, repeats=2)
    names = [str(path).lower() for path in run.path.rglob("*")]
    assert len(names) == len(set(names)) and not any(Path(name).name.startswith("aux.") for name in names)
    assert (run.unfinished, wbench.audit(run.path)[0].differences) == (0, ())
    assert "The target is 24." in cli("log", run.path, "Co").stdout


def test_a_file_that_a_reader_keeps_from_being_replaced_is_written_over(sums, tmp_path, monkeypatch):
    run = wbench.evaluate("sums", out=tmp_path / "run")

    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr(files, "_REPLACE_WAITS", (0,))
    assert len(wbench.resume(run.path, repeats=2)[0].results) == 8
    assert not list(run.path.glob("*.draft"))


def test_on_windows_a_lock_file_that_a_kill_left_is_no_lock(sums, tmp_path, monkeypatch):
    folder = RunFolder(wbench.evaluate("sums", out=tmp_path / "run").path)
    with folder.locked(), monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert folder.is_locked()
    (folder.path / ".lock").touch()
    monkeypatch.setattr(sys, "platform", "win32")
    assert not folder.is_locked()
    assert resume_command(Path("my runs")) == 'wbench resume "my runs"'


def test_a_write_that_fails_half_way_leaves_whole_lines(tmp_path, monkeypatch):
    path, write = tmp_path / "log", os.write
    files.append_line(path, "[1]\n")

    def write_two_bytes_then_fail(descriptor, data):
        if data != b"[222]\n":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(descriptor, data[:2])

    with monkeypatch.context() as patch, pytest.raises(wbench.UsageError, match="No space left"):
        patch.setattr(os, "write", write_two_bytes_then_fail)
        files.append_line(path, "[222]\n")
    files.append_line(path, "[3]\n")
    assert path.read_bytes() == b"[1]\n[3]\n"


@pytest.mark.parametrize("line", ['"\\ud800"', "[" * 300 + "]" * 300, f"[0.1, 1.0, Infinity, {10**30}]"])
def test_odd_values_are_read_as_they_were_written(tmp_path, line):
    files.append_line(tmp_path / "log", line + "\n")
    assert list(files.read_lines(tmp_path / "log", json.dumps)) == [line]


def test_reading_damaged_results_leaves_the_collector_on(tmp_path):
    (tmp_path / "results.jsonl").write_text("{\n")
    with pytest.raises(wbench.UsageError, match="line 1, is damaged"):
        RunFolder(tmp_path).results()
    assert gc.isenabled()
