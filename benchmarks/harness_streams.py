"""What the two shortcuts past the SDKs save: python -m benchmarks.harness_streams

Each figure is the CPU time of wbench's thread, with the shortcut and without it. The cores are those that 500
episodes would need, at 50 events a second and one request every 10 s.
"""

import asyncio
import contextlib
import time
from unittest import mock

from pydantic_ai.messages import ModelRequest, ModelResponse, ToolCallPart, ToolReturnPart, UserPromptPart

import wbench
from tests import toy
from tests.adapters.mock_provider import MockProvider, Reply
from wbench_adapters.llm.agent import LlmAgent
from wbench_adapters.models import providers, streams

EVENTS, TURNS, REPEATS = 1000, 100, 10


def seconds_a_request(wire: str, reply: Reply, turns: int) -> float:
    messages = [ModelRequest([UserPromptPart("Hello.")])]
    for turn in range(turns):
        call = ToolCallPart("edit", '{"terms": [6, 6]}', f"call_{turn}")
        messages += [
            ModelResponse([call]),
            ModelRequest([ToolReturnPart("edit", "Done.", call.tool_call_id)]),
        ]

    async def measure(settings: dict) -> float:
        game = toy.Sums()
        seat = wbench.Seat(wbench.Episode(wbench.EpisodeSpec(game, game.puzzles("default")[0])))
        async with LlmAgent(**settings).connect(game) as client:
            await client.request(seat, messages)
            start = time.thread_time()
            for _ in range(REPEATS):
                await client.request(seat, messages)
            return (time.thread_time() - start) / REPEATS

    with MockProvider([reply], wire, keeps_requests=False) as provider:
        return asyncio.run(measure(provider.settings()))


def main() -> None:
    long = Reply("Hmm " * EVENTS)
    for wire in ("anthropic", "responses"):
        for name, patch in (
            ("joined", contextlib.nullcontext()),
            ("one by one", mock.patch.object(streams, "_place_of_text", lambda event: None)),
        ):
            with patch:
                seconds = seconds_a_request(wire, long, 0) / EVENTS
            print(f"{wire}, events {name}: {seconds * 1e6:.0f} µs an event, {seconds * 500 * 50:.1f} cores")
    for wire in ("chat", "responses"):
        for name, patch in (
            ("unchecked", contextlib.nullcontext()),
            (
                "checked by the SDK",
                mock.patch.object(providers, "_skip_checks_of_history", lambda client: None),
            ),
        ):
            with patch:
                seconds = seconds_a_request(wire, Reply("Hm."), TURNS)
            print(f"{wire}, {TURNS} turns {name}: {seconds * 1e3:.0f} ms a request, {seconds * 50:.1f} cores")


if __name__ == "__main__":
    main()
