"""Games unlike the bundled ones: with a library that may be missing, binary files, and no suite."""

import attrs
import pytest

import wbench
from tests import toy
from tests.core import searchable
from tests.core.running.test_growing import files


class PackedSum(toy.SumFormat, wbench.BinaryFormat):
    game = "native"
    suffixes = (".bin",)

    def to_bytes(self, text):
        return b"\xff" + text.encode("utf-16-le")

    def from_bytes(self, data):
        if not data.startswith(b"\xff"):
            raise wbench.IllegalSolution("It lacks the first byte.")
        return data[1:].decode("utf-16-le")


@attrs.frozen
class Native(searchable.Sums):
    name = "native"
    suites = {}  # noqa: RUF012
    format = PackedSum()

    library: str | None = wbench.option(None, "Stands for a native library.", runs_code=True)

    def check_ready(self):
        if self.library != "good":
            raise wbench.UsageError("Give -o library=PATH.")


class Hooks:
    @staticmethod
    @wbench.hookimpl
    def wbench_games():
        return [Native]

    wbench_agents = staticmethod(searchable.wbench_agents)


READY = ("-o", "library=good")
EVAL = ("eval", "--game", "native", "--suite", "suite")


@pytest.fixture
def run(plugin, cli, tmp_path):
    plugin(Hooks)
    (tmp_path / "suite").write_text("own 12\nother 24\n")
    assert cli(*EVAL, *READY, "--out", "run").exit_code == 0
    return wbench.Run("run")


@pytest.mark.parametrize(
    "command",
    [
        (*EVAL, "--out", "new"),
        (*EVAL, "--dry-run"),
        ("resume", "run", "--repeats", 2, "-o", "library=bad"),
        ("rescore", "run"),
        ("rescore", "run", "--check"),
        ("verify", "run"),
        ("improve", "run", "--out", "new"),
    ],
)
def test_a_game_that_is_not_ready_is_refused_before_anything_is_written(run, cli, tmp_path, command):
    before = files(tmp_path)
    done = cli(*command)
    assert (done.exit_code, files(tmp_path)) == (2, before) and "Give -o library=PATH." in done.stderr


def test_solutions_are_kept_as_the_games_own_bytes(run, cli):
    [submission] = run.results[0].submissions
    assert run.solution_bytes(submission) == PackedSum().to_bytes("SUM 12 = 12\n")
    assert run.solution_text(submission) == "SUM 12 = 12\n"
    assert cli("rescore", "run", "--check", *READY).exit_code == 0
    (run.path / "solutions" / submission.file).write_text("SUM 12 = 12\n")
    assert cli("rescore", "run", "--check", *READY).exit_code == 1
    assert "is damaged: It lacks the first byte." in cli("verify", "run", *READY).stderr


def test_every_command_works_without_a_suite_of_the_games_own(run, cli, tmp_path):
    assert "--suite" in cli("eval", "--game", "native", *READY).stderr
    assert "come from --suite" in cli("games", "--game", "native").stdout
    verdicts = cli("verify", "run/solutions", "--suite", "suite", *READY, "--json").rows
    assert [(row["puzzle"], row["status"]) for row in verdicts] == [("other", "passed"), ("own", "passed")]
    replay = ("--agent", "replay", "-a", "from=run/solutions")
    assert cli(*EVAL, *READY, *replay, "--json").rows[0]["episodes"] == 2
    assert len(cli("improve", "run", *READY, "--steps", 99, "--json").rows) == 2
    (tmp_path / "suite").unlink()
    assert cli("resume", "run", "--repeats", 2, *READY, "--json").rows[0]["episodes"] == 4
