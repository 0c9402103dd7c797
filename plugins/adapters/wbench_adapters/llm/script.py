"""The scripting tool: a model's Python calls the game's tools from inside the Monty sandbox."""

import asyncio
import contextlib
import datetime
import functools
import json
import sys
from collections.abc import Awaitable, Iterator
from typing import Any, Self

import psutil
import pydantic_monty as monty
from pydantic_ai.tools import ToolDefinition

import wbench

SCRIPT_TOOL = "run_script"
MAX_CODE_LENGTH = 50_000
MAX_OUTPUT_LENGTH = 20_000
MAX_ARGUMENTS_LENGTH = 200_000
MAX_CALLS = 1_000
MAX_MEGABYTES = 128
_MAX_ERROR_LENGTH = 2_000
_WATCH_SECONDS = 0.1
# Monty counts CPU time only on Linux. Elsewhere its limit would depend on how busy the machine is.
HAS_CPU_LIMIT = sys.platform == "linux"
_FROZEN_TIME = datetime.datetime(2000, 1, 1)


class _Stop(Exception):
    """Ends a script from outside, so that it cannot catch this."""


class Sandbox:
    """The worker processes of a run, which start when a script first needs one."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        with _needing_the_program():
            self._pool = monty.AsyncMonty(
                min_processes=0,
                execution_clock="cpu" if HAS_CPU_LIMIT else "wall",
                request_timeout=60 + 20 * seconds,
            )
        self.tool = ToolDefinition(
            name=SCRIPT_TOOL,
            description=(
                "Run a short Python script and get what it prints. Every other tool is a function of the "
                "same name and parameters, which returns the tool's text or raises ValueError if the call is "
                "refused. Its calls are real moves. Nothing else is kept between scripts. This is a subset "
                "of Python with math, itertools, collections, random, re and json, and no yield, heapq, "
                "numpy, files, network or running clock. "
                f"Limits: {seconds:g} s of computing, {MAX_MEGABYTES} MB, "
                f"{MAX_CALLS:,} calls and {MAX_OUTPUT_LENGTH:,} characters of output."
            ),
            parameters_json_schema={
                "type": "object",
                "properties": {"code": {"type": "string", "description": "The script."}},
                "required": ["code"],
            },
            strict=False,
        )

    async def __aenter__(self) -> Self:
        with _needing_the_program():
            await self._pool.__aenter__()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._pool.__aexit__(*exception)

    async def run(self, seat: wbench.Seat, arguments: object) -> wbench.Observation:
        code = arguments.get("code") if isinstance(arguments, dict) else None
        if not isinstance(code, str):
            return wbench.Observation(f"Bad arguments for {SCRIPT_TOOL}: code must be text.", is_error=True)
        if len(code) > MAX_CODE_LENGTH:
            refusal = f"The script is past the limit of {MAX_CODE_LENGTH:,} characters."
            return wbench.Observation(refusal, is_error=True)
        return wbench.Observation(await seat.checkpoint(functools.partial(self._execute, seat, code)))

    async def _execute(self, seat: wbench.Seat, code: str) -> str:
        """With a seed and a frozen clock, a script that a kill cut short repeats its logged calls."""
        seat.note("script", code)
        limits: monty.ResourceLimits = {
            "max_memory": MAX_MEGABYTES * 2**20,
            "max_suspensions": 10 * MAX_CALLS,  # Looking up a name is one too.
        }
        if HAS_CPU_LIMIT:
            limits["max_feed_duration_secs"] = self._seconds
        checkout = self._pool.checkout(
            script_name="script.py",
            limits=limits,
            os_policy={
                "datetime": _FROZEN_TIME,
                "sleep": "zero",
                "random_start": {"seed": f"{seat.seed} {code}"},
            },
        )
        async with contextlib.AsyncExitStack() as stack:
            with seat.paused(), _needing_the_program():
                session = await stack.enter_async_context(checkout)
            output = await _Script(seat, session, self._seconds).run(code)
        seat.note("script_output", output)
        return output


class _Script:
    """One execution. The sandbox suspends at each call, so that a script needs no `await`."""

    def __init__(self, seat: wbench.Seat, session: monty.AsyncMontySession, seconds: float) -> None:
        self._seat, self._session = seat, session
        self._worker = psutil.Process(session.worker_pid or -1)
        self._charged_until = self._cpu_seconds()
        self._cpu_limit = self._charged_until + seconds
        self._tools = {tool.name: tool for tool in seat.tools}
        self._printed = ""
        self._calls = 0

    async def run(self, code: str) -> str:
        try:
            step = await self._step(
                self._session.feed_start(
                    code,
                    external_lookup={name: _named_function(name) for name in self._tools},
                    print_callback=self._print,
                )
            )
            while not isinstance(step, monty.MontyComplete):
                if isinstance(step, monty.AsyncFunctionSnapshot) and step.function_name in self._tools:
                    step = await self._step(step.resume(await self._call(step)))
                else:
                    step = await self._step(step.resume_auto())
            if step.output is not None:
                self._print("stdout", _shown(step.output))
            ending = ""
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            ending = error.display()[-_MAX_ERROR_LENGTH:]
        except (monty.MontyError, _Stop) as error:
            ending = f"The script was stopped: {error}"
        printed = self._printed[:MAX_OUTPUT_LENGTH]
        if printed != self._printed:
            printed += f"\n[The output is cut at the limit of {MAX_OUTPUT_LENGTH:,} characters.]"
        return "\n".join(filter(None, (printed.rstrip("\n"), ending))) or "The script printed nothing."

    async def _step(self, running: Awaitable[Any]) -> Any:
        """Let the script run to its next call, and charge the clock its process's CPU time."""
        step = asyncio.ensure_future(running)
        try:
            while not step.done():
                with self._seat.paused():
                    await asyncio.wait([step], timeout=_WATCH_SECONDS)
                with contextlib.suppress(psutil.NoSuchProcess):  # Monty says why it died.
                    used = self._cpu_seconds()
                    self._seat.charge(used - self._charged_until)
                    self._charged_until = used
                    if used > self._cpu_limit and not HAS_CPU_LIMIT:
                        self._worker.kill()
                        raise _Stop("it reached its time limit.")
            return step.result()
        finally:
            if step.cancel():
                await asyncio.gather(step, return_exceptions=True)

    def _cpu_seconds(self) -> float:
        times = self._worker.cpu_times()
        return float(times.user + times.system)

    def _print(self, stream: str, text: str) -> None:
        self._printed += text[: MAX_OUTPUT_LENGTH + 1 - len(self._printed)]

    async def _call(self, step: monty.AsyncFunctionSnapshot) -> monty.ExternalResult:
        self._calls += 1
        if self._calls > MAX_CALLS:
            raise _Stop(f"it reached the limit of {MAX_CALLS:,} calls.")
        tool = self._tools[step.function_name]
        try:
            arguments = _json_arguments(tool, step.args, step.kwargs)
        except (TypeError, ValueError, RecursionError) as error:
            return {"exception": TypeError(f"{tool.name}(): {error}")}
        observation = await self._seat.call(tool.name, arguments)
        if self._seat.over:
            raise wbench.EpisodeOver
        if observation.is_error:
            return {"exception": ValueError(observation.text)}
        return {"return_value": observation.text}


@contextlib.contextmanager
def _needing_the_program() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "failed to spawn" not in str(error):
            raise
        raise wbench.UsageError(
            "Scripts need the program monty. Install pydantic-monty again, set MONTY_BIN to its path, "
            "or play with -a script=false."
        ) from None


def _named_function(name: str) -> Any:
    """Lets a script use a tool as a value, as in `map`. Calls to it suspend under its name."""

    def function() -> None: ...

    function.__name__ = name
    return function


def _json_arguments(tool: wbench.Tool, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
    names = list(tool.parameters.get("properties", ()))
    if len(positional) > len(names):
        raise TypeError(f"it takes at most {len(names)} arguments")
    arguments = dict(**dict(zip(names, positional, strict=False)), **named)
    return json.loads(_bounded_json(arguments, MAX_ARGUMENTS_LENGTH, json.JSONEncoder(allow_nan=False)))


def _shown(value: object) -> str:
    """The value of a script's last expression."""
    if isinstance(value, str):
        return value
    try:
        return _bounded_json(value, MAX_OUTPUT_LENGTH, json.JSONEncoder(ensure_ascii=False))
    except (TypeError, ValueError, RecursionError):
        return "[Print the last value to see it.]"


def _bounded_json(value: object, max_length: int, encoder: json.JSONEncoder) -> str:
    """Piece by piece, since lists that share their items are small in the sandbox and vast as text."""
    text = ""
    for piece in encoder.iterencode(value):
        text += piece
        if len(text) > max_length:
            raise ValueError(f"this is past the limit of {max_length:,} characters of JSON")
    return text
