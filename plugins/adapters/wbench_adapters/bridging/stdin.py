"""For players on standard input, who may leave before the suite is done."""

import asyncio
import contextlib
import io
import sys
import threading
from typing import cast

from wbench import UsageError


class PlayerLeft(UsageError):
    """Stops the run, and leaves open the episodes that were not played."""

    def __init__(self) -> None:
        super().__init__("The player left before the last episode.")


class InputLines:
    """The lines of standard input. Waiting for one can be cancelled, which a plain read cannot."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        source = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        threading.Thread(
            target=self._read_all, args=(source, asyncio.get_running_loop()), daemon=True
        ).start()

    async def read(self) -> str:
        """The next line with its line feed, or an empty text once the input has ended."""
        line = await self._lines.get()
        if not line:
            self._lines.put_nowait(line)
        return line

    def _read_all(self, source: io.RawIOBase, loop: asyncio.AbstractEventLoop) -> None:
        # A buffer of its own: the interpreter aborts at exit if a thread holds the lock of sys.stdin's.
        stream = io.TextIOWrapper(io.BufferedReader(source), encoding="utf-8-sig", errors="replace")
        with contextlib.suppress(RuntimeError):  # The run has ended, and its loop is closed.
            with contextlib.suppress(OSError, ValueError):  # The terminal or the file was closed.
                for line in stream:
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self._lines.put_nowait, "")
        with contextlib.suppress(ValueError):
            cast(io.BufferedReader, stream.detach()).detach()  # Or dropping them would close standard input.
