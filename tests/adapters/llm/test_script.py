"""The scripting tool."""

import pytest

import wbench
from tests.adapters import llm_support
from tests.adapters.llm_support import Styled, scores, solve
from tests.adapters.mock_provider import Reply, call
from wbench_adapters.llm import script

play = llm_support.play


def _output(play, code, **options):
    """What the model is told. The sandbox and the game must still work afterwards."""
    steps = [call("run_script", code=code), call("run_script", code="edit([5, 7])\nrun()"), "Done."]
    played = play(steps, options=options, max_turns=3)
    assert (played.result.error, scores(played.result)[-1]) == (None, (2, 7))
    return played.requests[1].last.rpartition("\n\n[Time")[0]


def test_a_scripts_calls_are_game_calls(play):
    code = "for n in (1, 2, 3):\n    edit(terms=[12 // n] * n)\n    print(run())\nlist(map(len, ['ab']))"
    played = play([call("run_script", code=code), "Done."], max_turns=2)
    assert played.result.calls == {"edit": 3, "run": 3}
    assert scores(played.result) == [(1, 12), (2, 6), (3, 4)]
    assert "Passed. Your frontier has 3 points.\n[2]\n\n[Time" in played.requests[1].last
    assert played.notes("script") == [code]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = 1", "The script printed nothing."),
        ("try:\n    edit([])\nexcept ValueError as error:\n    print(error)", "A sum needs a term."),
        ("print('before')\nedit([])", "before\nTraceback"),
        ("tool = edit\ntool((1, 2))", "The draft has 2 terms."),
        ("edit([1], [2])", "at most 1 arguments"),
        ("edit([1], terms=[2])", "multiple values"),
        ("edit({1, 2})", "not JSON serializable"),
        ("edit([float('nan')])", "TypeError"),
        ("a = [1]\nfor _ in range(60):\n    a = [a, a]\nedit(a)", "limit of 200,000 characters"),
        ("a = [1]\nfor _ in range(60):\n    a = [a, a]\na", "Print the last value"),
        ("def (", "SyntaxError"),
        ("run_script('1')", "NameError"),
        ("def f():\n    f()\nf()", "RecursionError"),
        ("a = []\nwhile True:\n    a.append('x' * 10**6)", "MemoryError"),
        ("import time\ntime.sleep(10**6)\nprint('awake')", "awake"),
        ("import socket", "ModuleNotFoundError"),
        ("x = 1\n" * 10_000, "limit of 50,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_what_a_script_reports(play, code, expected):
    assert expected in _output(play, code)


def test_a_script_reads_no_file_and_no_key(play, tmp_path, monkeypatch):
    monkeypatch.setenv("WBENCH_API_KEY", "sk-4711")
    (tmp_path / "secret").write_text("4711")
    assert "PermissionError" in _output(play, f"print(open({str(tmp_path / 'secret')!r}).read())")
    assert "sk-4711" not in _output(play, "import os\nprint(os.getenv('WBENCH_API_KEY'))")


@pytest.mark.parametrize("body", ["pass", "print('x' * 999)", "try:\n  while 1: pass\n except: pass"])
def test_an_endless_script_is_stopped(play, body):
    output = _output(play, f"while True:\n {body}", script_seconds=0.2)
    assert "time limit" in output
    assert len(output) < script.MAX_OUTPUT_LENGTH + 1000


def test_a_script_is_held_to_its_cpu_time_where_monty_has_no_such_clock(play, monkeypatch):
    monkeypatch.setattr(script, "HAS_CPU_LIMIT", False)
    assert "time limit" in _output(play, "while True:\n pass", script_seconds=0.2)


def test_a_script_is_charged_its_cpu_time(play, monkeypatch):
    charges = []
    monkeypatch.setattr(wbench.Seat, "charge", lambda seat, seconds: charges.append(seconds))
    _output(play, "while True:\n pass", script_seconds=0.2)
    assert 0.15 < sum(charges) < 1.5


def test_endless_calls_are_stopped_even_if_errors_are_caught(play, monkeypatch):
    monkeypatch.setattr(script, "MAX_CALLS", 20)
    code = "while True:\n    try:\n        edit([1])\n    except BaseException:\n        pass"
    assert _output(play, code) == "The script was stopped: it reached the limit of 20 calls."


def test_the_episodes_time_limit_stops_a_script_and_keeps_its_work(play):
    steps = [call("run_script", code="edit([12])\nwhile True:\n    pass")]
    played = play(steps, options={"script_seconds": 600}, turn_seconds=None, minutes=0.015)
    assert (played.result.ending, scores(played.result)) == ("time_limit", [(1, 12)])


def test_a_script_stops_when_the_game_ends(play):
    played = play([call("run_script", code="while True:\n    reply('go')")], game=Styled(replies="tools"))
    assert (played.result.ending, played.result.error, played.result.calls) == (
        "finished",
        None,
        {"reply": 3},
    )


def test_a_bug_in_the_game_is_not_hidden_by_a_script(play):
    played = play([call("run_script", code="try:\n    edit([666])\nexcept Exception:\n    pass")])
    assert (played.result.ending, played.result.error) == ("error", "RuntimeError: a bug in the game")


@pytest.mark.parametrize("arguments", [{}, {"code": 7}, '{"code": "'])
def test_bad_arguments_are_answered(play, arguments):
    played = play([Reply(calls=(("run_script", arguments),)), solve(12)], max_turns=2)
    assert "arguments" in played.requests[1].last
    assert played.result.calls == {"edit": 1, "run": 1}


def test_a_missing_program_stops_the_run_with_one_line(play, monkeypatch, tmp_path):
    monkeypatch.setenv("MONTY_BIN", str(tmp_path / "missing"))
    with pytest.raises(wbench.UsageError, match="program monty"):
        _output(play, "1")
