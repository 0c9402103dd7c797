"""A program's processes. None outlives the episode, nor wbench, however that ends."""

import asyncio
import contextlib
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from pathlib import Path

from wbench import UsageError
from wbench_adapters.mcp import sandbox

MAX_OUTPUT_BYTES = 65_536
_GRACE_SECONDS = 2.0
SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_MIN_SECRET_LENGTH = 8
_KILL_GROUP_AT_END_OF_INPUT = 'read line; kill -s KILL -- "-$0"'


class ProcessState(asyncio.SubprocessProtocol):
    """Unlike `Process.wait`, it sees the program end while a child still holds its output open."""

    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self.output_closed = asyncio.Event()
        self._tail = b""

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._tail = (self._tail + data)[-MAX_OUTPUT_BYTES:]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.output_closed.set()

    def process_exited(self) -> None:
        self.exited.set()

    def output(self) -> str:
        """The end of what it printed, without the keys in its environment."""
        text = self._tail.decode(errors="replace").strip()
        for name, value in os.environ.items():
            if SECRET_NAME.search(name) and len(value) >= _MIN_SECRET_LENGTH:
                text = text.replace(value, f"${name}")
        return text


@contextlib.asynccontextmanager
async def running(
    words: Sequence[str],
    state: ProcessState,
    *,
    folder: Path,
    environment: Mapping[str, str],
    launcher: Sequence[str],
) -> AsyncIterator[asyncio.SubprocessTransport]:
    """Start a program, in the sandbox of any `launcher`, and stop it with its children afterwards."""
    with contextlib.ExitStack() as stack:
        sandbox_info = stack.enter_context(tempfile.TemporaryFile("w+"))
        if launcher:
            launcher = [*launcher, "--info-fd", str(sandbox_info.fileno()), "--"]
        try:
            process, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: state,
                *launcher,
                *words,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env=environment,
                start_new_session=True,
                pass_fds=[sandbox_info.fileno()] if launcher else [],
            )
        except OSError as error:
            raise UsageError(f"Cannot start {words[0]}: {error.strerror}.") from None
        try:
            if not launcher:  # Bubblewrap sees to this itself.
                stack.enter_context(_killed_if_wbench_dies(process.get_pid()))
            yield process
        finally:
            # SIGTERM must pass bubblewrap by, whose end would kill the program without its grace.
            sandbox_info.seek(0)
            await _stop(process, state, sandbox.process_group(sandbox_info.read()) or process.get_pid())


async def first_of(*events: asyncio.Event, within_seconds: float) -> bool:
    """Wait for any of the events, and say whether one came in time."""
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, timeout=within_seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
    return any(event.is_set() for event in events)


@contextlib.contextmanager
def _killed_if_wbench_dies(group: int) -> Iterator[None]:
    """A shell waits on a pipe from this process, which the system closes even after SIGKILL."""
    command = ["/bin/sh", "-c", _KILL_GROUP_AT_END_OF_INPUT, str(group)]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


async def _stop(process: asyncio.SubprocessTransport, state: ProcessState, program_group: int) -> None:
    try:
        _signal_group(program_group, signal.SIGTERM)
        await first_of(state.output_closed, within_seconds=_GRACE_SECONDS)
    finally:
        for group in {program_group, process.get_pid()}:
            _signal_group(group, signal.SIGKILL)
        await first_of(state.exited, within_seconds=_GRACE_SECONDS)
        process.close()


def _signal_group(group: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
