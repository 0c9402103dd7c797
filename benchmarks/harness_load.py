"""Clocks and memory with 500 episodes at once: python -m benchmarks.harness_load [WIRE] [SECONDS_A_REPLY]

A mock in a process of its own streams 50 chunks a second to each, while another process takes a whole core.
Each reply ends with the time that the mock took over it, so whatever else a clock shows is an error.
"""

import asyncio
import json
import multiprocessing
import re
import socket
import statistics
import sys
import tempfile
import time
import types

import wbench
from benchmarks.children import cost_of
from tests.adapters import wire_formats
from tests.adapters.mock_provider import MODELS, Reply

EPISODES, TURNS, CHUNKS_A_SECOND = 500, 3, 50
WORD, PLACE_OF_THE_TIME = "Hmm ", "TIME"
RUN = """
import sys, wbench
from tests import toy
out, model, url, episodes, turns = sys.argv[1:]
wbench.evaluate(toy.Sums(count=1), out=out, model=model, base_url=url, repeats=episodes, jobs=episodes,
                max_turns=turns, minutes=60)
"""


def http_chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


class Streaming(asyncio.Protocol):
    """One connection. `tick` sends its next chunk."""

    def __init__(self, wire: str, seconds: float, at_work: set) -> None:
        self.seconds, self.at_work, self.received = seconds, at_work, b""
        request = types.SimpleNamespace(wire=wire, turn=0, body={"model": "mock"})
        events = wire_formats.encoded(
            wire, list(wire_formats.events(Reply(WORD + PLACE_OF_THE_TIME), request))
        )
        word = next(place for place, event in enumerate(events) if f'"{WORD}"'.encode() in event)
        self.opening, self.chunk = b"".join(events[:word]), http_chunk(events[word])
        self.closing = b"".join(events[word + 1 :])

    def connection_made(self, transport) -> None:
        self.transport = transport

    def connection_lost(self, error) -> None:
        self.at_work.discard(self)

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, _, body = self.received.partition(b"\r\n\r\n")
        if head.startswith(b"GET"):
            self.received = b""
            self.transport.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
        elif body and len(body) == int(re.search(rb"content-length: (\d+)", head, re.IGNORECASE)[1]):
            self.received, self.started = b"", time.monotonic()
            headers = (
                b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
            )
            self.transport.write(headers + http_chunk(self.opening))
            self.at_work.add(self)

    def tick(self) -> None:
        seconds = time.monotonic() - self.started
        if seconds < self.seconds:
            self.transport.write(self.chunk)
            return
        closing = self.closing.replace(PLACE_OF_THE_TIME.encode(), json.dumps(seconds).encode())
        self.transport.write(http_chunk(closing) + http_chunk(b""))
        self.at_work.remove(self)


def serve(listener: socket.socket, wire: str, seconds: float) -> None:
    async def keep_streaming() -> None:
        loop, at_work = asyncio.get_running_loop(), set()
        await loop.create_server(lambda: Streaming(wire, seconds, at_work), sock=listener, backlog=EPISODES)
        while True:
            await asyncio.sleep(-time.monotonic() % (1 / CHUNKS_A_SECOND))
            for connection in list(at_work):
                connection.tick()

    asyncio.run(keep_streaming())


def take_a_core() -> None:
    while True:
        pass


def main() -> None:
    wire = sys.argv[1] if sys.argv[1:] else "chat"
    seconds = float(sys.argv[2]) if sys.argv[2:] else 10.0
    listener = socket.create_server(("127.0.0.1", 0), backlog=EPISODES)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    multiprocessing.Process(target=serve, args=(listener, wire, seconds), daemon=True).start()
    multiprocessing.Process(target=take_a_core, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        cost = cost_of(sys.executable, "-c", RUN, folder, MODELS[wire], url, EPISODES, TURNS)
        run, errors, chunks = wbench.Run(folder), [], 0
        for result in run.results:
            assert (result.turns, result.error) == (TURNS, None), result
            texts = [event.data["text"] for event in run.events(result.episode) if event.kind == "turn"]
            errors.append(abs(result.seconds / sum(float(text.split()[-1]) for text in texts) - 1))
            chunks += sum(text.count(WORD) for text in texts)
    rate = chunks / (EPISODES * TURNS * seconds)
    print(f"{wire}: {rate:.0f} chunks a second")
    print(f"Peak memory {cost.peak_megabytes:.0f} MB, CPU {cost.cpu_seconds:.1f} s")
    print(f"Clock error: median {statistics.median(errors):.2%}, worst {max(errors):.2%}")


if __name__ == "__main__":
    main()
