"""The agents `mcp` and `command`. The protocol's library is imported only once they play."""

import contextlib
import json
import os
import re
import shlex
import shutil
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import attrs
from attrs.validators import gt

from wbench import Agent, Game, Play, Seat, UsageError, option, require_extra
from wbench_adapters.mcp.sandbox import why_unavailable
from wbench_adapters.mcp.services import EPISODE_PROMPT

if TYPE_CHECKING:
    from wbench_adapters.mcp.program import Stage

_PLACEHOLDER = re.compile(r"\{(url|config|prompt)\}")


@attrs.frozen(slots=False)  # A coding agent has a second base with options.
class _OutsideAgent(Agent):
    repeatable = False
    packages: ClassVar[tuple[str, ...]] = ("mcp",)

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
        from wbench_adapters.mcp.stdio import connected

        with connected() as connection:
            async with connection.playing() as play:
                yield play


@attrs.frozen(slots=False)
class ProgramAgent(_OutsideAgent):
    """A program that is started for each episode, and kept from the answers."""

    files_per_job = 6  # The server's socket, two connections, and three files and pipes for the program.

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

    def check(self, game: Game) -> None:
        if os.name != "posix":
            raise UsageError(f"The agent {self.name} needs a POSIX system. On Windows, run wbench in WSL.")
        super().check(game)

    def stage(self, seat: Seat, *, is_metered: bool) -> "Stage":
        from wbench_adapters.mcp.program import Stage

        in_sandbox = not self._why_no_sandbox
        return Stage(seat, in_sandbox=in_sandbox, idle_seconds=self.idle_minutes * 60, is_metered=is_metered)


@attrs.frozen
class Command(ProgramAgent):
    """Any program, started for each episode with that episode's MCP server, and kept from the answers."""

    name = "command"

    run: str = option("", "The command line. {url}, {config} and {prompt} in it are filled in.")
    scratch: bool = option(False, "Start it in a new, empty folder, which is then deleted.")

    @property
    def label(self) -> str:
        return self.label_ or Path(self._words()[0]).name

    def check(self, game: Game) -> None:
        super().check(game)
        find_program(self._words()[0])

    async def play(self, seat: Seat) -> None:
        name, *arguments = self._words()
        async with self.stage(seat, is_metered=False) as stage:
            config = stage.folder / "mcp.json"
            config.write_text(json.dumps({"mcpServers": {"wbench": {"type": "http", "url": stage.url}}}))
            values = {"url": stage.url, "config": str(config), "prompt": EPISODE_PROMPT}
            filled_in = [_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in arguments]
            await stage.run(
                [find_program(name), *filled_in],
                stage.scratch if self.scratch else Path.cwd(),
                os.environ | {f"WBENCH_MCP_{key.upper()}": value for key, value in values.items()},
            )

    def _words(self) -> list[str]:
        if words := split_words(self.run):
            return words
        raise UsageError("The agent command needs a command line: -a run='PROGRAM ARGUMENTS'.")


def split_words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise UsageError(f"Cannot read the command line {line!r}: {error}.") from None


def find_program(name: str, advice: str = "") -> str:
    if not (path := shutil.which(Path(name).expanduser() if name.startswith("~/") else name)):
        raise UsageError(f"The program {name!r} was not found, or is not executable. {advice}".rstrip())
    return str(Path(path).absolute())
