"""`wbench mcp` and `wbench play`: runs whose agent is at the other end of standard input."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

import wbench
from wbench import cli
from wbench_adapters.bridging.stdin import PlayerLeft

_LabelFlag = Annotated[str | None, typer.Option(metavar="NAME", help="The player's name in the results.")]
_ResumeFlag = Annotated[
    bool, typer.Option("--resume", help="If --out holds a run, go on with it as it was configured.")
]


_Watcher = Callable[[wbench.Progress], None]


@contextlib.contextmanager
def _serving_mcp(watcher: _Watcher) -> Iterator[_Watcher]:
    """Answer the client from the start, and list the tools as soon as the run has a folder."""
    wbench.require_extra("mcp", "mcp")
    from wbench_adapters.mcp.stdio import connected

    with connected() as connection:
        learn_once = functools.cache(lambda folder: connection.suite.learn_tools(wbench.Run(folder)))

        def watch(progress: wbench.Progress) -> None:
            watcher(progress)
            learn_once(progress.folder)

        yield watch


def _command(agent: str, *, owns_stdout: bool) -> Callable[..., None]:
    def command(
        game: cli.GameFlag,
        suite: cli.SuiteFlag = None,
        puzzles: cli.PuzzlesFlag = None,
        limit: cli.LimitFlag = None,
        repeats: cli.RepeatsFlag = 1,
        seed: cli.SeedFlag = 0,
        minutes: cli.MinutesFlag = None,
        game_options: cli.GameOptionsFlag = None,
        label: _LabelFlag = None,
        out: cli.OutFlag = None,
        resume: _ResumeFlag = False,
        as_json: cli.JsonFlag = False,
    ) -> None:
        if resume and out is None:
            raise wbench.UsageError("--resume needs --out.")
        reports: list[wbench.Progress] = []
        watching = _serving_mcp if owns_stdout else contextlib.nullcontext
        with contextlib.suppress(PlayerLeft), watching(reports.append) as watcher:
            if resume and out and (out / "run.json").exists():
                _require_own_run(out, game, agent)
                wbench.resume(out, watcher=watcher)
            else:
                wbench.evaluate(
                    game,
                    agent,
                    suite=suite,
                    puzzles=puzzles or (),
                    limit=limit,
                    repeats=repeats,
                    seed=seed,
                    minutes=minutes,
                    game_options=cli.assignments(game_options),
                    agent_options={"label": label} if label else {},
                    out=out,
                    watcher=watcher,
                )
        folder = Path(reports[0].folder)
        if not (folder / "run.json").exists():
            print("Nothing was played, so no run was kept.", file=sys.stderr)
            return
        with contextlib.redirect_stdout(sys.stderr if owns_stdout else sys.stdout):
            cli.print_runs(wbench.load_runs(folder), as_json)

    return command


def _require_own_run(folder: Path, game: str, agent: str) -> None:
    manifest = wbench.Run(folder).manifest
    if (manifest.game, manifest.agent) != (game, agent):
        raise wbench.UsageError(
            f"{folder} holds a run of the agent {manifest.agent} on {manifest.game}. Choose another --out."
        )


app = typer.Typer()
app.command("play", help="Play a game at the terminal, and be scored like any agent.")(
    _command("person", owns_stdout=False)
)
app.command("mcp", help="Serve a suite to an MCP client, such as a coding agent, over standard input.")(
    _command("mcp", owns_stdout=True)
)
