"""A model that follows a script, to try a game with the real agent `llm` and no key."""

import json
import threading
from collections.abc import Callable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

import attrs

from wbench import Call

Step = str | Call | Sequence[Call]

_CHARACTERS_PER_TOKEN = 4
_POLL_SECONDS = 0.02


@attrs.frozen
class Prompt:
    """What the model was sent for one turn.

    Attributes:
        messages: Each as its role and its text. The roles are `system`, `user`, `assistant` and `tool`.
        tools: The names of the tools on offer.
    """

    messages: tuple[tuple[str, str], ...]
    tools: tuple[str, ...]

    @property
    def turn(self) -> int:
        """How many of the model's own replies it holds."""
        return sum(role == "assistant" for role, _ in self.messages)

    @property
    def news(self) -> str:
        """All that came since the model's last reply: the briefing at first, and then its calls' results."""
        texts: list[str] = []
        for role, text in self.messages:
            texts = [*texts, text] if role in ("user", "tool") else []
        return "\n\n".join(texts)


class ScriptedModel:
    """An OpenAI-compatible server on loopback, for a `with` block. Playing against it needs the extra `llm`.

    An error that the script raises is raised again when the block ends, so a script can assert.

    Args:
        script: A step for each turn of an episode, or a function from a `Prompt` to a step. A step is a text,
            a `wbench.Call`, or several calls. Every episode follows a list from its start, and past its end
            the model makes no more calls. A game whose history is `fresh` needs a function.

    Attributes:
        prompts: Every prompt so far, in the order of arrival.
    """

    def __init__(self, script: Sequence[Step] | Callable[[Prompt], Step]) -> None:
        self.prompts: list[Prompt] = []
        self._script = script
        self._errors: list[BaseException] = []

    def __enter__(self) -> Self:
        self._server = _Server(self._answer)
        threading.Thread(target=self._server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    @property
    def settings(self) -> dict[str, Any]:
        """The `model` and the `base_url` for `wbench.evaluate`."""
        return {"model": "scripted", "base_url": f"http://127.0.0.1:{self._server.server_port}/v1"}

    @property
    def flags(self) -> list[str]:
        """The same for `wbench eval`."""
        return ["--model", self.settings["model"], "--base-url", self.settings["base_url"]]

    def _answer(self, request: Any) -> dict[str, Any]:
        prompt = Prompt(
            tuple((message["role"], _text(message.get("content"))) for message in request["messages"]),
            tuple(tool["function"]["name"] for tool in request.get("tools") or ()),
        )
        self.prompts.append(prompt)
        try:
            message = _message(self._step(prompt), prompt.turn)
        except BaseException as error:  # pytest.fail raises no Exception.
            self._errors.append(error)
            message = _message("The script failed.", prompt.turn)
        finish = "tool_calls" if "tool_calls" in message else "stop"
        read, written = _tokens(request["messages"]), _tokens(message)
        return {
            "id": f"scripted-{len(self.prompts)}",
            "object": "chat.completion.chunk",
            "created": 0,
            "model": request["model"],
            "choices": [{"index": 0, "delta": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }

    def _step(self, prompt: Prompt) -> Step:
        if callable(self._script):
            return self._script(prompt)
        return self._script[prompt.turn] if prompt.turn < len(self._script) else "I am done."


def _text(content: Any) -> str:
    """A message's content is a text, a list of texts and pictures, or null."""
    if isinstance(content, list):
        return "\n".join(part.get("text", "[picture]") for part in content)
    return content or ""


def _message(step: Step, turn: int) -> dict[str, Any]:
    if isinstance(step, str):
        return {"role": "assistant", "content": step}
    calls = [
        {
            "index": index,
            "id": f"call_{turn}_{index}",
            "type": "function",
            "function": {"name": call.tool, "arguments": json.dumps(dict(call.arguments))},
        }
        for index, call in enumerate([step] if isinstance(step, Call) else step)
    ]
    return {"role": "assistant", "tool_calls": calls}


def _tokens(value: Any) -> int:
    return len(json.dumps(value)) // _CHARACTERS_PER_TOKEN


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024  # Every episode of a run may connect at once.

    def __init__(self, answer: Callable[[Any], dict[str, Any]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.endswith("/chat/completions"):
            self.send_error(404)
            return
        body = f"data: {json.dumps(self.server.answer(json.loads(request)))}\n\ndata: [DONE]\n\n".encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.send_error(404)  # A client may ask what kind of server this is.

    def log_message(self, *_: Any) -> None:
        pass
