"""One episode played by a program of the user's."""

import asyncio
import contextlib
import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from wbench import ProviderFault, Seat, UsageError, printable
from wbench_adapters.mcp import sandbox
from wbench_adapters.mcp.answers import paths_with_answers
from wbench_adapters.mcp.process import ProcessState, first_of, running
from wbench_adapters.mcp.server import serve_http
from wbench_adapters.mcp.services import EPISODE_PROMPT, UNKNOWN_COST, EpisodeService

_PLACEHOLDER = re.compile(r"\{(url|config|prompt)\}")
_MAX_CAUSE_LENGTH = 500


async def play_by_program(
    seat: Seat, words: Sequence[str], *, in_scratch: bool, in_sandbox: bool, idle_seconds: float
) -> None:
    service, state = EpisodeService(seat), ProcessState()
    covered = await asyncio.to_thread(paths_with_answers, seat.game, seat.run_folder) if in_sandbox else None
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        url = await stack.enter_async_context(serve_http(service))
        config, scratch = folder / "mcp.json", folder / "scratch"
        config.write_text(json.dumps({"mcpServers": {"wbench": {"type": "http", "url": url}}}))
        scratch.mkdir()
        values = {"url": url, "config": str(config), "prompt": EPISODE_PROMPT}
        try:
            async with running(
                [_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in words],
                state,
                folder=scratch if in_scratch else Path.cwd(),
                variables={f"WBENCH_MCP_{name.upper()}": value for name, value in values.items()},
                covered=covered,
            ) as process:
                try:
                    has_exited = await _wait_for_exit(service, state, idle_seconds)
                finally:
                    stack.enter_context(seat.paused())  # Clearing up is not the player's time.
        finally:
            if output := state.output():
                seat.note("output", output)
    code = process.get_returncode() if has_exited else None
    if code and in_sandbox and not service.calls and (cause := sandbox.failure_to_start(output)):
        raise UsageError(f"Cannot start {words[0]}: {cause}.")
    if not service.has_moves:
        seat.spend(UNKNOWN_COST)
    if (failure := _failure(code, service.calls)) and not seat.over:
        raise ProviderFault(f"{Path(words[0]).name} {failure}. {_end_of(output)}")


async def _wait_for_exit(service: EpisodeService, state: ProcessState, idle_seconds: float) -> bool:
    """False if the program falls silent first. That ends its episode, unless it has never called."""
    seconds = min(idle_seconds, service.seat.seconds_left or idle_seconds)  # The clock has yet to start.
    while await first_of(state.exited, service.called, within_seconds=seconds):
        if state.exited.is_set():
            return True
        service.called.clear()
        seconds = idle_seconds
    if service.calls:
        await service.seat.end("idle")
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
