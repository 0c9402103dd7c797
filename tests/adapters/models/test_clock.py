"""A model is charged its server's own time, however busy wbench or the server's queue is."""

import asyncio
import json
import threading
import time
import types

import pytest

import wbench
from tests.adapters import llm_support
from tests.adapters.llm_support import every_format, solve
from tests.adapters.mock_provider import Raw, Reply
from wbench_adapters.models import arrivals, client
from wbench_adapters.models.dialects import seconds_queued

play = llm_support.play
REAL_CLOCK = {"turn_seconds": None, "max_turns": 1}
FREEZE_SECONDS = 1.5


@pytest.fixture
def freezing(monkeypatch):
    """Makes a script of a step. From the request's arrival on, the event loop does not run for a while."""
    loops, turn = [], wbench.Seat.turn
    monkeypatch.setattr(
        wbench.Seat, "turn", lambda *both: loops.append(asyncio.get_running_loop()) or turn(*both)
    )

    def freezing(step):
        def script(request):
            is_frozen = threading.Event()
            loops[0].call_soon_threadsafe(lambda: is_frozen.set() or time.sleep(FREEZE_SECONDS))
            is_frozen.wait()
            return step

        return script

    return freezing


@every_format
def test_a_reply_that_came_in_time_counts_though_it_is_read_after_the_limit(play, freezing, wire):
    result = play(freezing(solve(12, delay=0.1)), wire, minutes=1.2 / 60, **REAL_CLOCK).result
    assert (result.ending, len(result.submissions)) == ("turn_limit", 1)
    assert result.seconds > 0.09 or not arrivals.HAS_STAMPS


@pytest.mark.parametrize(
    ("has_stamps", "text"), [(False, "Hm."), (True, "Hm. " * 1_000_000)], ids=["no stamps", "full"]
)
def test_without_a_true_stamp_wbenchs_own_delay_is_given_back(play, freezing, monkeypatch, has_stamps, text):
    monkeypatch.setattr(arrivals, "HAS_STAMPS", has_stamps and arrivals.HAS_STAMPS)
    result = play(freezing(Reply(text)), **REAL_CLOCK).result
    assert result.turns == 1 and result.seconds < FREEZE_SECONDS


def test_a_reply_whose_time_cannot_be_known_is_a_fault_and_is_paid_for(play, freezing, monkeypatch):
    monkeypatch.setattr(arrivals, "HAS_STAMPS", False)
    monkeypatch.setattr(client, "MAX_GUESSED_SECONDS", 0)
    result = play(freezing(Reply("Hm.")), minutes=0.1, **REAL_CLOCK).result
    assert (result.ending, result.turns, result.usage.output_tokens) == ("fault", 0, 10)
    assert "time is not known" in result.error


@pytest.mark.parametrize(
    ("head", "queued"),
    [
        ({"timings": {"prompt_ms": 500, "predicted_ms": 2500}}, 7),
        ({"metrics": {"queue_time_ms": 4000}}, 4),
        ({"x_groq": {"usage": {"queue_time": 2.5}}}, 2.5),
        ({"time_info": {"queue_time": 99}}, 10),
        ({"timings": {"prompt_ms": "soon"}, "metrics": None}, None),
    ],
)
def test_a_server_says_how_long_a_request_was_queued(head, queued):
    assert seconds_queued(head, seconds_in_all=10) == queued


def test_time_in_a_queue_is_left_out_and_does_not_end_the_episode(play):
    def queued():
        time.sleep(1)
        choice = {"delta": {"content": "Hm."}, "finish_reason": "stop"}
        yield f"data: {json.dumps({'choices': [choice], 'timings': {'predicted_ms': 100}})}\n\n".encode()

    result = play(
        [Raw(queued())], pages={"/props": {"total_slots": 4}}, minutes=0.7 / 60, **REAL_CLOCK
    ).result
    assert (result.ending, result.turns) == ("turn_limit", 1)
    assert 0.09 < result.seconds < 0.7


@pytest.mark.parametrize(
    ("pages", "given", "slots"),
    [
        ({"/props": {"total_slots": 2}}, None, 2),
        ({"/server_info": {"max_running_requests": 2}}, None, 2),
        ({"/api/ps": {"models": []}}, None, 1),
        ({"/api/ps": {"models": []}}, 3, 3),
        ({}, 2, 2),
    ],
)
def test_a_server_gets_no_more_requests_at_once_than_it_has_slots(play, pages, given, slots):
    at_work, seen, full = [], [], threading.Barrier(slots)

    def script(request):
        at_work.append(request.number)
        full.wait(60)
        time.sleep(0.05)
        seen.append(len(at_work))
        at_work.remove(request.number)
        return "Hm."

    play(script, pages=pages, repeats=6, jobs=6, max_turns=1, options={"requests_at_once": given})
    assert (len(seen), max(seen)) == (6, slots)


@pytest.mark.parametrize(("piled_up", "seconds"), [(80_000, 12), (60_000, 10)], ids=["worked on", "held up"])
def test_a_delay_that_fills_the_buffer_is_given_back_as_far_as_it_held_the_server_up(
    monkeypatch, piled_up, seconds
):
    """The server sends 10,000 bytes a second. Between two stretches of 2 s, wbench stands for 8 s."""
    now, request = [0.0], types.SimpleNamespace(delay=0.0)
    monkeypatch.setattr(arrivals, "time", types.SimpleNamespace(monotonic=lambda: now[0]))
    stamps, received = arrivals.Arrivals(request), 0
    for gap, size in [(0.5, 5000)] * 4 + [(8, piled_up)] + [(0.5, 5000)] * 4:
        now[0] += gap
        request.delay += 8 if gap == 8 else 0
        received += size
        stamps.read(received)
    assert stamps.seconds == pytest.approx(seconds)
