"""A provider's trouble loses no reply, and changes no other episode."""

import asyncio
import functools

import pytest

import wbench
from tests.toy import SumSession


def test_branches_that_run_at_once_get_their_own_results_on_resuming(play_with):
    asked, seen = [], []

    async def ask(name, delay):
        asked.append(name)
        await asyncio.sleep(delay)
        return wbench.Turn(text=name)

    async def branch(seat, number):
        first = await seat.turn(functools.partial(ask, f"{number}a", 0.06 - 0.02 * number))
        edit = await seat.checkpoint(lambda: edited(seat, number))
        inner = (functools.partial(ask, f"{number}b{i}", 0.02 - 0.01 * i) for i in range(2))
        return [first.text, edit, *(turn.text for turn in await asyncio.gather(*map(seat.turn, inner)))]

    async def edited(seat, number):
        return (await asyncio.wait_for(seat.call("edit", {"terms": [1] * (number + 1)}), 60)).text

    async def play(seat):
        await seat.call("run")
        seen.append(await asyncio.gather(*(branch(seat, number) for number in range(3))))
        await seat.call("run")
        if len(seen) == 1:
            raise wbench.ProviderFault("503")

    [result] = wbench.resume(play_with(play, limit=1).path)[0].results
    assert seen[1] == seen[0] and seen[0][2] == ["2a", "The draft has 3 terms.", "2b0", "2b1"]
    assert (len(asked), result.calls) == (9, {"run": 2, "edit": 3})


def test_a_fault_in_one_branch_loses_no_reply_of_another(play_with):
    async def fail():
        raise wbench.ProviderFault("503")

    async def slow():
        await asyncio.sleep(0.05)
        return wbench.Turn()

    [result] = play_with(lambda seat: asyncio.wait_for(both(seat, slow, fail), 60), limit=1).results
    assert (result.ending, result.turns) == ("fault", 1)


async def both(seat, *asks):
    await asyncio.gather(*map(seat.turn, asks))


class Provider:
    """Rejects some puzzles, and everything once its allowance is used."""

    def __init__(self, bad=(), allowance=1000):
        self.bad, self.allowance, self.requests = bad, allowance, 0

    async def play(self, seat):
        await seat.call("edit", {"terms": [seat.briefing.data["target"]]})
        await seat.turn(functools.partial(self.ask, seat))

    async def ask(self, seat):
        self.requests += 1
        if seat.puzzle.id in self.bad or not self.allowance:
            raise wbench.RequestRejected(f"Rejected (request r{self.requests}).")
        self.allowance -= 1
        await asyncio.sleep(0.1)
        return wbench.Turn()


def endings(run):
    return [result.ending for result in run.results]


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_rejection_that_repeats_is_final_and_scores_what_was_saved(play_with, jobs):
    run = play_with(Provider(bad=["p.1"]).play, jobs=jobs)
    assert endings(run) == ["fault", "stopped", "stopped", "stopped"]
    [run] = wbench.resume(run.path)
    assert (endings(run)[0], run.errors, run.results[0].metrics["solved"]) == ("rejected", 0, 100)
    assert wbench.rescore(run.path)[0].results == run.results == wbench.resume(run.path)[0].results


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_spending_cap_repeats_too_and_is_never_final(play_with, jobs):
    provider = Provider(allowance=2)
    run = play_with(provider.play, jobs=jobs, repeats=2)
    for allowance, finished in ((0, 2), (2, 4), (0, 4), (9, 8)):
        provider.allowance = allowance
        [run] = wbench.resume(run.path)
        assert sorted(endings(run)) == ["fault"] * (8 - finished) + ["stopped"] * finished


@pytest.mark.parametrize(("repeats", "requests"), [(1, 4), (25, 10)])
def test_a_run_that_is_never_answered_is_a_mistake_and_leaves_nothing(play_with, tmp_path, repeats, requests):
    provider = Provider(allowance=0)
    with pytest.raises(wbench.UsageError, match="Rejected"):
        play_with(lambda seat: seat.turn(functools.partial(provider.ask, seat)), jobs=1, repeats=repeats)
    assert provider.requests == requests and not list((tmp_path / "run").iterdir())


def test_a_resumed_agent_meets_the_opening_that_its_replies_answer(play_with, monkeypatch):
    openings = []

    async def play(seat):
        openings.append((seat.instructions, seat.briefing.text))
        await seat.call("run")
        raise wbench.ProviderFault("503")

    run = play_with(play, limit=1)
    monkeypatch.setattr(SumSession, "instructions", lambda _: "Newer words.")
    monkeypatch.setattr(SumSession, "briefing", lambda _: "Newer words.")
    wbench.resume(run.path)
    assert openings[1] == openings[0]
