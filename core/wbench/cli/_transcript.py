"""`wbench log`: an episode's transcript at the terminal."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from wbench._contract.codec import from_json, to_json
from wbench._contract.errors import UsageError, unknown
from wbench._contract.results import Result, Usage
from wbench._store.files import DAMAGE
from wbench._store.run import Run
from wbench.cli import _flags as flags
from wbench.cli._output import cost, number, say, say_json
from wbench.kit import plural

app = typer.Typer()

_PRIVATE_FIELDS = ("state", "records")


@app.command("log")
def log_command(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    puzzle: Annotated[str, typer.Argument(metavar="PUZZLE", help="A puzzle's id, or an episode's.")],
    repeat: Annotated[int, typer.Option(min=0, help="Which repeat, counted from 0.")] = 0,
    as_json: flags.JsonFlag = False,
) -> None:
    """Print an episode's transcript."""
    run = Run(folder)
    result = _find_episode(run, puzzle, repeat)
    played = next(each for each in run.puzzles if each.id == result.puzzle)
    events = list(run.events(result.episode))
    if not events:
        say(f"The episode {result.episode} has no log yet.", aside=True)
    for index, event in enumerate(events, 1):
        data = run.game.redact(played, {k: v for k, v in event.data.items() if k not in _PRIVATE_FIELDS})
        if as_json:
            say_json({"kind": event.kind, "seconds": event.seconds, **data})
            continue
        try:
            for title, body in _entries(event.kind, data):
                _print_entry(event.seconds, title, body)
        except DAMAGE as error:
            raise UsageError(f"Event {index} of the log of {result.episode} is damaged: {error}") from None
    if result.is_finished and not as_json:
        verdicts = run.game.redact(played, to_json(result.verdicts))
        _print_entry(
            result.seconds, f"judged: reward {result.reward:.3g}", "\n".join(map(_verdict, verdicts))
        )


def _find_episode(run: Run, name: str, repeat: int) -> Result:
    repeats = [result for result in run.results if result.puzzle == name]
    if repeats and repeat >= len(repeats):
        raise UsageError(f"{run.path} has {plural(len(repeats), 'repeat')}, counted from 0.")
    found = repeats[repeat] if repeats else next((r for r in run.results if r.episode == name), None)
    if found is None:
        raise UsageError(unknown("puzzle", name, [puzzle.id for puzzle in run.puzzles]))
    return found


def _print_entry(seconds: float, title: str, body: str) -> None:
    """Every line of the body is indented, so that none can pass for a title."""
    minutes, seconds = divmod(int(seconds), 60)
    say(f"[{minutes}:{seconds:02}] {' '.join(title.split())}")
    for line in body.splitlines():
        say(f"    {line}".rstrip())


def _entries(kind: str, data: Any) -> Iterator[tuple[str, str]]:
    """Titles with their bodies."""
    if kind == "start":
        if data["instructions"]:
            yield "instructions", data["instructions"]
        yield "briefing", _observation(data)
    elif kind == "turn":
        if data["reasoning"]:
            yield "reasoning", data["reasoning"]
        cut = ", cut at the length limit" if data.get("truncated") else ""
        yield f"model: {_usage(data)}{cut}", data["text"]
    elif kind == "call":
        yield f"call {data['tool']}", _arguments(data["arguments"])
        yield "refused" if data.get("is_error") else "result", _observation(data)
    elif kind == "spend":
        yield f"a request gave no reply: {_usage(data)}", ""
    elif kind == "note":
        yield f"note: {data['topic']}", data["text"]
    elif kind == "resume":
        yield "resumed", ""
    elif kind == "end":
        yield f"end: {data['ending']}", data.get("traceback") or data.get("error") or data.get("cause") or ""


def _observation(data: Any) -> str:
    pictures = [f"({plural(len(data['images']), 'picture')})"] if data.get("images") else []
    return "\n".join([data["text"], *pictures])


def _arguments(arguments: Any) -> str:
    """Texts are shown as they are, since they are often programs."""

    def shown(value: Any) -> str:
        if not isinstance(value, str):
            return json.dumps(value, ensure_ascii=False)
        return f"\n{value}".replace("\n", "\n  ") if "\n" in value else value

    if not isinstance(arguments, dict):
        return shown(arguments)
    return "\n".join(f"{name}: {shown(value)}" for name, value in arguments.items())


def _usage(data: Any) -> str:
    usage = from_json(data["usage"], Usage)
    return f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out, cost {cost(usage)}"


def _verdict(verdict: Any) -> str:
    scores = [f"{name} {number(value)}" for name, value in (verdict["score"] or {}).items()]
    standing = verdict["standing"] if verdict["standing"] != "clean" else ""
    return ", ".join(filter(None, [verdict["status"], standing, *scores, verdict["message"]]))
