"""Results on standard output, progress on standard error. Nothing printed is read as markup or escapes."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import typer

from wbench._contract.results import Usage
from wbench._contract.text import printable
from wbench._scoring.intervals import Estimate
from wbench._store.folder import resume_command
from wbench._store.run import Run
from wbench.kit import plural

_ERRORS_SHOWN = 3
_ERROR_LENGTH = 400


def say(text: str = "", *, aside: bool = False) -> None:
    print(printable(text), file=sys.stderr if aside else sys.stdout, flush=True)


def say_json(row: Any) -> None:
    print(json.dumps(row), flush=True)


def say_table(rows: Sequence[Sequence[str]], align: str = "", indent: int = 0) -> None:
    """Print columns that are never cut or wrapped. `align` holds `>` for each right-aligned column."""
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = map("{:{}{}}".format, row, align.ljust(len(widths), "<"), widths)
        say(" " * indent + "  ".join(padded).rstrip())


def number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:z.1f}"


def as_typed(value: object) -> str:
    """An option's value as it is typed on the command line."""
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{estimate.low:z.1f} to {estimate.high:z.1f}"


def dollars(amount: float) -> str:
    return f"${amount:,.{2 if amount >= 1 else 4}f}"


def duration(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return f"{hours:,} h {minutes} min" if minutes else f"{hours:,} h"
    return f"{minutes} min" if seconds >= 60 else f"{seconds:.0f} s"


def cost(usage: Usage) -> str:
    """A cost that is partly unknown is shown as a lower bound."""
    known = usage.cost_at_least_usd
    amount = dollars(known)
    if usage.cost_usd is not None:
        return amount
    return f"at least {amount}" if known else "unknown"


def has_cost(usage: Usage) -> bool:
    """Whether a model was asked, even if its provider gave no counts."""
    return usage.tokens > 0 or usage.cost_usd != 0


def print_runs(runs: Sequence[Run], as_json: bool = False) -> None:
    """Print runs as `wbench eval` does, and exit with status 1 if episodes errored or are unfinished."""
    for index, run in enumerate(runs):
        if as_json:
            say_json(run.summary())
        else:
            if index:
                say()
            _print_run(run)
        _print_trouble(run)
    if any(run.errors or run.unfinished for run in runs):
        raise typer.Exit(1)


def _print_run(run: Run) -> None:
    manifest, summary, usage = run.shared_manifest, run.summary(), run.usage
    game = f"{manifest.game} ({manifest.variant})" if manifest.variant else manifest.game
    marks = f" ({', '.join(manifest.marks)})" if manifest.marks else ""
    say(f"{manifest.label}{marks} on {game}, suite {manifest.suite}")
    if about := run.game.suites.get(manifest.suite):
        say(about)
    say()
    rows = [
        (name, f"{estimate.mean:z.1f}", interval(estimate))
        for name, estimate in run.table.estimates().items()
        if run.table.metrics[name].headline or (run.table.metrics[name].total and estimate.mean)
    ]
    say_table([("metric", "value", "95% interval"), *rows], "<>>")
    say()
    endings = ", ".join(f"{count} {ending}" for ending, count in summary["endings"].items())
    trouble = f"{plural(run.errors, 'error')}, {plural(summary['resumes'], 'resume')}"
    facts = [("episodes", f"{len(run.results)} ({endings}), {trouble}")]
    if usage.tokens:
        tokens_in = f"{usage.input_tokens:,} in ({usage.cached_tokens:,} cached)"
        tokens_out = f"{usage.output_tokens:,} out ({usage.reasoning_tokens:,} reasoning)"
        facts.append(("tokens", f"{tokens_in}, {tokens_out}"))
    if has_cost(usage):
        facts.append(("cost", cost(usage)))
    if run.truncated_replies:
        facts.append(
            ("truncated", f"{plural(run.truncated_replies, 'reply', 'replies')} cut at the length limit")
        )
    if run.answered_by:
        facts.append(
            ("answered by", ", ".join(f"{name} ({count:,})" for name, count in run.answered_by.items()))
        )
    if manifest.why_unranked:
        facts.append(("not ranked", ", ".join(manifest.why_unranked)))
    options = {key: as_typed(value) for key, value in manifest.game_options.items()}
    if listed := [f"{key}={value}" for key, value in options.items() if value not in ("", "false")]:
        facts.append(("options", " ".join(listed)))
    if manifest.reference:
        facts.append(("reference", manifest.reference))
    say_table([*facts, ("run", str(run.path))])


def _print_trouble(run: Run) -> None:
    failed = [result for result in run.results if result.error]
    for result in failed[:_ERRORS_SHOWN]:
        say(f"{result.episode}: {result.error}"[:_ERROR_LENGTH], aside=True)
    if failed:
        say(f"Episodes with errors: {len(failed)}. Their logs are in {run.path / 'episodes'}.", aside=True)
    if run.unfinished or run.faults:
        say(f"Resume with: {resume_command(run.path)}", aside=True)
