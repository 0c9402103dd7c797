"""The signals with which an MCP client ends its server."""

import asyncio
import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType

_STOPPING = ("SIGINT", "SIGTERM", "SIGHUP")


@contextlib.contextmanager
def sigint_as_disconnect(disconnect: Callable[[], object], has_left: Callable[[], bool]) -> Iterator[None]:
    """Claude Code disconnects by SIGINT. A second SIGINT interrupts as usual.

    Clients follow up with SIGTERM, which must not cut short the scoring of the last episode. While the client
    is still there, SIGTERM and SIGHUP interrupt.
    """
    interrupt = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(interrupt):
        yield
        return
    loop = asyncio.get_running_loop()
    had_sigint = False

    def handle(number: int, frame: FrameType | None) -> None:
        nonlocal had_sigint
        if number == signal.SIGINT and not had_sigint:
            had_sigint = True
            loop.call_soon_threadsafe(disconnect)
        elif number == signal.SIGINT or not (had_sigint or has_left()):
            interrupt(signal.SIGINT, frame)

    numbers = [number for number in signal.Signals if number.name in _STOPPING]
    heeded = [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]  # As by nohup.
    previous = {number: signal.signal(number, handle) for number in heeded}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
