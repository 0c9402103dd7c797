"""Every billed request is counted, and limits hold."""

import asyncio
import functools

import pytest

import wbench
from tests.core.agents import scripted

A_DOLLAR = wbench.Usage(10, 0, 5, 0, 1.0)
NO_COUNTS = wbench.Usage(cost_usd=None)


async def reply(usage=A_DOLLAR, **fields):
    await asyncio.sleep(0)
    return wbench.Turn(usage=usage, **fields)


def test_tokens_without_a_price_cost_an_unknown_sum_with_a_lower_bound():
    assert (wbench.Usage().cost_usd, wbench.Usage(input_tokens=1).cost_usd) == (0, None)
    total = A_DOLLAR + wbench.Usage(input_tokens=1) + A_DOLLAR
    assert (total.cost_usd, total.cost_at_least_usd) == (None, 2)


def test_replies_in_flight_at_a_cost_limit_are_logged_and_nothing_new_is_asked(play_with):
    billed, barrier = [], asyncio.Barrier(3)

    async def ask(seat):
        billed.append(seat.puzzle.id)
        if len(billed) <= 3:
            await barrier.wait()
            await asyncio.sleep(0.05 * int(seat.puzzle.id[-1]))
        return await reply()

    async def play(seat):
        for _ in range(2):
            await seat.turn(functools.partial(ask, seat))

    run = play_with(play, jobs=3, max_cost=1)
    assert (len(billed), run.usage.cost_usd, run.unfinished) == (3, 3, 4)
    [run] = wbench.resume(run.path, max_cost=8)
    assert (len(billed), run.usage.cost_usd, run.unfinished) == (8, 8, 0)


def test_no_retry_is_sent_after_the_cost_limit_and_failures_count_towards_it(play_with):
    tries = []

    async def ask(seat):
        while True:
            async with seat.request():
                tries.append(1)
                seat.spend(A_DOLLAR)

    run = play_with(lambda seat: seat.turn(functools.partial(ask, seat)), limit=1, max_cost=3)
    assert (len(tries), run.usage.cost_usd, run.results[0].turns, run.unfinished) == (3, 3, 0, 1)


def test_a_mistake_in_one_episode_waits_for_the_replies_of_others(play_with, tmp_path):
    is_asking = asyncio.Event()

    async def slow():
        is_asking.set()
        await asyncio.sleep(0.1)
        return await reply()

    async def play(seat):
        if seat.puzzle.id == "p.1":
            await is_asking.wait()
            raise wbench.UsageError("The credit is spent.")
        await seat.turn(slow)

    with pytest.raises(wbench.UsageError, match="credit"):
        play_with(play, jobs=2)
    assert wbench.Run(tmp_path / "run").usage.cost_usd == 1


def test_failed_requests_do_not_use_up_an_episodes_own_limit(play_with):
    async def ask(seat):
        seat.spend(A_DOLLAR)
        return await reply()

    async def play(seat):
        while True:
            await seat.turn(functools.partial(ask, seat))

    [result] = play_with(play, limit=1, max_episode_cost=3).results
    assert (result.ending, result.turns, result.usage.cost_usd) == ("cost_limit", 3, 6)


@pytest.mark.parametrize("limit", [{"max_episode_cost": 3}, {"max_tokens": 45}, {"max_cost": 3}])
@pytest.mark.parametrize("estimate", [None, wbench.Usage(1, 0, 1, 0, 0.01)])
def test_a_reply_without_counts_is_charged_as_the_largest_so_far(play_with, limit, estimate):
    async def play(seat):
        await seat.turn(reply)
        while True:
            await seat.turn(functools.partial(reply, NO_COUNTS, estimate=estimate))

    [run] = wbench.resume(play_with(play, limit=1, max_turns=40, **limit).path)
    assert (run.results[0].turns, run.usage.cost_usd, run.usage.cost_at_least_usd) == (3, None, 1)


def test_limits_hold_on_estimates_alone(play_with):
    async def play(seat):
        while True:
            await seat.turn(functools.partial(reply, NO_COUNTS, estimate=A_DOLLAR))

    run = play_with(play, jobs=1, max_episode_cost=2, max_cost=3)
    assert [result.turns for result in run.results] == [2, 0, 0, 0]
    assert [result.turns for result in wbench.resume(run.path)[0].results] == [2, 0, 0, 0]


def test_a_limit_that_cannot_hold_is_refused_before_anything_is_asked(sums, tmp_path):
    with pytest.raises(wbench.UsageError, match="price of scripted is unknown"):
        wbench.evaluate("sums", scripted(None, knows_its_cost=False), max_cost=1, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_that_has_met_an_unknown_price_spends_no_more_under_a_limit(play_with, tmp_path):
    asked = []

    async def play(seat):
        while True:
            await seat.turn(lambda: asked.append(1) or reply(wbench.Usage(10)))

    with pytest.raises(wbench.UsageError, match="unknown"):
        play_with(play, limit=1, max_cost=5)
    with pytest.raises(wbench.UsageError, match="unknown"):
        wbench.resume(tmp_path / "run")
    assert len(asked) == 1


@pytest.mark.parametrize(
    "limit", [{"max_turns": 3}, {"turn_seconds": 20}, {"max_episode_cost": 3}, {"max_tokens": 45}]
)
def test_turns_at_once_keep_to_the_limits(play_with, limit):
    async def play(seat):
        await asyncio.gather(*(seat.turn(reply) for _ in range(10)))

    [result] = play_with(play, limit=1, **limit).results
    assert (result.turns, result.error, result.ending.endswith("_limit")) == (3, None, True)


def test_truncated_replies_and_who_answered_are_counted(play_with):
    async def play(seat):
        await seat.turn(functools.partial(reply, truncated=True, model="m-1", host="a"))
        await seat.turn(functools.partial(reply, model="m-1"))
        await seat.turn(reply)

    [result] = play_with(play, limit=1).results
    assert (result.truncated_replies, result.answered_by) == (1, {"m-1 at a": 1, "m-1": 1})


def test_a_reply_that_cannot_be_logged_is_an_error_of_its_episode_and_is_still_paid(play_with):
    run = play_with(lambda seat: seat.turn(functools.partial(reply, state=object())), limit=2)
    assert (run.errors, run.usage.cost_usd) == (2, 2)
