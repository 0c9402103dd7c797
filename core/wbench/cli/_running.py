"""The commands that play episodes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from wbench._episode.episode import Episode
from wbench._episode.seat import Seat
from wbench._running import launch
from wbench._running.plan import Plan, Settings, make_plan
from wbench._running.rescore import rescore
from wbench._running.sweep import read_sweep
from wbench.cli import _flags as flags
from wbench.cli._flags import assignments, setting
from wbench.cli._output import print_runs, say, say_json, say_table
from wbench.cli._progress import run_progress

app = typer.Typer()

_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run's or a sweep's folder.")]


@app.command("eval")
def evaluate(
    game: flags.GameFlag,
    model: Annotated[str | None, setting("model", metavar="PROVIDER:NAME")] = None,
    base_url: Annotated[str | None, setting("base_url", metavar="URL")] = None,
    agent: Annotated[str | None, typer.Option(help="The agent; see wbench agents.")] = None,
    suite: flags.SuiteFlag = None,
    puzzles: flags.PuzzlesFlag = None,
    limit: flags.LimitFlag = None,
    repeats: flags.RepeatsFlag = 1,
    seed: flags.SeedFlag = 0,
    jobs: Annotated[int, setting("jobs")] = Settings().jobs,
    minutes: flags.MinutesFlag = None,
    max_turns: Annotated[int | None, setting("max_turns")] = None,
    max_tokens: Annotated[int | None, setting("max_tokens")] = None,
    max_episode_cost: Annotated[float | None, setting("max_episode_cost")] = None,
    max_cost: flags.MaxCostFlag = None,
    turn_seconds: Annotated[float | None, setting("turn_seconds")] = None,
    executor: Annotated[str, setting("executor")] = "local",
    game_options: flags.GameOptionsFlag = None,
    agent_options: flags.AgentOptionsFlag = None,
    executor_options: flags.ExecutorOptionsFlag = None,
    out: flags.OutFlag = None,
    dry_run: flags.DryRunFlag = False,
    as_json: flags.JsonFlag = False,
) -> None:
    """Run an agent on a game and score it. With no --model or --agent, a baseline plays offline."""
    settings = _settings(locals())
    if dry_run:
        _print_dry_run([make_plan(game, agent, Settings.configure(settings))], as_json)
        return
    with run_progress() as watcher:
        run = launch.evaluate(game, agent, out=out, watcher=watcher, **settings)
    if agent is None and "model" not in run.manifest.agent_options:
        say(
            f"No --model or --agent was given, so the keyless baseline {run.manifest.agent} played.",
            aside=True,
        )
    print_runs([run], as_json)


@app.command("sweep")
def sweep(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="The agents, games and settings.")],
    out: flags.OutFlag = None,
    dry_run: flags.DryRunFlag = False,
    as_json: flags.JsonFlag = False,
) -> None:
    """Run several agents on several games, one run for each pair."""
    if dry_run:
        _print_dry_run(read_sweep(file)[0].values(), as_json)
        return
    with run_progress() as watcher:
        runs = launch.sweep(file, out=out, watcher=watcher)
    print_runs(runs, as_json)


@app.command("resume")
def resume(
    folder: _Folder,
    jobs: Annotated[int | None, setting("jobs")] = None,
    max_cost: flags.MaxCostFlag = None,
    executor: Annotated[str | None, setting("executor")] = None,
    executor_options: flags.ExecutorOptionsFlag = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Finish a run or a sweep with its recorded configuration."""
    changes = _settings(locals())
    with run_progress() as watcher:
        runs = launch.resume(folder, watcher=watcher, **changes)
    print_runs(runs, as_json)


@app.command("rescore")
def rescore_command(
    folder: _Folder, game_options: flags.GameOptionsFlag = None, as_json: flags.JsonFlag = False
) -> None:
    """Verify a run's solutions again, under a newer reference or an added scorer. Old results are kept."""
    print_runs(rescore(folder, assignments(game_options)), as_json)


def _settings(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that are settings and were given."""
    return {
        key: assignments(value) if key.endswith("_options") else value
        for key, value in arguments.items()
        if key in Settings.option_fields() and value is not None
    }


def _print_dry_run(plans: Iterable[Plan], as_json: bool) -> None:
    for plan in plans:
        specs = list(plan.specs())
        prompt, tools = plan.agent.preview(Seat(Episode(specs[0])))
        if as_json:
            about = {"game": plan.game.name, "suite": plan.suite, "agent": plan.agent.label}
            say_json(about | {"episodes": [spec.id for spec in specs], "tools": tools, "prompt": prompt})
            continue
        say(f"{plan.agent.label} on {plan.game.name}, suite {plan.suite}: {len(specs)} episodes")
        minutes = [plan.limits.minutes or plan.game.minutes(spec.puzzle) for spec in specs]
        rows = [(spec.id, f"{m:g} min" if m else "") for spec, m in zip(specs, minutes, strict=True)]
        say_table(rows, indent=2)
        say(f"\nTools: {', '.join(tools)}\n\nFirst prompt:\n\n{prompt}\n")
