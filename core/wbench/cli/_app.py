"""The command line's entry point: its commands, and how trouble becomes an exit status."""

import gc
import logging
import os
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from wbench._contract.errors import UsageError
from wbench._contract.text import printable
from wbench._registry import registry
from wbench.cli import (
    _authoring,
    _improving,
    _listing,
    _running,
    _scoring,
    _status,
    _transcript,
    _verifying,
    _warming,
)
from wbench.cli._output import say

_MISUSE = 2
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # At Python's 700, collecting is a quarter of reading a large run.


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        if not gc.isenabled():
            gc.freeze()
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            gc.enable()
        try:
            return super().invoke(ctx)
        except (UsageError, KeyboardInterrupt) as stop:
            is_misuse = isinstance(stop, UsageError)
            notes = getattr(stop, "__notes__", ())
            say(" ".join([f"Error: {stop}" if is_misuse else "Interrupted.", *notes]), aside=True)
            raise typer.Exit(_MISUSE if is_misuse else _INTERRUPTED) from None


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"wbench {registry().versions['wbench']}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Measure how well agents solve and then optimise puzzles. Try: wbench eval --game sparc"""


def build_app() -> typer.Typer:
    """The whole command line, with the plugins' commands."""
    app = typer.Typer(
        name="wbench",
        cls=_Commands,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    own = [
        _running.app,
        _status.app,
        _transcript.app,
        _scoring.app,
        _verifying.app,
        _improving.app,
        _listing.app,
        _authoring.app,
        _warming.app,
    ]
    taken = [c.name or getattr(c.callback, "__name__", "") for part in own for c in part.registered_commands]
    for part in [*own, *registry().commands(taken)]:
        app.add_typer(part)
    return app


def _interrupt(*_: object) -> None:
    signal.raise_signal(signal.SIGINT)


def main() -> None:
    """Run the command line as a program, with its handling of signals and warnings."""
    gc.disable()  # Loading makes many objects and no garbage. `_Commands.invoke` turns it on again.
    log = logging.getLogger("wbench")
    log.addHandler(_Warnings())
    log.setLevel(logging.INFO)
    log.propagate = False
    # A script's background job starts with SIGINT ignored, and SIGTERM would then be ignored too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, _interrupt)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, _interrupt)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        build_app()()
    except SystemExit as exit:
        if exit.code == _INTERRUPTED:
            os._exit(_INTERRUPTED)  # A normal exit would wait for simulations that are still on threads.
        raise
    finally:
        gc.freeze()  # Else Python searches every loaded library for cycles on its way out.
