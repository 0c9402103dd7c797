"""A budget buys finished episodes of every game, and the forecast holds when conversations grow."""

import asyncio
import functools
import itertools
import random
import secrets

import attrs
import pytest

import wbench
from tests import toy

STEP = ("--turn-seconds", 60)


@attrs.frozen
class Long(toy.Sums):
    """Its puzzles allow 10, 20 and 40 turns of a minute."""

    name = "long"
    unseen_options = {"secret": True}  # noqa: RUF012

    secret: bool = wbench.option(False, "Draw a key.")
    key: int | None = wbench.option(None, "Stands for a seed.", secret=True)

    def settled(self):
        return attrs.evolve(self, key=secrets.randbits(60)) if self.secret and not self.key else self

    def puzzles(self, suite):
        minutes = itertools.islice(itertools.cycle([10, 20, 40]), 30)
        return [
            wbench.Puzzle(f"q{n:02}", {"target": 12}, groups={"difficulty": str(m)}, minutes=m)
            for n, m in enumerate(minutes)
        ]

    def published(self):
        return wbench.Published("A paper", "default", costs={"Cheap": 1, "Dear": 7})


@attrs.frozen
class Short(toy.Sums):
    name = "short"
    style = wbench.PlayStyle()

    def puzzles(self, suite):
        return [wbench.Puzzle(f"s{n:03}", {"target": 12}) for n in range(300)]


@attrs.frozen
class Unready(toy.Sums):
    name = "unready"

    def check_ready(self):
        raise wbench.UsageError("Build its library.")


@attrs.frozen
class Talker(wbench.Agent):
    """Each reply costs more than the last. Episodes differ by up to a factor of two."""

    name = "talker"

    model: str = wbench.option("mock", "Its name.")

    def price_tokens(self, input_tokens, output_tokens):
        return input_tokens * 1e-5

    async def play(self, seat):
        size = random.Random(seat.puzzle.id).uniform(0.7, 1.4)
        for turn in itertools.count(1) if seat.seconds_allowed else [30]:
            await seat.turn(functools.partial(self.ask, 0.01 * size * turn))

    async def ask(self, usd):
        await asyncio.sleep(0)
        return wbench.Turn(usage=wbench.Usage(10, 0, 5, 0, usd))


class Hooks:
    @staticmethod
    @wbench.hookimpl
    def wbench_games():
        return [Long, Short, Unready]

    @staticmethod
    @wbench.hookimpl
    def wbench_agents():
        return [Talker]


@pytest.fixture
def sweep(plugin, cli):
    plugin(Hooks)

    def run(*flags, games=("long", "short")):
        named = (word for game in games for word in ("--game", game))
        return cli("sweep", "--agent", "talker", *named, *STEP, *flags)

    return run


def spent(runs, finished_only=False):
    return sum(r.usage.cost_usd for run in runs for r in run.results if r.is_finished or not finished_only)


@pytest.mark.parametrize("jobs", [1, 8])
@pytest.mark.parametrize("limit", [25, 50, 100])
def test_the_money_goes_into_finished_episodes_of_every_game(sweep, jobs, limit):
    sweep("--max-cost", limit, "--jobs", jobs, "--out", "out")
    runs = wbench.load_runs("out")
    assert 0.9 * limit < spent(runs) < limit + 1
    assert spent(runs, finished_only=True) >= 0.85 * spent(runs)
    for run in runs:
        assert spent([run]) > 0.3 * limit
        assert run.cost_limit_reached == f"the sweep's cost limit of ${limit}"


def test_the_same_command_with_a_higher_limit_goes_on_with_the_same_secret(sweep):
    sweep("--max-cost", 10)
    before = wbench.Run("runs/sweep-talker/long-talker")
    assert sweep("--max-cost", 1000).exit_code == 0
    after = wbench.Run(before.path)
    assert before.manifest.game_options["key"] and before.manifest.game_options == after.manifest.game_options
    assert after.results[0] == before.results[0] and after.cost_limit_reached is None


def test_a_game_that_is_not_ready_is_skipped_with_a_line(sweep, caplog):
    assert [row["game"] for row in sweep("--limit", 1, "--json", games=["unready", "short"]).rows] == [
        "short"
    ]
    assert "unready is skipped. Build its library." in caplog.text
    assert "No game can be played. unready" in sweep(games=["unready"]).stderr


def test_without_games_it_takes_every_installed_one(sweep):
    rows = sweep("--limit", 1, "--dry-run", "--json", games=[]).rows
    assert {row["game"] for row in rows} == wbench.registry().games().keys() - {"unready"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--model or --agent"),
        (["s.toml", "--seed", 1], "Put seed into it"),
        (["--agent", "x", "-o", "y=1"], "'y'"),
    ],
)
def test_misuse_is_refused(cli, arguments, message):
    done = cli("sweep", *arguments)
    assert done.exit_code == 2 and message in done.stderr


@pytest.mark.parametrize("first", [("--puzzle", "q00", "--puzzle", "q03"), ("--limit", 3, "--max-turns", 5)])
def test_short_episodes_forecast_long_ones(sweep, first):
    sweep(*first, "--out", "runs/trial", games=["long"])
    [plan] = sweep("--dry-run", "--json", games=["long"]).rows
    [played] = sweep("--json", games=["long"]).rows
    assert plan["cost"]["expected_usd"] == pytest.approx(played["usage"]["cost_usd"], rel=0.3)


def test_a_stop_says_what_the_rest_would_cost(sweep, caplog):
    [stopped] = sweep("--max-cost", 5, "--json", games=["long"]).rows
    forecast = float(caplog.text.partition("would cost about $")[2].partition(". ")[0])
    [whole] = sweep("--json", games=["long"]).rows
    assert forecast == pytest.approx(whole["usage"]["cost_usd"] - stopped["usage"]["cost_usd"], rel=0.3)


def test_before_a_first_run_the_published_costs_give_a_range(sweep):
    [plan] = sweep("--dry-run", "--json", games=["long"]).rows
    assert plan["cost"]["published_usd"] == pytest.approx([30, 210])
    assert "$30 to $210 or more" in sweep("--dry-run").stdout


def test_play_follows_the_fair_order_also_on_resuming_and_a_stop_gives_an_estimate(sweep, cli, monkeypatch):
    order = tuple(f"q{n:02}" for n in reversed(range(30)))
    monkeypatch.setattr(Long, "published", lambda _: wbench.Published("A paper", "default", order=order))
    [stopped] = sweep(
        "--limit", 9, "--max-cost", 12, "--jobs", 1, "--out", "out", "--json", games=["long"]
    ).rows
    assert stopped["estimate"]["puzzles"] == 9 - stopped["unfinished"] > 0
    cli("resume", "out", "--max-cost", 25)
    [run] = wbench.load_runs("out")
    finished = [result.puzzle for result in run.results if result.is_finished]
    assert stopped["estimate"]["puzzles"] < len(finished) < 9 and finished == sorted(order[: len(finished)])
    assert list(run.table.by_puzzle("solved")) == finished
    assert sweep("--out", "out", "--json", games=["long"]).rows[0]["estimate"] is None
