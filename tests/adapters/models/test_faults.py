"""Faults lose nothing, repeat no logged reply, and change no result under the virtual clock."""

import itertools
import json
import random
import shutil

import attrs
import pytest

import wbench
from tests.adapters import llm_support
from tests.adapters.llm_support import every_format, scores, solve
from tests.adapters.mock_provider import Cut, Failure, MockProvider, Reply, call, overflow
from tests.processes import started, wait_until
from wbench_adapters.models import client

play = llm_support.play
SEARCH = """
import random
for _ in range(3):
    term = random.randint(1, 11)
    edit([term, 12 - term])
    print(term, run())
"""
STEPS = [
    solve(6, 6, reasoning="Halves first."),
    Reply("Let me think."),
    call("run_script", code=SEARCH),
    Reply(calls=(("edit", '{"terms": ['),)),
    solve(4, 4, 4),
    call("edit", terms=[12]),
]
SETTINGS = {"limit": 1, "turn_seconds": 10}


def by_clock(request):
    """Follows `STEPS` even when the conversation has been shortened."""
    return STEPS[int(request.last.rpartition("Time used: 0:")[2][0])]


def ignoring_resumes(run):
    return [attrs.evolve(result, resumes=0) for result in run.results]


@every_format
def test_transport_faults_change_nothing(play, wire):
    undisturbed = play(by_clock, wire, **SETTINGS)
    faults = [
        Failure(429, retry_after=0),
        Failure(500),
        Failure(529),
        Cut(),
        Cut(is_clean=True),
        Failure(408),
    ]
    faults = dict(zip([0, 2, 3, 5, 7, 9], faults, strict=True))
    disturbed = play(by_clock, wire, faults, **SETTINGS)
    assert attrs.evolve(disturbed.result, usage=undisturbed.result.usage) == undisturbed.result
    assert len(disturbed.events("spend")) == 2  # The two that were cut are billed.
    assert len(disturbed.notes("retry")) == len(faults)
    answered = [request.body for request in disturbed.requests if request.number not in faults]
    assert answered == [request.body for request in undisturbed.requests]


@every_format
def test_a_request_that_times_out_is_sent_again(play, wire):
    played = play([solve(12)], wire, {0: Reply(delay=600)}, {"request_seconds": 0.5}, max_turns=1)
    assert (played.result.error, scores(played.result)) == (None, [(1, 12)])
    assert played.notes("retry")


@pytest.fixture
def waits(monkeypatch):
    """Records the client's waits off the clock, in place of waiting."""
    waits = []

    async def wait(seat, seconds):
        if seconds:
            waits.append(seconds)

    monkeypatch.setattr(wbench.Seat, "wait", wait)
    return waits


@every_format
def test_retry_after_is_honoured_off_the_clock(play, waits, wire):
    play([solve(12)], wire, {0: Failure(429, retry_after=90)}, turn_seconds=None, max_turns=1)
    assert waits == [90]


def test_waits_double_up_to_a_minute(play, waits, monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.5)
    played = play([Failure(503)], options={"retries": 9})
    for seconds, most in zip(waits, [0.5, 1, 2, 4, 8, 16, 32, 60, 60], strict=True):
        assert most / 2 <= seconds <= most
    assert "after 9 retries. HTTP 503: It went wrong." in played.result.error


def test_a_retry_after_of_zero_does_not_shorten_the_back_off(play, waits, monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.5)
    play([Failure(429, retry_after=0)], options={"retries": 3})
    assert [seconds >= least for seconds, least in zip(waits, [0.25, 0.5, 1], strict=True)] == [True] * 3


def test_a_wait_of_hours_is_a_fault(play):
    assert "limit of 3,600 s" in play([Failure(429, retry_after=86_400)]).result.error


@pytest.mark.usefixtures("play")
def test_the_runs_of_a_sweep_share_one_rate_of_requests(waits, tmp_path):
    with MockProvider(["Hm."]) as provider:
        (tmp_path / "sweep.toml").write_text(
            f'base_url = "{provider.url}"\nlimit = 1\nmax_turns = 3\n'
            "agent_options = { requests_per_minute = 0.001 }\n"
            'agents = [{ model = "one" }, { model = "two" }]\ngames = [{ game = "sums" }]\n'
        )
        wbench.sweep(tmp_path / "sweep.toml", out=tmp_path / "out")
    assert [round(seconds / 60_000) for seconds in waits] == [1, 2, 3, 4, 5]


def test_a_server_that_is_down_stops_the_run(play, tmp_path):
    with MockProvider([]) as provider:
        pass
    with pytest.raises(wbench.UsageError, match=r"Cannot reach 127\.0\.0\.1"):
        wbench.evaluate("sums", out=tmp_path / "down", **provider.settings())


def test_a_rejection_in_mid_episode_is_that_episodes_fault(play):
    result = play([solve(12), Failure(400, "Odd message.")]).result
    assert (result.ending, scores(result)) == ("fault", [(1, 12)])
    assert result.error.endswith("rejected the request. HTTP 400: Odd message.")


@pytest.mark.full
@every_format
def test_an_episode_goes_on_after_a_lasting_fault(play, wire, tmp_path):
    undisturbed = play(by_clock, wire, **SETTINGS)
    with MockProvider(by_clock, wire, dict.fromkeys((3, 4), Failure(500))) as provider:
        settings = provider.settings() | SETTINGS
        [failed] = wbench.evaluate(
            "sums", out=tmp_path / "run", agent_options={"retries": 1}, **settings
        ).results
        [run] = wbench.resume(tmp_path / "run")
    assert (failed.ending, scores(failed)[0]) == ("fault", (2, 6))
    assert ignoring_resumes(run) == undisturbed.run.results
    assert [r.body for r in provider.requests[5:]] == [r.body for r in undisturbed.requests[3:]]


@pytest.mark.full
@pytest.mark.usefixtures("play")
def test_an_episode_resumes_from_every_line_of_its_log(tmp_path):
    def script(request):
        return overflow("chat") if request.turn > 3 else by_clock(request)

    with MockProvider(script) as provider:
        whole = wbench.evaluate("sums", out=tmp_path / "whole", **provider.settings(), **SETTINGS)
        bodies = [request.body for request in provider.requests if request.turn <= 3]
        assert len(bodies) < provider.count
        lines = (whole.path / "episodes" / "p.1.0.jsonl").read_text().splitlines(keepends=True)
        for kept, torn in enumerate(lines):
            folder = shutil.copytree(whole.path, tmp_path / str(kept))
            (folder / "results.jsonl").write_text("")
            (folder / "episodes" / "p.1.0.jsonl").write_text("".join(lines[:kept]) + torn[:20])
            provider.requests.clear()
            assert ignoring_resumes(*wbench.resume(folder)) == whole.results
            logged = sum(json.loads(line)["kind"] == "turn" for line in lines[:kept])
            assert [request.body for request in provider.requests if request.turn <= 3] == bodies[logged:]


@pytest.mark.full
@pytest.mark.usefixtures("play")
def test_a_run_that_is_killed_at_random_moments_ends_as_an_undisturbed_one(tmp_path):
    def slow(request):
        return attrs.evolve(by_clock(request), delay=0.02)

    jobs, kills, rng = 3, 4, random.Random(0)
    flags = [
        "--game",
        "sums",
        "--repeats",
        3,
        "--jobs",
        jobs,
        "--turn-seconds",
        10,
        "--out",
        tmp_path / "run",
    ]
    with MockProvider(slow) as provider:
        whole = wbench.evaluate(
            "sums", out=tmp_path / "whole", repeats=3, turn_seconds=10, **provider.settings()
        )
        needed = provider.count
        commands = itertools.chain(
            [["eval", *flags, *provider.flags()]], [["resume", tmp_path / "run"]] * kills
        )
        for command in itertools.islice(commands, kills):
            moment = provider.count + rng.randint(4, 14)
            with started("tests.core.agents", *command) as process:
                wait_until(lambda moment=moment: provider.count >= moment, process)
        [run] = wbench.resume(tmp_path / "run")
    assert ignoring_resumes(run) == whole.results
    assert sum(result.resumes for result in run.results) >= kills
    assert provider.count <= 2 * needed + jobs * kills
