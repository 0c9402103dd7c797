"""What an episode's clock is charged, and how its life ends. The limit is 60 s."""

import asyncio
import contextlib
import functools
import time

import pytest

import wbench
from tests.core.episode.test_episode import start
from tests.virtual_time import run_virtually
from wbench._episode import delays


def supervised(play, raises=()):
    async def main():
        seat = wbench.Seat(start(clock=asyncio.get_running_loop().time, minutes=1)[0])
        with pytest.raises(raises) if raises else contextlib.nullcontext():
            await seat.supervise(play)
        return seat.ending, round(seat.seconds_used, 1)

    return run_virtually(main())


async def one_try(seat, seconds, fails=False, **options):
    with contextlib.suppress(ConnectionError):
        async with seat.request(**options):
            await asyncio.sleep(seconds)
            if fails:
                raise ConnectionError
    return wbench.Turn()


def turn(seat, *arguments, **options):
    return seat.turn(functools.partial(one_try, seat, *arguments, **options))


def test_a_failed_request_gets_its_time_back_even_past_the_limit():
    async def play(seat):
        await turn(seat, 7)
        await turn(seat, 500, fails=True)
        await turn(seat, 3)

    assert supervised(play) == ("stopped", 10)


def test_a_turn_that_ends_in_a_fault_gets_its_time_back():
    async def ask():
        await asyncio.sleep(50)
        raise wbench.ProviderFault("503")

    assert supervised(lambda seat: seat.turn(ask), wbench.ProviderFault) == (None, 0)


@pytest.mark.parametrize(("longer_fails", "seconds"), [(False, 30), (True, 20)])
def test_requests_at_once_take_their_time_once(longer_fails, seconds):
    async def play(seat):
        await asyncio.gather(turn(seat, 20), turn(seat, 30, longer_fails), turn(seat, 40, fails=True))

    assert supervised(play) == ("stopped", seconds)


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_clock_that_ends_before_any_reply_is_a_fault_with_its_time_back(is_marked):
    def play(seat):
        return turn(seat, 500) if is_marked else seat.turn(lambda: asyncio.sleep(500))

    assert supervised(play, wbench.ProviderFault) == (None, 0)


@pytest.mark.parametrize("seconds_between_pieces", [1, 45])
def test_a_reply_that_is_still_coming_ends_on_the_clock(seconds_between_pieces):
    async def ask(seat):
        async with seat.request() as request:
            while True:
                request.heard()
                await asyncio.sleep(seconds_between_pieces)

    assert supervised(lambda seat: seat.turn(functools.partial(ask, seat))) == ("time_limit", 60)


def test_a_request_that_does_not_stream_is_cut_at_the_limit():
    async def play(seat):
        await turn(seat, 10, streams=False)
        await turn(seat, 500, fails=True, streams=False)

    assert supervised(play) == ("time_limit", 60)


def test_the_agents_stamps_decide_the_deadline_and_not_the_moment_of_reading():
    async def ask(seat):
        async with seat.request() as request:
            for second in range(1, 51):
                await asyncio.sleep(4)
                request.heard(second, ago=3 * second)
        return wbench.Turn()

    assert supervised(lambda seat: seat.turn(functools.partial(ask, seat))) == ("stopped", 50)


def test_silence_in_a_queue_is_no_fault():
    async def ask(seat):
        async with seat.request(may_be_queued=lambda: True) as request:
            await asyncio.sleep(500)
            request.heard(5)
        return wbench.Turn()

    assert supervised(lambda seat: seat.turn(functools.partial(ask, seat))) == ("stopped", 5)


def test_waits_for_a_slot_or_a_retry_are_free_and_other_waits_are_not():
    async def play(seat):
        slots = asyncio.Semaphore(0)
        asyncio.get_running_loop().call_later(500, slots.release)
        await turn(seat, 2, slots=slots)
        await seat.wait(500)
        await asyncio.sleep(3)
        seat.charge(4)

    assert supervised(play) == ("stopped", 9)


def test_an_agent_that_only_waits_is_stopped_at_the_limit():
    assert supervised(lambda seat: asyncio.sleep(500)) == ("time_limit", 60)


def test_an_agent_that_ignores_the_end_is_stopped():
    async def play(seat):
        await seat.end("idle")
        while True:
            await asyncio.sleep(0.5)
            with contextlib.suppress(wbench.EpisodeOver):
                await seat.call("run")

    assert supervised(play) == ("idle", 0)


@pytest.mark.parametrize(("message", "turns", "seconds"), [(wbench.Executor.WIND_DOWN, 1, 10), (None, 0, 0)])
def test_winding_down_waits_for_the_reply_in_flight_and_asks_for_no_other(message, turns, seconds):
    async def main():
        episode, log = start(clock=asyncio.get_running_loop().time, minutes=1)
        slots = asyncio.Semaphore(1)

        async def play(seat):
            await asyncio.gather(*(turn(seat, 10, slots=slots) for _ in range(3)))

        playing = asyncio.create_task(wbench.Seat(episode).supervise(play))
        await asyncio.sleep(5)
        playing.cancel(message)
        await asyncio.wait([playing])
        assert playing.cancelled() and not episode.over
        return sum(event.kind == "turn" for event in log), round(episode.seconds_used)

    assert run_virtually(main()) == (turns, seconds)


def test_work_is_charged_its_cpu_time_and_not_its_waits():
    def work():
        time.sleep(0.5)
        until = time.thread_time() + 0.05
        while time.thread_time() < until:
            pass

    async def main():
        seat = wbench.Seat(start(clock=time.monotonic)[0])
        before = seat.seconds_used
        await seat.compute(work)
        return seat.seconds_used - before

    assert 0.05 <= asyncio.run(main()) < 0.5


def test_a_beat_that_comes_late_is_delay_only_while_it_is_watched(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(delays.time, "monotonic", lambda: now[0])
    delay = delays.Delay(interval=1)
    seen = []
    for seconds, new_watchers in ((100, 1), (1.5, 0), (10, -1), (100, 0)):
        now[0] += seconds
        seen.append(delay.seconds())
        assert delay.awake_seconds() == now[0] - seen[-1]
        delay.beat(new_watchers)
    assert seen == [0, 0, 8, 8]
