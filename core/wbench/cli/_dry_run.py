"""What `--dry-run` prints: a summary, and each run's episodes and first prompt."""

import sys
from collections.abc import Sequence
from pathlib import Path

from wbench._contract.codec import to_json
from wbench._running.budget import Budget
from wbench._running.forecast import Forecast, forecast, preview
from wbench._running.growing import PlannedRun
from wbench.cli._output import dollars, duration, say, say_json, say_table
from wbench.kit import plural


def print_dry_run(runs: Sequence[PlannedRun], joint: Budget, as_json: bool) -> None:
    forecasts = forecast(runs, dict.fromkeys([Path("runs"), joint.path.parent]))
    if as_json:
        for each in forecasts:
            say_json(_as_json(each))
        return
    _print_summary(forecasts, joint)
    for each in forecasts:
        if each.specs:
            _print_run(each)
    if sys.stdout.isatty():  # The first summary has scrolled out of sight.
        say()
        _print_summary(forecasts, joint)


def _as_json(run: Forecast) -> dict[str, object]:
    plan = run.plan
    prompt, tools = preview(plan, next(iter(run.specs or plan.specs())))
    return {
        "game": plan.game.name,
        "suite": plan.suite,
        "agent": plan.label,
        "episodes": [spec.id for spec in run.specs],
        "tools": tools,
        "prompt": prompt,
        "worst_case_seconds": run.worst_case_seconds,
        "cost": to_json(run.cost),
    }


def _print_run(run: Forecast) -> None:
    plan, specs = run.plan, run.specs
    prompt, tools = preview(plan, specs[0])
    say(f"\n{plan.label} on {plan.game.name}, suite {plan.suite}: {plural(len(specs), 'episode')}")
    minutes = [plan.limits.minutes or plan.game.minutes(spec.puzzle) for spec in specs]
    say_table(
        [(spec.id, f"{m:g} min" if m else "") for spec, m in zip(specs, minutes, strict=True)], indent=2
    )
    say(f"\nTools: {', '.join(tools)}\n\nFirst prompt:\n\n{prompt}")


def _print_summary(forecasts: Sequence[Forecast], joint: Budget) -> None:
    episodes = sum(len(each.specs) for each in forecasts)
    finished = sum(len(each.plan.puzzles) * each.plan.repeats for each in forecasts) - episodes
    done = f", {finished:,} finished already" if finished else ""
    say(f"{plural(len(forecasts), 'run')}, {plural(episodes, 'episode')} to play{done}\n")
    rows = [
        (
            each.plan.label,
            each.plan.game.name,
            f"{len(each.specs):,}",
            _time(each.worst_case_seconds),
            _amount(each.cost.first_prompts_usd),
            _expected([each]),
            _amount(each.cost.limit_usd, "none"),
        )
        for each in forecasts
    ]
    titles = ("agent", "game", "episodes", "time at worst", "first prompts", "expected cost", "cost limit")
    total = [("all", "", f"{episodes:,}", *_totals(forecasts, joint))] if len(rows) > 1 or joint.limit else []
    say_table([titles, *rows, *total], "<<>>>>>")
    if sources := dict.fromkeys(
        str(each.cost.expected_from) for each in forecasts if each.cost.expected_from
    ):
        say(f"\nExpected costs go by the episodes of {', '.join(sources)}.")
    if any(each.cost.published_usd for each in forecasts):
        say("\nA range is that of the published models' costs, since this model has no earlier run.")


def _totals(forecasts: Sequence[Forecast], joint: Budget) -> tuple[str, str, str, str]:
    """Runs play at once, so the slowest sets the time."""
    times = [each.worst_case_seconds for each in forecasts]
    own = [each.cost.limit_usd for each in forecasts]
    limits = [] if None in own else [sum(filter(None, own))]
    if joint.limit is not None:
        limits.append(max(joint.limit - joint.spent - sum(each.spent_usd for each in forecasts), 0))
    return (
        _time(None if None in times else max(seconds or 0 for seconds in times)),
        _sum([each.cost.first_prompts_usd for each in forecasts]),
        _expected(forecasts),
        _amount(min(limits, default=None), "none"),
    )


def _expected(forecasts: Sequence[Forecast]) -> str:
    costs = [each.cost for each in forecasts]
    if not any(cost.published_usd for cost in costs):
        return _sum([cost.expected_usd for cost in costs])
    ranges = [cost.published_usd or (cost.expected_usd or 0,) * 2 for cost in costs]
    low, high = (sum(ends) for ends in zip(*ranges, strict=True))
    is_whole = all(cost.published_usd or cost.expected_usd is not None for cost in costs)
    return f"${low:,.0f} to ${high:,.0f}" + ("" if is_whole else " or more")


def _time(seconds: float | None) -> str:
    return "no limit" if seconds is None else duration(seconds)


def _amount(usd: float | None, otherwise: str = "unknown") -> str:
    return otherwise if usd is None else dollars(usd)


def _sum(amounts: Sequence[float | None]) -> str:
    known = sum(filter(None, amounts))
    if None not in amounts:
        return dollars(known)
    return f"at least {dollars(known)}" if known else "unknown"
