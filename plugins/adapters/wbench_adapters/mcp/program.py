"""One episode played by a program of the user's, which is stopped with its children however play ends."""

import asyncio
import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path

from wbench import ProviderFault, Seat, UsageError
from wbench_adapters.mcp.services import EPISODE_PROMPT, EpisodeService
from wbench_adapters.mcp.transports import serve_http

MAX_OUTPUT_BYTES = 65_536
_GRACE_SECONDS = 2.0
_PLACEHOLDER = re.compile(r"\{(url|config|prompt)\}")
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_MIN_SECRET_LENGTH = 8


class _Watch(asyncio.SubprocessProtocol):
    """Unlike `Process.wait`, it sees the program end while a child still holds its output open."""

    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()
        self._tail = b""

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._tail = (self._tail + data)[-MAX_OUTPUT_BYTES:]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.closed.set()

    def process_exited(self) -> None:
        self.exited.set()

    def output(self) -> str:
        """The end of what it printed, without the keys in its environment."""
        text = self._tail.decode(errors="replace").strip()
        for name, value in os.environ.items():
            if _SECRET_NAME.search(name) and len(value) >= _MIN_SECRET_LENGTH:
                text = text.replace(value, f"${name}")
        return text


async def play_by_program(seat: Seat, words: Sequence[str], *, in_scratch: bool, idle_seconds: float) -> None:
    service, watch = EpisodeService(seat), _Watch()
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        url = await stack.enter_async_context(serve_http(service))
        config, scratch = folder / "mcp.json", folder / "scratch"
        config.write_text(json.dumps({"mcpServers": {"wbench": {"type": "http", "url": url}}}))
        scratch.mkdir()
        values = {"url": url, "config": str(config), "prompt": EPISODE_PROMPT}
        try:
            async with _running(words, values, scratch if in_scratch else None, watch) as process:
                try:
                    await _wait_for_exit(service, watch, idle_seconds)
                finally:
                    stack.enter_context(seat.paused())  # Clearing up is not the player's time.
        finally:
            if output := watch.output():
                seat.note("output", output)
    if (code := process.get_returncode()) and not seat.over:
        how = f"exited with status {code}" if code > 0 else f"was killed by signal {-code}"
        last_line = output.rpartition("\n")[2][-300:]
        raise ProviderFault(f"{Path(words[0]).name} {how}. {last_line}".strip())


async def _wait_for_exit(service: EpisodeService, watch: _Watch, idle_seconds: float) -> None:
    """Or end the episode, if the program has stopped calling."""
    while (patience := service.called_at + idle_seconds - time.monotonic()) > 0:
        if await _happens(watch.exited, patience):
            return
    await service.seat.end("idle")


@contextlib.asynccontextmanager
async def _running(
    words: Sequence[str], values: Mapping[str, str], folder: Path | None, watch: _Watch
) -> AsyncIterator[asyncio.SubprocessTransport]:
    try:
        process, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: watch,
            *(_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in words),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=os.environ | {f"WBENCH_MCP_{name.upper()}": value for name, value in values.items()},
            start_new_session=True,
        )
    except OSError as error:
        raise UsageError(f"Cannot start {words[0]}: {error.strerror}.") from None
    try:
        yield process
    finally:
        try:
            _signal_group(process, signal.SIGTERM)
            await _happens(watch.closed, _GRACE_SECONDS)
        finally:
            _signal_group(process, signal.SIGKILL)
            await _happens(watch.exited, _GRACE_SECONDS)
            process.close()


def _signal_group(process: asyncio.SubprocessTransport, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.get_pid(), number)


async def _happens(event: asyncio.Event, within_seconds: float) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(within_seconds):
            await event.wait()
    return event.is_set()
