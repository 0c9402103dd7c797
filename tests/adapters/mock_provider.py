"""A scripted model on loopback that speaks Anthropic's, Google's and both of OpenAI's wire formats.

    script = [call("edit", terms=[6, 6]), call("run"), "I am done."]
    with MockProvider(script) as provider:
        run = wbench.evaluate("sums", **provider.settings())    # or cli("eval", ..., *provider.flags())
    assert "Passed" in provider.requests[2].last

A script is a list with a step for each turn, whose last step repeats, or a function from a `Request` to a
step. A step is text, a `Reply`, a `Failure` or a `Cut`. A list is indexed by the replies that the request
holds, so it serves many episodes at once. Where history is not kept, use a function.
"""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import attrs

WIRES = ("chat", "responses", "anthropic", "google")
MODELS = {
    "chat": "mock",
    "responses": "openai:gpt-5.5",
    "anthropic": "anthropic:claude-sonnet-4-6",
    "google": "google:gemini-3-flash-preview",
}


@attrs.frozen
class Reply:
    """`calls` holds (tool, arguments); arguments given as text go out as they are, valid JSON or not."""

    text: str = ""
    calls: tuple = ()
    reasoning: str = ""
    stop: str = "end"  # Or "length" or "refusal".
    delay: float = 0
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


def call(tool, /, **arguments):
    return Reply(calls=((tool, arguments),))


def overflow(wire):
    """The error that each provider gives for a prompt that is too long."""
    return {
        "chat": Failure(400, "the request exceeds the available context size, try increasing it"),
        "responses": Failure(400, "Your input is too long.", code="context_length_exceeded"),
        "anthropic": Failure(400, "prompt is too long: 300000 tokens > 200000 maximum"),
        "google": Failure(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
    }[wire]


@attrs.frozen
class Request:
    """A request in any format. `messages` holds (role, text), with the roles system, user and model."""

    number: int
    wire: str
    headers: dict
    body: dict = attrs.field(repr=False)
    messages: list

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
        if self.wire == "google":
            tools = [function for tool in tools for function in tool["functionDeclarations"]]
        return [tool.get("function", tool)["name"] for tool in tools]


class MockProvider:
    """`faults` maps a request's number, from 0, to the step that it gets in place of the script's."""

    def __init__(self, script, wire="chat", faults=None, keeps_requests=True):
        self.script, self.wire, self.faults = script, wire, faults or {}
        self.requests, self.count, self._keeps_requests = [], 0, keeps_requests
        self.closing, self._lock = threading.Event(), threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.url += "/v1" if wire in ("chat", "responses") else ""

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

    def answer(self, headers, body):
        with self._lock:
            request = Request(self.count, self.wire, headers, body, _messages(body))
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

    def do_POST(self):
        provider, length = self.server.provider, int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length:  # The client was killed.
            self.close_connection = True
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request, step = provider.answer(headers, json.loads(data))
        if isinstance(step, Failure):
            wait = {} if step.retry_after is None else {"Retry-After": step.retry_after}
            self._send(step.status, json.dumps(_error(request.wire, step)), headers=wait)
            return
        cut, reply = (step, step.reply) if isinstance(step, Cut) else (None, step)
        provider.closing.wait(reply.delay)
        body = _WRITERS[request.wire](reply, request)
        if request.body.get("stream"):
            events = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _stream(body)]
            whole, half, kind = "".join(events), "".join(events[:-3]), "text/event-stream"
        else:
            whole, kind = json.dumps(body), "application/json"
            half = whole[: len(whole) // 2]
        promised = len(half if cut and cut.is_clean else whole)
        self._send(200, half if cut else whole, {"Content-Type": kind, "Content-Length": promised})
        self.close_connection = cut is not None

    def _send(self, status, text, headers):
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(text)} | headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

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
        value = [value[key] for key in keys if key in value]
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    return value if isinstance(value, str) else ""


def _calls(reply, request):
    for position, (tool, arguments) in enumerate(reply.calls):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        yield f"call_{request.turn}_{position}", tool, arguments, text


def _chat(reply, request):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.stop == "refusal":
        message["refusal"] = "I cannot help with that."
    if reply.calls:
        message["tool_calls"] = [
            {"id": call_id, "type": "function", "function": {"name": tool, "arguments": text}}
            for call_id, tool, _, text in _calls(reply, request)
        ]
    finish = "length" if reply.stop == "length" else "tool_calls" if reply.calls else "stop"
    return {
        "id": f"chatcmpl-{request.turn}",
        "object": "chat.completion",
        "created": 1,
        "model": request.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
        },
    }


def _responses(reply, request):
    output, turn = [], request.turn
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        sealed = f"signature-{turn}"
        output.append(
            {"type": "reasoning", "id": f"rs_{turn}", "summary": summary, "encrypted_content": sealed}
        )
    if reply.text or reply.stop == "refusal":
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        part = {"type": "refusal", "refusal": "I cannot help with that."} if reply.stop == "refusal" else part
        message = {"type": "message", "id": f"msg_{turn}", "role": "assistant", "status": "completed"}
        output.append(message | {"content": [part]})
    output += [
        {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": tool, "arguments": text}
        for call_id, tool, _, text in _calls(reply, request)
    ]
    is_cut = reply.stop == "length"
    return {
        "id": f"resp_{turn}",
        "object": "response",
        "created_at": 1,
        "model": request.body["model"],
        "status": "incomplete" if is_cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens},
            "output_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
        },
    }


def _anthropic(reply, request):
    content = []
    if reply.reasoning:
        content.append(
            {"type": "thinking", "thinking": reply.reasoning, "signature": f"signature-{request.turn}"}
        )
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    content += [
        {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
        for call_id, tool, arguments, _ in _calls(reply, request)
    ]
    stops = {"end": "tool_use" if reply.calls else "end_turn", "length": "max_tokens", "refusal": "refusal"}
    return {
        "id": f"msg_{request.turn}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": content,
        "stop_reason": stops[reply.stop],
        "usage": {
            "input_tokens": reply.input_tokens - reply.cached_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"thinking_tokens": reply.reasoning_tokens},
        },
    }


def _stream(message):
    """Anthropic's events. It is the one provider whose replies the agent has streamed."""
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            text = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
            start, deltas = block | {"input": {}}, [{"type": "input_json_delta", "partial_json": text}]
        else:
            keys = [key for key in block if key != "type"]
            start = block | dict.fromkeys(keys, "")
            deltas = [{"type": f"{key}_delta", key: block[key]} for key in keys]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"]},
        "usage": message["usage"],
    }
    yield {"type": "message_stop"}


def _google(reply, request):
    parts = [{"text": reply.text}] if reply.text else []
    calls = list(_calls(reply, request))
    finish = {"end": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[reply.stop]
    if any(isinstance(arguments, str) for _, _, arguments, _ in calls):
        calls, finish = [], "MALFORMED_FUNCTION_CALL"  # Google parses the calls itself.
    parts += [
        {"functionCall": {"id": call_id, "name": tool, "args": args}} for call_id, tool, args, _ in calls
    ]
    if reply.reasoning:
        parts[0]["thoughtSignature"] = "signatureAAA"  # It has to be base64.
        parts.insert(0, {"text": reply.reasoning, "thought": True})
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
        "usageMetadata": {
            "promptTokenCount": reply.input_tokens,
            "cachedContentTokenCount": reply.cached_tokens,
            "candidatesTokenCount": reply.output_tokens - reply.reasoning_tokens,
            "thoughtsTokenCount": reply.reasoning_tokens,
            "totalTokenCount": reply.input_tokens + reply.output_tokens,
        },
    }


def _error(wire, failure):
    status, message = failure.status, failure.message
    if wire == "google":
        names = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        return {"error": {"code": status, "message": message, "status": names.get(status, "INTERNAL")}}
    kinds = {400: "invalid_request", 401: "authentication", 404: "not_found", 429: "rate_limit"}
    error = {"type": f"{kinds.get(status, 'api')}_error", "message": message}
    return (
        {"type": "error", "error": error}
        if wire == "anthropic"
        else {"error": error | {"code": failure.code}}
    )


_WRITERS = {"chat": _chat, "responses": _responses, "anthropic": _anthropic, "google": _google}
