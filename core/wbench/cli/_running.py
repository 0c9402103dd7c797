"""The commands that play episodes."""

from pathlib import Path
from typing import Annotated, Any

import typer

from wbench._contract.codec import to_json
from wbench._running import launch
from wbench._running.audit import Audit, audit
from wbench._running.budget import Budget
from wbench._running.growing import PlannedRun, plan_sweep
from wbench._running.plan import Settings, make_plan
from wbench._running.rescore import rescore
from wbench._store.folder import RunFolder, new_run_path
from wbench.cli import _flags as flags
from wbench.cli._dry_run import print_dry_run
from wbench.cli._flags import assignments, setting
from wbench.cli._output import print_runs, say, say_json
from wbench.cli._progress import run_progress
from wbench.kit import plural

app = typer.Typer()

_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run's or a sweep's folder.")]
_DIFFERENCES_SHOWN = 20
_Model = Annotated[str | None, setting("model", metavar="PROVIDER:NAME")]
_BaseUrl = Annotated[str | None, setting("base_url", metavar="URL")]
_Agent = Annotated[str | None, typer.Option(help="The agent; see wbench agents.")]
_Label = Annotated[str | None, setting("label", metavar="NAME")]
_MaxTurns = Annotated[int | None, setting("max_turns")]
_MaxTokens = Annotated[int | None, setting("max_tokens")]
_MaxEpisodeCost = Annotated[float | None, setting("max_episode_cost")]
_TurnSeconds = Annotated[float | None, setting("turn_seconds")]


@app.command("eval")
def evaluate(
    game: flags.GameFlag,
    model: _Model = None,
    base_url: _BaseUrl = None,
    agent: _Agent = None,
    label: _Label = None,
    suite: flags.SuiteFlag = None,
    puzzles: flags.PuzzlesFlag = None,
    limit: flags.LimitFlag = None,
    repeats: flags.RepeatsFlag = 1,
    seed: flags.SeedFlag = 0,
    jobs: Annotated[int, setting("jobs")] = Settings().jobs,
    minutes: flags.MinutesFlag = None,
    max_turns: _MaxTurns = None,
    max_tokens: _MaxTokens = None,
    max_episode_cost: _MaxEpisodeCost = None,
    max_cost: flags.MaxCostFlag = None,
    turn_seconds: _TurnSeconds = None,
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
        plan, path = make_plan(game, agent, Settings.configure(settings)), out or new_run_path("dry-run")
        print_dry_run([PlannedRun(plan, RunFolder(path), is_new=True)], Budget("sweep", path, None), as_json)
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
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE.toml]", help="The agents, games and settings.")
    ] = None,
    model: _Model = None,
    base_url: _BaseUrl = None,
    agent: _Agent = None,
    label: _Label = None,
    games: Annotated[
        list[str] | None, typer.Option("--game", help="Only this game. Repeat it for more.")
    ] = None,
    suite: flags.SuiteFlag = None,
    puzzles: flags.PuzzlesFlag = None,
    limit: flags.LimitFlag = None,
    repeats: Annotated[int | None, setting("repeats")] = None,
    seed: Annotated[int | None, setting("seed")] = None,
    jobs: Annotated[int | None, setting("jobs")] = None,
    minutes: flags.MinutesFlag = None,
    max_turns: _MaxTurns = None,
    max_tokens: _MaxTokens = None,
    max_episode_cost: _MaxEpisodeCost = None,
    max_cost: flags.MaxCostFlag = None,
    turn_seconds: _TurnSeconds = None,
    executor: Annotated[str | None, setting("executor")] = None,
    game_options: flags.GameOptionsFlag = None,
    agent_options: flags.AgentOptionsFlag = None,
    executor_options: flags.ExecutorOptionsFlag = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder, or a sweep to add to. By default under runs/."),
    ] = None,
    dry_run: flags.DryRunFlag = False,
    as_json: flags.JsonFlag = False,
) -> None:
    """Run a file's agents on its games, or one --model on every game. A sweep that exists goes on."""
    settings = _settings(locals(), "agent", "games")
    if dry_run:
        print_dry_run(*plan_sweep(file, settings, out), as_json)
        return
    with run_progress() as watcher:
        runs = launch.sweep(file, out=out, watcher=watcher, **settings)
    print_runs(runs, as_json)


@app.command("resume")
def resume(
    folder: _Folder,
    repeats: Annotated[
        int | None, typer.Option(help="Raise the episodes on each puzzle to this many.")
    ] = None,
    jobs: Annotated[int | None, setting("jobs")] = None,
    max_cost: flags.MaxCostFlag = None,
    executor: Annotated[str | None, setting("executor")] = None,
    executor_options: flags.ExecutorOptionsFlag = None,
    game_options: Annotated[
        list[str] | None,
        typer.Option(
            "-o", "--game-option", metavar="KEY=VALUE", help="Give again an option that names code."
        ),
    ] = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Finish a run or a sweep with its recorded configuration."""
    changes = _settings(locals())
    with run_progress() as watcher:
        runs = launch.resume(folder, watcher=watcher, **changes)
    print_runs(runs, as_json)


@app.command("rescore")
def rescore_command(
    folder: _Folder,
    check: Annotated[
        bool, typer.Option("--check", help="Only compare, and write nothing. Exit with 1 on a difference.")
    ] = False,
    game_options: flags.GameOptionsFlag = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Verify a run's solutions again, under a newer reference or an added scorer. Old results are kept."""
    if not check:
        print_runs(rescore(folder, assignments(game_options)), as_json)
        return
    audits = audit(folder, assignments(game_options))
    for each in audits:
        say_json(to_json(each)) if as_json else _print_audit(each)
    if any(each.differences for each in audits):
        raise typer.Exit(1)


def _print_audit(found: Audit) -> None:
    episodes, differences = plural(found.episodes, "judged episode"), found.differences
    if differences:
        count = plural(len(differences), "difference")
        say(f"{found.run} does not follow from its logs: {episodes}, {count}.")
    else:
        say(f"{found.run} follows from its logs: {episodes}, no difference.")
    for difference in differences[:_DIFFERENCES_SHOWN]:
        say("  " + " ".join(difference.split()))
    if len(differences) > _DIFFERENCES_SHOWN:
        say("  --json lists the rest.")
    for unchecked in found.unchecked:
        say("  Not checked: " + " ".join(unchecked.split()))


def _settings(arguments: dict[str, Any], *others: str) -> dict[str, Any]:
    """Those of a command's arguments that are settings or among the others, and that were given."""
    return {
        key: assignments(value) if key.endswith("_options") else value
        for key, value in arguments.items()
        if (key in Settings.option_fields() or key in others) and value is not None
    }
