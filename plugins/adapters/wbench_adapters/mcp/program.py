"""One episode played by a program of the user's."""

import asyncio
import contextlib
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from wbench import ProviderFault, Seat, UsageError, printable
from wbench_adapters.mcp import sandbox
from wbench_adapters.mcp.answers import paths_with_answers
from wbench_adapters.mcp.process import ProcessState, first_of, running
from wbench_adapters.mcp.server import serve_http
from wbench_adapters.mcp.services import EpisodeService

_MAX_CAUSE_LENGTH = 500


class Stage:
    """What a program needs to play an episode, for an `async with` block.

    Attributes:
        url: The episode's MCP server.
        folder: A temporary folder for the program's settings. `scratch` is an empty one in it.
    """

    def __init__(self, seat: Seat, *, in_sandbox: bool, idle_seconds: float, is_metered: bool) -> None:
        self._seat, self._in_sandbox, self._idle_seconds = seat, in_sandbox, idle_seconds
        self._service = EpisodeService(seat, is_metered=is_metered)
        self._closing = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        temporary = tempfile.TemporaryDirectory(prefix="wbench-", ignore_cleanup_errors=True)
        self.folder = Path(self._closing.enter_context(temporary))
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        self.url = await self._closing.enter_async_context(serve_http(self._service))
        return self

    async def __aexit__(self, *_: object) -> None:
        with self._seat.paused():
            await self._closing.aclose()

    async def run(
        self,
        words: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        *,
        nests_a_sandbox: bool = False,
    ) -> None:
        """Start the program in `folder`, and wait for its end. Its failure is a `ProviderFault`."""
        seat, service, state = self._seat, self._service, ProcessState()
        launcher: list[str] = []
        if self._in_sandbox:
            covered = await asyncio.to_thread(paths_with_answers, seat.game, seat.run_folder)
            launcher = await asyncio.to_thread(
                sandbox.launcher, covered, Path(words[0]), folder, nests_a_sandbox
            )
        try:
            async with running(
                words, state, folder=folder, environment=environment, launcher=launcher
            ) as process:
                try:
                    has_exited = await self._wait_for_exit(state)
                finally:
                    self._closing.enter_context(seat.paused())  # Clearing up is not the player's time.
        finally:
            if output := state.output():
                seat.note("output", output)
        code = process.get_returncode() if has_exited else None
        if code and self._in_sandbox and not service.calls and (cause := sandbox.failure_to_start(output)):
            raise UsageError(f"Cannot start {words[0]}: {cause}.")
        service.log_unknown_cost()
        if (failure := _failure(code, service.calls)) and not seat.over:
            raise ProviderFault(f"{Path(words[0]).name} {failure}. {_end_of(output)}")

    async def _wait_for_exit(self, state: ProcessState) -> bool:
        """False if the program falls silent first. That ends its episode, unless it has never called."""
        service, idle_seconds = self._service, self._idle_seconds
        seconds = min(idle_seconds, self._seat.seconds_left or idle_seconds)  # The clock has yet to start.
        while await first_of(state.exited, service.called, within_seconds=seconds):
            if state.exited.is_set():
                return True
            service.called.clear()
            seconds = idle_seconds
        if service.calls:
            await self._seat.end("idle")
        return False


def _failure(code: int | None, calls: int) -> str | None:
    """What went wrong, if anything. `code` is None for a program that had to be stopped."""
    if code:
        return f"exited with status {code}" if code > 0 else f"was killed by signal {-code}"
    if not calls:
        return "made no call in the time allowed" if code is None else "ended without one call"
    return None


def _end_of(output: str) -> str:
    """On one line, for a summary."""
    end = " ".join(output.split())[-_MAX_CAUSE_LENGTH:]
    return f"Its output ends: {printable(end)}" if end else "It printed nothing."
