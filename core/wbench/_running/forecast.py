"""What is left to play, and the time and money that it may take. Nothing is spent or written."""

import contextlib
import heapq
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import attrs

from wbench._contract.errors import UsageError
from wbench._contract.game import load_suite
from wbench._episode.episode import Episode
from wbench._episode.ledger import Ledger
from wbench._episode.seat import Seat
from wbench._episode.spec import EpisodeSpec
from wbench._running.costs import CostModel, spec_seconds
from wbench._running.growing import PlannedRun
from wbench._running.plan import Plan
from wbench._running.resuming import open_specs
from wbench._store.files import DAMAGE
from wbench._store.folder import RunFolder
from wbench._store.manifest import Manifest

_CHARACTERS_PER_TOKEN = 4
_PROMPTS_SAMPLED = 10


@attrs.frozen(kw_only=True)
class CostForecast:
    """In US dollars. None is unknown.

    Attributes:
        first_prompts_usd: The input of each new episode's first request, from its length.
        limit_usd: What the run's own limits still allow. Replies in flight come on top.
        expected_usd: By each episode's limits, and what replies cost in the earlier run `expected_from`.
        published_usd: Without such a run, the least and the most that the published models would cost.
    """

    first_prompts_usd: float | None = 0.0
    limit_usd: float | None = 0.0
    expected_usd: float | None = 0.0
    expected_from: Path | None = None
    published_usd: tuple[float, float] | None = None


@attrs.frozen(kw_only=True)
class Forecast:
    """One run's open episodes. `worst_case_seconds` is None if no clock limits them."""

    plan: Plan
    specs: Sequence[EpisodeSpec]
    worst_case_seconds: float | None
    spent_usd: float
    cost: CostForecast


def forecast(runs: Sequence[PlannedRun], folders: Iterable[Path]) -> list[Forecast]:
    """`folders` are where earlier runs and sweeps may lie."""
    earlier = dict(_stored_runs(folders))
    return [_forecast(run, earlier) for run in runs]


def seconds_allowed(spec: EpisodeSpec) -> float | None:
    """An episode's limit in real time. A virtual clock sets none."""
    return None if spec.limits.turn_seconds else spec_seconds(spec)


def seconds_to_play(durations: Iterable[float | None], jobs: int) -> float | None:
    """How long episodes take when each job begins the next one as soon as it is free."""
    free_at = [0.0] * jobs
    for seconds in durations:
        if seconds is None:
            return None
        heapq.heapreplace(free_at, free_at[0] + max(seconds, 0))
    return max(free_at)


def preview(plan: Plan, spec: EpisodeSpec) -> tuple[str, list[str]]:
    """An episode's first prompt, and the names of its tools."""
    return plan.agent.preview(Seat(Episode(spec)))


def _forecast(run: PlannedRun, earlier: dict[RunFolder, Manifest]) -> Forecast:
    plan, folder = run.plan, run.folder
    specs = plan.open_specs([]) if run.is_new else open_specs(plan, folder)
    logged = set() if run.is_new else folder.logged_episodes()
    begun = {spec.id: Ledger(folder.events(spec.id)) for spec in specs if spec.id in logged}
    used = {episode: ledger.seconds for episode, ledger in begun.items()}
    allowed = ((spec, seconds_allowed(spec)) for spec in specs)
    left = (None if seconds is None else seconds - used.get(spec.id, 0) for spec, seconds in allowed)
    spent = 0.0 if run.is_new else folder.spent_usd()
    spent_on_open = sum(ledger.bill.reply_usd for ledger in begun.values())
    limits = [plan.max_cost - spent] if plan.max_cost else []
    if each := _episode_limit_usd(plan):
        limits.append(each * len(specs) - spent_on_open)
    source, expected = _expected_usd(run, specs, begun, earlier)
    asked = {episode for episode, ledger in begun.items() if ledger.model_turns}
    cost = CostForecast(
        first_prompts_usd=_first_prompts_usd(plan, [spec for spec in specs if spec.id not in asked]),
        limit_usd=max(min(limits), 0.0) if limits else None,
        expected_usd=expected,
        expected_from=source,
        published_usd=None if source else _published_usd(plan, specs),
    )
    return Forecast(
        plan=plan,
        specs=specs,
        worst_case_seconds=seconds_to_play(left, plan.episodes_at_once),
        spent_usd=spent,
        cost=cost if specs else CostForecast(),
    )


def _episode_limit_usd(plan: Plan) -> float | None:
    """A limit on tokens is priced as if all were output, which is the dearer kind."""
    by_tokens = plan.agent.price_tokens(0, plan.limits.tokens) if plan.limits.tokens else None
    return min(filter(None, (plan.limits.cost_usd, by_tokens)), default=None)


def _first_prompts_usd(plan: Plan, specs: Sequence[EpisodeSpec]) -> float | None:
    if plan.agent.price_tokens(0, 0) is None:
        return None
    prompts = (preview(plan, spec)[0] for spec in specs[:: len(specs) // _PROMPTS_SAMPLED + 1])
    prices = [plan.agent.price_tokens(len(prompt) // _CHARACTERS_PER_TOKEN, 0) or 0 for prompt in prompts]
    return fmean(prices) * len(specs) if prices else 0.0


def _expected_usd(
    planned: PlannedRun,
    specs: Sequence[EpisodeSpec],
    begun: Iterable[str],
    earlier: dict[RunFolder, Manifest],
) -> tuple[Path | None, float | None]:
    """From the most similar run of the same agent and model on the same game, and then the newest."""
    plan, options = planned.plan, planned.plan.agent.options()

    def likeness(folder: RunFolder) -> tuple[list[bool], str]:
        run = earlier[folder]
        same_options = [run.agent_options == options, run.game_options == plan.game.options()]
        return [
            folder == planned.folder,
            *same_options,
            run.limits == plan.limits,
            run.suite == plan.suite,
        ], run.created

    wanted = (plan.game.name, plan.agent.name, options.get("model"))
    alike = [
        f for f, run in earlier.items() if (run.game, run.agent, run.agent_options.get("model")) == wanted
    ]
    for folder in sorted(alike, key=likeness, reverse=True):
        costs = CostModel(earlier[folder].limits, plan.game.style.ended_by == "clock")
        with contextlib.suppress(UsageError, *DAMAGE):
            costs.read_logs(folder, begun if folder == planned.folder else ())
            if folder != planned.folder:
                costs.open.clear()  # They are another run's episodes, under the same ids.
            if costs.has_prices and (expected := costs.rest_usd(specs)) is not None:
                return folder.path, expected
    return None, None


def _published_usd(plan: Plan, specs: Sequence[EpisodeSpec]) -> tuple[float, float] | None:
    """A published cost is a mean over that suite's episodes, so it is scaled by the time that they had."""
    game, published = plan.game, plan.game.published()
    if not (published and published.costs and plan.agent.options().get("model")):
        return None
    episodes: float = len(specs)
    seconds = [spec_seconds(spec) for spec in specs]
    if all(seconds) and published.suite in game.suites:
        minutes = fmean(puzzle.minutes or 0 for puzzle in load_suite(game, published.suite))
        episodes = sum(filter(None, seconds)) / (60 * minutes) if minutes else episodes
    return min(published.costs.values()) * episodes, max(published.costs.values()) * episodes


def _stored_runs(folders: Iterable[Path]) -> Iterator[tuple[RunFolder, Manifest]]:
    for parent in folders:
        for file in sorted([*parent.glob("*/run.json"), *parent.glob("*/*/run.json")]):
            with contextlib.suppress(UsageError):  # A damaged run elsewhere is no reason to refuse this one.
                yield RunFolder(file.parent), RunFolder(file.parent).manifest()
