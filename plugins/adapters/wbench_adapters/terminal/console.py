"""The dialogue with a person. What is typed wrongly is refused here, and costs no move."""

import asyncio
import itertools
import sys
from pathlib import Path
from typing import Any

from wbench import Observation, Seat, Tool, UsageError, printable, unknown
from wbench_adapters.bridging.conversation import call_tool
from wbench_adapters.bridging.stdin import InputLines, PlayerLeft
from wbench_adapters.bridging.wording import followed_by, overview, status
from wbench_adapters.terminal.syntax import parameters_of, parse_arguments, usage, value_of

_TEXT_HELP = "Type a reply as one line. For several lines type :reply, and for a file :reply <FILE."
_TOOL_HELP = """\
Type a tool and its values, in order or as NAME=VALUE. A value is a word, a 'quoted text', JSON or <FILE.
A value that you leave out is asked for, and may then have several lines."""
_COMMANDS = {
    ":help [TOOL]": "This help, or all about one tool.",
    ":show": "The rules, the puzzle and your progress.",
    ":next": "End this episode for good.",
    ":quit": "Stop playing. This episode is scored if you have moved in it.",
}


class Console:
    """Plays a run's episodes in turn. Pictures are written to the folder `pictures`."""

    def __init__(self, pictures: Path) -> None:
        self._picture_paths = (pictures / f"{number}.png" for number in itertools.count(1))
        self._lines = InputLines()
        self._is_first = True
        self._has_left = self._has_moves = False

    async def play(self, seat: Seat) -> None:
        if not self._is_first and sys.stdin.isatty():
            with seat.paused():
                if (await self._ask("\nPress Enter for the next puzzle, or type :quit. ")).strip() == ":quit":
                    self._has_left = True
        if self._has_left:
            raise PlayerLeft
        _say(f"\n=== {seat.game.name}: {seat.puzzle.name or seat.puzzle.id} ===\n")
        self._show(followed_by(await overview(seat), _help(seat) if self._is_first else "", status(seat)))
        self._is_first = self._has_moves = False
        try:
            while not seat.over and not self._has_left:
                await self._take_line(seat)
        except asyncio.CancelledError:
            if seat.seconds_left == 0:
                _say("\nThe time is up.")
            raise
        if self._has_left and not self._has_moves:
            raise PlayerLeft

    async def _take_line(self, seat: Seat) -> None:
        line = (await self._ask("\n> ")).strip()
        word = line.split(maxsplit=1)[0] if line else ""
        rest = line.removeprefix(word).lstrip()
        try:
            if word == ":help":
                _say(_tool_help(_tool(seat, rest)) if rest else _help(seat))
            elif word == ":show":
                self._show(followed_by(await overview(seat), status(seat)))
            elif word == ":next":
                await seat.end()
            elif word == ":quit":
                self._has_left = True
            elif line and seat.game.style.replies == "text" and not line.startswith(":"):
                await self._move(seat, "reply", {"text": line})
            elif line:
                tool = _tool(seat, word.removeprefix(":"))
                arguments = await self._complete(tool, parse_arguments(tool, rest))
                if not self._has_left:
                    await self._move(seat, tool.name, arguments)
        except UsageError as mistake:
            if seat.over:
                raise
            _say(str(mistake))

    async def _complete(self, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
        for name in tool.parameters.get("required", ()):
            schema = parameters_of(tool)[name]
            if name in arguments:
                continue
            if "enum" in schema or schema.get("type") in ("integer", "number", "boolean"):
                text = (await self._ask(f"{name}: ")).strip()
            else:
                text = await self._ask_lines(f"{name} (end with a line that holds only a full stop):\n")
            arguments[name] = value_of(text, schema)
        return arguments

    async def _move(self, seat: Seat, tool: str, arguments: dict[str, Any]) -> None:
        self._has_moves = True
        self._show(await call_tool(seat, tool, arguments))

    async def _ask(self, prompt: str) -> str:
        if self._has_left:
            return ""
        _say(prompt, end="")
        line = await self._lines.read()
        self._has_left = not line
        if not sys.stdin.isatty():
            _say(line.rstrip("\n"))
        return line.removesuffix("\n")

    async def _ask_lines(self, prompt: str) -> str:
        lines: list[str] = []
        while (line := await self._ask("" if lines else prompt)).strip() != "." and not self._has_left:
            lines.append(line)
        return "\n".join(lines)

    def _show(self, observation: Observation) -> None:
        _say(observation.text)
        for image, path in zip(observation.images, self._picture_paths, strict=False):
            path.write_bytes(image.data)
            _say(f"Picture: {path.as_uri()} {image.caption}".rstrip())


def _say(text: str, end: str = "\n") -> None:
    """On standard error, which leaves standard output to the results."""
    print(printable(text), end=end, file=sys.stderr, flush=True)


def _tool(seat: Seat, name: str) -> Tool:
    tools = {tool.name: tool for tool in seat.tools}
    if name not in tools:
        raise UsageError(f"{unknown('tool', name, tools)} Type :help for help.")
    return tools[name]


def _help(seat: Seat) -> str:
    by_text = seat.game.style.replies == "text"
    tools = {} if by_text else {usage(tool): tool.description.partition("\n")[0] for tool in seat.tools}
    rows = (f"  {form}\n      {about}" for form, about in (tools | _COMMANDS).items())
    return "\n".join([_TEXT_HELP if by_text else _TOOL_HELP, *rows])


def _tool_help(tool: Tool) -> str:
    rows = (f"  {name}: {schema.get('description', '')}" for name, schema in parameters_of(tool).items())
    return "\n".join([usage(tool), tool.description, *rows])
