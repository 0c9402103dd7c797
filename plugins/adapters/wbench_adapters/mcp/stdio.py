"""The MCP client on standard input and output.

It is served on a thread of its own, so that it has its first answers while the game is still loading.
"""

import asyncio
import contextlib
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from types import FrameType

import anyio
from mcp.server.stdio import stdio_server

from wbench import Observation, Play
from wbench_adapters.bridging.stdin import InputLines
from wbench_adapters.mcp.server import build_server
from wbench_adapters.mcp.services import ListedTool, SuiteService

_STOPPING = ("SIGINT", "SIGTERM", "SIGHUP")
_open_connections: list["Connection"] = []  # At most one, as there is one standard input.


@contextlib.contextmanager
def connected() -> Iterator["Connection"]:
    """The open connection, or else a new one. A client takes a server that ends by itself for a crash."""
    if _open_connections:
        yield _open_connections[0]
        return
    connection = Connection()
    _open_connections.append(connection)
    with ThreadPoolExecutor(1) as thread:
        try:
            connection.serving = thread.submit(asyncio.run, connection.serve())
            yield connection
            connection.wait_for_the_client()
        finally:
            _open_connections.clear()
            connection.hang_up()


class Connection:
    """Passes the client's calls on to the event loop of the run, once there is one.

    Attributes:
        serving: Done once the client has gone.
    """

    instructions = SuiteService.instructions
    serving: Future[None]

    def __init__(self) -> None:
        self.suite = SuiteService()
        self._loop_of_run: Future[asyncio.AbstractEventLoop | None] = Future()
        self._hung_up: Future[None] = Future()

    async def tools(self) -> list[ListedTool]:
        return await self.suite.tools()

    async def call(self, name: str, arguments: object) -> Observation:
        loop = await asyncio.shield(asyncio.wrap_future(self._loop_of_run))
        call = self.suite.call(name, arguments)
        return await (asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, loop)) if loop else call)

    async def serve(self) -> None:
        serving = asyncio.create_task(self._speak())
        asyncio.wrap_future(self._hung_up).add_done_callback(lambda _: serving.cancel())
        await asyncio.wait([serving])
        if not serving.cancelled():
            serving.result()

    def hang_up(self) -> None:
        if not self._hung_up.done():
            self._hung_up.set_result(None)

    def wait_for_the_client(self) -> None:
        if not self._loop_of_run.done():  # The run had no episode left to play.
            self.suite.complete()
            self._loop_of_run.set_result(None)
        self.serving.result()

    @contextlib.asynccontextmanager
    async def playing(self) -> AsyncIterator[Play]:
        """For the run's agent. It holds the run's loop open until the client has gone."""
        suite, serving = self.suite, asyncio.wrap_future(self.serving)
        serving.add_done_callback(lambda _: suite.leave())
        self._loop_of_run.set_result(asyncio.get_running_loop())
        try:
            with _sigint_as_disconnect(self.hang_up, lambda: suite.has_left):
                yield suite.play
                suite.complete()
                await asyncio.wait([serving])
        finally:
            self.hang_up()
            await asyncio.wait([serving])

    async def _speak(self) -> None:
        server = build_server(self)
        try:
            async with stdio_server(stdin=_CancellableInput()) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        except* BrokenPipeError:
            pass


class _CancellableInput(anyio.AsyncFile[str]):
    """The library's own reader would hold up Ctrl-C until the client's next line."""

    def __init__(self) -> None:
        super().__init__(sys.stdin)
        self._lines = InputLines()

    async def readline(self) -> str:
        return await self._lines.read()


@contextlib.contextmanager
def _sigint_as_disconnect(disconnect: Callable[[], object], has_left: Callable[[], bool]) -> Iterator[None]:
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
