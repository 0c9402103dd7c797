"""A scripted model on loopback that speaks each provider's wire format.

    script = [call("edit", terms=[6, 6]), call("run"), "I am done."]
    with MockProvider(script) as provider:
        run = wbench.evaluate("sums", **provider.settings())    # or cli("eval", ..., *provider.flags())
    assert "Passed" in provider.requests[2].last

A script is a list with a step for each turn, whose last step repeats, or a function from a `Request` to a
step. A step is text, a `Reply`, a `Failure`, a `Cut` or a `Raw`. A list is indexed by the replies that the
request holds, so it serves many episodes at once. Where history is not kept, use a function.
"""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import attrs

from tests.adapters import wire_formats

WIRES = ("chat", "responses", "anthropic", "google")
MODELS = {
    "chat": "mock",
    "responses": "openai:gpt-5.5",
    "anthropic": "anthropic:claude-sonnet-4-6",
    "google": "google:gemini-3-flash-preview",
    "openrouter": "openrouter:anthropic/claude-sonnet-4.6",
    "azure": "azure:gpt-5.5",
    "azure-chat": "azure-chat:gpt-4.1",
    "bedrock": "bedrock:us.anthropic.claude-sonnet-4-6",
    "vertex": "vertex:gemini-3-flash-preview",
    "vertex-claude": "vertex:claude-sonnet-4-6",
}
# Providers that speak the format of another.
FORMATS = {"azure": "responses", "azure-chat": "chat", "vertex": "google", "vertex-claude": "anthropic"}


@attrs.frozen
class Reply:
    """`calls` holds (tool, arguments); arguments given as text go out as they are, valid JSON or not."""

    text: str = ""
    calls: tuple = ()
    reasoning: str = ""
    stop: str = "end"  # Or "length" or "refusal".
    finish: str | None = None  # The format's own word, in place of `stop`.
    delay: float = 0
    pause: float = 0  # Between events.
    is_counted: bool = True
    input_tokens: int = 100
    cached_tokens: int = 0
    output_tokens: int = 10
    reasoning_tokens: int = 0


@attrs.frozen
class Failure:
    status: int
    message: str = "It went wrong."
    retry_after: object = None
    code: str | None = None


@attrs.frozen
class Cut:
    """Half of a reply. If `is_clean`, HTTP sees nothing wrong with it."""

    reply: Reply = Reply("This reply never arrives whole.")
    is_clean: bool = False


@attrs.frozen
class Raw:
    """A body as it stands: a list of events or an iterator of bytes to stream, or else JSON."""

    body: object
    status: int = 200


def call(tool, /, **arguments):
    return Reply(calls=((tool, arguments),))


def overflow(wire):
    """The error that each provider gives for a prompt that is too long."""
    return {
        "chat": Failure(400, "the request exceeds the available context size, try increasing it"),
        "responses": Failure(400, "Your input is too long.", code="context_length_exceeded"),
        "anthropic": Failure(400, "prompt is too long: 300000 tokens > 200000 maximum"),
        "google": Failure(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        "openrouter": Failure(400, "This endpoint's maximum context length is 8192 tokens."),
        "bedrock": Failure(400, "Input is too long for requested model."),
    }[FORMATS.get(wire, wire)]


@attrs.frozen
class Request:
    """A request in any format. `messages` holds (role, text), with the roles system, user and model."""

    number: int
    wire: str
    headers: dict
    body: dict = attrs.field(repr=False)
    messages: list
    path: str

    @property
    def turn(self):
        return sum(role == "model" for role, _ in self.messages)

    @property
    def system(self):
        return "".join(text for role, text in self.messages if role == "system")

    @property
    def briefing(self):
        return next(text for role, text in self.messages if role == "user")

    @property
    def last(self):
        """All that was said to the model since its last reply."""
        return self.messages[-1][1]

    @property
    def tools(self):
        tools = self.body.get("tools", [])
        if self.wire == "bedrock":
            tools = [tool["toolSpec"] for tool in self.body["toolConfig"]["tools"] if "toolSpec" in tool]
        if self.wire == "google":
            tools = [function for tool in tools for function in tool["functionDeclarations"]]
        return [tool.get("function", tool)["name"] for tool in tools]


class MockProvider:
    """`faults` maps a request's number, from 0, to the step that it gets in place of the script's.

    `pages` maps a path to the JSON that a GET is given.
    """

    def __init__(self, script, wire="chat", faults=None, keeps_requests=True, pages=None):
        self.pages = pages or {}
        self.script, self.wire, self.faults = script, wire, faults or {}
        self.requests, self.count, self._keeps_requests = [], 0, keeps_requests
        self.closing, self._lock = threading.Event(), threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.url += "/v1" if wire in ("chat", "responses", "openrouter") else ""

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, model=None):
        return {"model": model or MODELS[self.wire], "base_url": self.url}

    def flags(self, model=None):
        return ["--model", model or MODELS[self.wire], "--base-url", self.url]

    def answer(self, path, headers, body):
        with self._lock:
            wire = FORMATS.get(self.wire, self.wire)
            request = Request(self.count, wire, headers, body, _messages(body), path)
            self.count += 1
            if self._keeps_requests:
                self.requests.append(request)
        if request.number in self.faults:
            step = self.faults[request.number]
        elif callable(self.script):
            step = self.script(request)
        else:
            step = self.script[min(request.turn, len(self.script) - 1)]
        return request, Reply(step) if isinstance(step, str) else step


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        page = self.server.provider.pages.get(self.path)
        self._send(200 if page else 404, [json.dumps(page).encode()], {})

    def do_POST(self):
        provider, length = self.server.provider, int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length:  # The client was killed.
            self.close_connection = True
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request, step = provider.answer(self.path, headers, json.loads(data))
        if isinstance(step, Failure):
            headers = {} if step.retry_after is None else {"Retry-After": step.retry_after}
            body, more_headers = wire_formats.error(request.wire, step)
            self._send(step.status, [json.dumps(body).encode()], headers | more_headers)
        elif isinstance(step, Raw):
            self._send_raw(step, request.wire)
        else:
            cut, reply = (step, step.reply) if isinstance(step, Cut) else (None, step)
            provider.closing.wait(reply.delay)
            self._send_reply(reply, cut, request)

    def _send_raw(self, raw, wire):
        if isinstance(raw.body, dict):
            self._send(raw.status, [json.dumps(raw.body).encode()], {})
            return
        pieces = wire_formats.encoded(wire, raw.body) if isinstance(raw.body, list) else raw.body
        self.send_response(raw.status)
        self.send_header("Content-Type", wire_formats.stream_type(wire))
        self.send_header("Connection", "close")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece)

    def _send_reply(self, reply, cut, request):
        if request.body.get("stream") or "stream" in request.path.lower():
            pieces = wire_formats.encoded(request.wire, list(wire_formats.events(reply, request)))
            headers = {"Content-Type": wire_formats.stream_type(request.wire)}
        else:
            whole = json.dumps(wire_formats.whole(reply, request)).encode()
            pieces, headers = [whole[: len(whole) // 2], whole[len(whole) // 2 :]], {}
        if cut:
            headers |= {} if cut.is_clean else {"Content-Length": sum(map(len, pieces))}
            pieces = pieces[: len(pieces) // 2]
        self._send(200, pieces if reply.pause else [b"".join(pieces)], headers, reply.pause)
        self.close_connection = cut is not None

    def _send(self, status, pieces, headers, pause=0):
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": sum(map(len, pieces))}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece)
            self.server.provider.closing.wait(pause)

    def log_message(self, *_):
        pass


def _messages(body):
    """Neighbours of one role are joined, since the formats split a turn in different ways."""
    system = body.get("system") or body.get("systemInstruction") or body.get("instructions")
    messages = [("system", _text(system))] if system else []
    roles = {"system": "system", "developer": "system", "user": "user", "tool": "user"}
    for item in body.get("messages") or body.get("input") or body["contents"]:
        role = "user" if item.get("type") == "function_call_output" else roles.get(item.get("role"), "model")
        earlier = messages.pop()[1] + "\n" if messages and messages[-1][0] == role else ""
        messages.append((role, earlier + _text(item)))
    return messages


def _text(value):
    if isinstance(value, dict):
        keys = ("content", "text", "parts", "output", "functionResponse", "response", "return_value")
        value = [value[key] for key in (*keys, "toolResult") if key in value]
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    return value if isinstance(value, str) else ""
