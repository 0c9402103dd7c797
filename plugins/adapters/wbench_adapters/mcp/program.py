"""One episode played by a program of the user's."""

import asyncio
import contextlib
import json
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from wbench import ProviderFault, Seat, UsageError
from wbench_adapters.mcp import sandbox
from wbench_adapters.mcp.answers import paths_with_answers
from wbench_adapters.mcp.process import ProcessState, happens, running
from wbench_adapters.mcp.services import EPISODE_PROMPT, EpisodeService
from wbench_adapters.mcp.transports import serve_http

_PLACEHOLDER = re.compile(r"\{(url|config|prompt)\}")
_MAX_CAUSE_LENGTH = 300


async def play_by_program(
    seat: Seat, words: Sequence[str], *, in_scratch: bool, in_sandbox: bool, idle_seconds: float
) -> None:
    covered = None
    if in_sandbox:
        with seat.paused():
            covered = await asyncio.to_thread(paths_with_answers, seat.game, seat.run_folder)
    service, state = EpisodeService(seat), ProcessState()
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
                    await _wait_for_exit(service, state, idle_seconds)
                finally:
                    stack.enter_context(seat.paused())  # Clearing up is not the player's time.
        finally:
            if output := state.output():
                seat.note("output", output)
    if (code := process.get_returncode()) and not seat.over:
        if in_sandbox and not service.has_moves and (cause := sandbox.failure_to_start(output)):
            raise UsageError(f"Cannot start {words[0]}: {cause}.")
        how = f"exited with status {code}" if code > 0 else f"was killed by signal {-code}"
        last_line = output.rpartition("\n")[2][-_MAX_CAUSE_LENGTH:]
        raise ProviderFault(f"{Path(words[0]).name} {how}. {last_line}".strip())


async def _wait_for_exit(service: EpisodeService, state: ProcessState, idle_seconds: float) -> None:
    """Or end the episode, if the program has stopped calling."""
    while (seconds_left := service.called_at + idle_seconds - time.monotonic()) > 0:
        if await happens(state.exited, seconds_left):
            return
    await service.seat.end("idle")
