"""What a player and a researcher do first, through the command, on a system that has no saves of its own."""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
from importlib import resources
from pathlib import Path

import platformdirs

from wbench import Call
from wbench_adapters.testing import ScriptedModel

WBENCH = [sys.executable, "-m", "wbench"]


def wbench(*arguments: object) -> str:
    """It writes to files, since Wine's desktop would inherit a pipe and keep it open."""
    out, errors = Path("out.log"), Path("errors.log")
    with out.open("wb") as stdout, errors.open("wb") as stderr:
        status = subprocess.call([*WBENCH, *map(str, arguments)], stdout=stdout, stderr=stderr)
    printed = out.read_text(encoding="utf-8")
    assert status == 0, f"wbench {arguments}\n{printed}{errors.read_text(encoding='utf-8')}"
    print(f"ok: wbench {' '.join(map(str, arguments))}", flush=True)
    return printed


def rows(*arguments: object) -> list[dict]:
    return [json.loads(line) for line in wbench(*arguments, "--json").splitlines()]


def improve_a_save(game_folder: Path, scratch: Path) -> None:
    saves = game_folder / "76561190000000000" / "save"
    saves.mkdir(parents=True)
    example = resources.files("wbench_tis100").joinpath("data/examples/21340.txt").read_text(encoding="utf-8")
    (saves / "21340.0.txt").write_text(example, encoding="utf-8")
    assert [row["status"] for row in rows("verify", "--game", "tis100")] == ["passed"]
    [found] = rows("improve", "--game", "tis100", "--steps", 400_000, "--out", scratch / "better")
    best = scratch / "better" / found["finds"][0]["file"]
    assert wbench("show", best, "--against", saves / "21340.0.txt")
    wbench("tis100", "save", scratch / "better", "--into", saves)
    assert (saves / "21340.0.txt").read_text(encoding="utf-8") == example
    assert [row["status"] for row in rows("verify", "--game", "tis100")].count("passed") > 1


def kill_and_resume_a_run(run: Path) -> None:
    is_asked, is_killed = threading.Event(), threading.Event()

    def script(prompt):
        if prompt.turn == 1:
            is_asked.set()
            is_killed.wait()
        return Call("run_script", {"code": "print(6 * 7)"})

    with ScriptedModel(script) as model:
        flags = ["--game", "tis100", "--puzzle", "00150", "--max-turns", "3", "--out", str(run), *model.flags]
        with subprocess.Popen([*WBENCH, "eval", *flags]) as playing:
            while not is_asked.wait(1):
                assert playing.poll() is None, "eval ended before its second request"
            playing.kill()
        is_killed.set()
        assert [row["state"] for row in rows("status", run)] == ["stopped"]
        with (run / "results.jsonl").open("a+"):  # As a reader would hold it.
            [summary] = rows("resume", run)
    assert summary["endings"] == {"turn_limit": 1} and model.prompts[-1].news.startswith("42"), summary


def main() -> None:
    game_folder = platformdirs.user_documents_path() / "My Games" / "TIS-100"
    if sys.platform != "win32" or game_folder.exists():
        sys.exit("This is for a Windows system without TIS-100.")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            improve_a_save(game_folder, Path(scratch))
        finally:
            shutil.rmtree(game_folder)
        kill_and_resume_a_run(Path(scratch) / "a run")


if __name__ == "__main__":
    main()
