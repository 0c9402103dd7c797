"""The agents `mcp` and `command`. The protocol's library is imported only once they play."""

import asyncio
import contextlib
import shlex
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

import attrs
from attrs.validators import gt

from wbench import Agent, Game, Play, Seat, UsageError, option, require_extra
from wbench_adapters.mcp.sandbox import why_unavailable
from wbench_adapters.mcp.signals import sigint_as_disconnect


@attrs.frozen
class _OutsideAgent(Agent):
    repeatable = False
    packages = ("mcp",)

    label_: str | None = option(None, "Its name in the results, such as that of its model.")

    @property
    def label(self) -> str:
        return self.label_ or self.name

    @property
    def marks(self) -> tuple[str, ...]:
        return ("unsandboxed",) if self.why_unranked else ()

    @property
    def knows_its_cost(self) -> bool:
        return False

    def check(self, game: Game) -> None:
        require_extra("mcp", "mcp")


@attrs.frozen
class McpClient(_OutsideAgent):
    """The MCP client on standard input and output; see wbench mcp."""

    name = "mcp"
    max_jobs = 1

    @property
    def why_unranked(self) -> tuple[str, ...]:
        return ("not sandboxed: an MCP client can read the answers",)

    async def play(self, seat: Seat) -> None:
        async with self.open(seat.game) as play:
            await play(seat)

    @contextlib.asynccontextmanager
    async def open(self, game: Game) -> AsyncIterator[Play]:
        from wbench_adapters.mcp.server import serve_stdio
        from wbench_adapters.mcp.services import SuiteService

        service = SuiteService()
        serving = asyncio.create_task(serve_stdio(service))
        serving.add_done_callback(lambda _: service.leave())
        try:
            with sigint_as_disconnect(serving.cancel, lambda: service.has_left):
                yield service.play
                service.complete()
                await asyncio.wait([serving])  # A client takes a server that ends by itself for a crash.
            if not serving.cancelled():
                serving.result()
        finally:
            serving.cancel()
            await asyncio.wait([serving])


@attrs.frozen
class Command(_OutsideAgent):
    """Any program, started for each episode with that episode's MCP server, and kept from the answers."""

    name = "command"
    files_per_job = 6  # The server's socket, two connections, and three files and pipes for the program.

    run: str = option("", "The command line. {url}, {config} and {prompt} in it are filled in.")
    scratch: bool = option(False, "Start it in a new, empty folder, which is then deleted.")
    idle_minutes: float = option(30.0, "End the episode as idle after this long without a call.", gt(0))
    sandbox: bool = option(True, "Hide the answers from it with bubblewrap. Without, the run is not ranked.")
    # Found once and sent along to workers, so that none plays unsandboxed in a run that counts as sandboxed.
    _why_no_sandbox: str | None = attrs.field(init=False, eq=False, repr=False)

    @_why_no_sandbox.default
    def _try_sandbox(self) -> str | None:
        return why_unavailable() if self.sandbox else "sandbox=false"

    @property
    def why_unranked(self) -> tuple[str, ...]:
        return (f"not sandboxed: {self._why_no_sandbox}",) if self._why_no_sandbox else ()

    @property
    def label(self) -> str:
        return self.label_ or Path(self._words()[0]).name

    def check(self, game: Game) -> None:
        super().check(game)
        self._program()

    async def play(self, seat: Seat) -> None:
        from wbench_adapters.mcp.program import play_by_program

        words = [self._program(), *self._words()[1:]]
        await play_by_program(
            seat,
            words,
            in_scratch=self.scratch,
            in_sandbox=not self._why_no_sandbox,
            idle_seconds=self.idle_minutes * 60,
        )

    def _words(self) -> list[str]:
        try:
            words = shlex.split(self.run)
        except ValueError as error:
            raise UsageError(f"Cannot read the command line {self.run!r}: {error}.") from None
        if not words:
            raise UsageError("The agent command needs a command line: -a run='PROGRAM ARGUMENTS'.")
        return words

    def _program(self) -> str:
        name = self._words()[0]
        if not (path := shutil.which(Path(name).expanduser() if name.startswith("~/") else name)):
            raise UsageError(f"The program {name!r} was not found, or is not executable.")
        return str(Path(path).absolute())
