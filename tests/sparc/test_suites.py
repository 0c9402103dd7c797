"""The download, against a stand-in for the hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import wbench
from tests.sparc.boards import record
from wbench_sparc import Sparc
from wbench_sparc.suites import HUB_REVISION

FOLDER = f"/datasets/lkaesberg/SPaRC/resolve/{HUB_REVISION}/"
FILES = {
    "puzzle_all_test.jsonl": [record(id="easy", difficulty_level=1), record(id="tough", difficulty_level=5)],
    "puzzle_dots_test.jsonl": [record(id="dotted")],
    "puzzle_gaps_test.jsonl": [record(id="cut short")],
}
# The hub's client reads its settings on import, so each test has a process of its own.
PROGRAM = """
import sys, time, wbench, wbench_sparc
time.sleep = lambda seconds: None  # The client waits between its retries.
game = wbench_sparc.Sparc()
for suite in sys.argv[1:]:
    try:
        print(*[puzzle.id for puzzle in wbench.load_suite(game, suite)])
    except wbench.UsageError as error:
        print(error)
print(*[puzzle.id for puzzle in game.known_puzzles()[150:]])
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        entries = FILES.get(self.path.removeprefix(FOLDER))
        self.body = "".join(json.dumps(entry) + "\n" for entry in entries or ()).encode()
        self.send_response(200 if entries else 404)
        self.send_header("X-Repo-Commit", HUB_REVISION)
        self.send_header("ETag", f'"{hashlib.sha1(self.body).hexdigest()}"')
        self.send_header("Content-Length", str(len(self.body)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.body[:10] if "gaps" in self.path else self.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def load(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        settings |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        settings |= {"HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}

        def run(*suites, **more):
            command = [sys.executable, "-c", PROGRAM, *suites]
            return subprocess.check_output(command, env=settings | more, text=True).splitlines()

        yield run
        server.shutdown()


def test_suites_are_downloaded_once_and_then_work_offline(load):
    *found, missing, known = load("test", "hard", "dots", "stars")
    assert (found, known) == (["easy tough", "tough", "dotted"], "easy tough dotted")
    assert missing.startswith("Cannot download the suite 'stars'")
    cached, advice, _ = load("hard", "train", HF_HUB_OFFLINE="1")
    assert cached == "tough"
    assert "Get puzzle_all_train.jsonl" in advice
    assert "--suite fresh" in advice


def test_a_download_that_breaks_off_gives_one_line(load, capfd):
    message, known = load("gaps")
    assert message.startswith("Cannot download the suite 'gaps'")
    assert (known, capfd.readouterr().err) == ("", "")


def test_a_cache_that_cannot_be_written_names_the_fix(load, tmp_path):
    (tmp_path / "file").touch()
    message, _ = load("test", HF_HOME=str(tmp_path / "file" / "home"))
    assert message.endswith("Set HF_HOME to a folder that you can write to.")


def test_without_the_hubs_client_the_shipped_suite_still_works(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert len(Sparc().known_puzzles()) == 150
    with pytest.raises(wbench.UsageError, match=r"wbench\[hub\]"):
        wbench.load_suite(Sparc(), "test")
