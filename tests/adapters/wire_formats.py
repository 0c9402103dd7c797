"""Each provider's replies, streams and errors, as its API reference and its SDK's types give them."""

import json
import re
import struct
import zlib


def whole(reply, request):
    body = _WRITERS[request.wire](reply, request)
    return {key: value for key, value in body.items() if reply.is_counted or not key.startswith("usage")}


def events(reply, request):
    return streamed(request.wire, whole(reply, request))


def streamed(wire, body):
    return _STREAMERS[wire](body)


def stream_type(wire):
    return "application/vnd.amazon.eventstream" if wire == "bedrock" else "text/event-stream"


def encoded(wire, events):
    if wire == "bedrock":
        return [_frame(event) for event in events]
    names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    lines = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)]
    return [
        line.encode() for line in lines + (["data: [DONE]\n\n"] if wire in ("chat", "openrouter") else [])
    ]


def _frame(event):
    """A message of Amazon's event stream."""
    [(name, payload)] = event.items()
    kind = "exception" if name.endswith("Exception") else "event"
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    text_type = 7
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", text_type, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps(payload).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


def _pieces(text):
    """About a token each, or more of a long text."""
    return re.findall(f".{{1,{max(4, len(text) // 1000)}}}", text, re.DOTALL)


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
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish or finish}],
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
    is_cut = reply.stop == "length" or reply.finish
    return {
        "id": f"resp_{turn}",
        "object": "response",
        "created_at": 1,
        "model": request.body["model"],
        "status": "incomplete" if is_cut else "completed",
        "incomplete_details": {"reason": reply.finish or "max_output_tokens"} if is_cut else None,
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
        "model": request.body.get("model", "claude-sonnet-4-6"),
        "content": content,
        "stop_reason": reply.finish or stops[reply.stop],
        "usage": {
            "input_tokens": reply.input_tokens - reply.cached_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"thinking_tokens": reply.reasoning_tokens},
        },
    }


def _anthropic_events(message):
    so_far = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | so_far}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            text = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
            start = block | {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(text)]
        else:
            keys = [key for key in block if key != "type"]
            start = block | dict.fromkeys(keys, "")
            deltas = [
                {"type": f"{key}_delta", key: piece}
                for key in keys
                for piece in ([block[key]] if key == "signature" else _pieces(block[key]))
            ]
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
        "candidates": [
            {"content": {"role": "model", "parts": parts}, "finishReason": reply.finish or finish}
        ],
        "modelVersion": "gemini-mock-001",
        "usageMetadata": {
            "promptTokenCount": reply.input_tokens,
            "cachedContentTokenCount": reply.cached_tokens,
            "candidatesTokenCount": reply.output_tokens - reply.reasoning_tokens,
            "thoughtsTokenCount": reply.reasoning_tokens,
            "totalTokenCount": reply.input_tokens + reply.output_tokens,
        },
    }


def _google_events(whole):
    [candidate] = whole["candidates"]
    pieces = []
    for part in candidate["content"]["parts"]:
        text = part.get("text", "")
        if text and "thoughtSignature" not in part:
            pieces += [part | {"text": text[: len(text) // 2]}, part | {"text": text[len(text) // 2 :]}]
        else:
            pieces.append(part)
    for part in pieces[:-1]:
        yield {
            "candidates": [{"content": {"role": "model", "parts": [part]}}],
            "modelVersion": "gemini-mock-001",
        }
    yield whole | {"candidates": [candidate | {"content": {"role": "model", "parts": pieces[-1:]}}]}


def _openrouter(reply, request):
    body = _chat(reply, request) | {"provider": "Some Host"}
    message = body["choices"][0]["message"]
    if reasoning := message.pop("reasoning_content", None):
        detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        message["reasoning_details"] = [detail | {"text": piece} for piece in _pieces(reasoning)]
        message["reasoning_details"].append(detail | {"signature": f"signature-{request.turn}"})
    body["usage"]["cost"] = 0.25
    return body


def _chat_events(whole):
    [choice] = whole["choices"]
    head = {key: value for key, value in whole.items() if key != "usage"} | {
        "object": "chat.completion.chunk"
    }
    message, deltas = choice["message"], [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_details": [detail]} for detail in message.get("reasoning_details", ())]
    for key in ("reasoning_content", "content", "refusal"):
        deltas += [{key: piece} for piece in _pieces(message.get(key) or "")]
    for index, call in enumerate(message.get("tool_calls", ())):
        function = call["function"]
        deltas.append({"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]})
        for piece in _pieces(function["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    for delta in deltas:
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if "usage" in whole:
        yield head | {"choices": [], "usage": whole["usage"]}


def _responses_events(whole):
    begun = whole | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    events = [("created", {"response": begun})]
    for index, item in enumerate(whole["output"]):
        place = {"item_id": item["id"], "output_index": index}
        empty = {key: type(item[key])() for key in ("content", "summary", "arguments") if key in item}
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        if item["type"] == "function_call":
            name, text = "function_call_arguments", item["arguments"]
        elif item["type"] == "reasoning":
            name, text = "reasoning_summary_text", item["summary"][0]["text"]
            place["summary_index"] = 0
            part = {"type": "summary_text", "text": ""}
            events.append(("reasoning_summary_part.added", place | {"part": part}))
        else:
            [part] = item["content"]
            name, text = part["type"], part.get("text") or part["refusal"]
            place["content_index"] = 0
        events += [(f"{name}.delta", place | {"delta": piece}) for piece in _pieces(text)]
        key = {"function_call_arguments": "arguments", "refusal": "refusal"}.get(name, "text")
        events.append((f"{name}.done", place | {key: text}))
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append((whole["status"], {"response": whole}))
    for number, (name, fields) in enumerate(events):
        yield {"type": f"response.{name}", "sequence_number": number} | fields


def _bedrock(reply, request):
    blocks = []
    if reply.reasoning:
        fields = [{"text": reply.reasoning}, {"signature": f"signature-{request.turn}"}]
        blocks.append((None, [{"reasoningContent": field} for field in fields]))
    if reply.text:
        blocks.append((None, [{"text": piece} for piece in _pieces(reply.text)]))
    for call_id, tool, _, text in _calls(reply, request):
        deltas = [{"toolUse": {"input": piece}} for piece in _pieces(text)]
        blocks.append(({"toolUse": {"toolUseId": call_id, "name": tool}}, deltas))
    stops = {"end": "tool_use" if reply.calls else "end_turn", "length": "max_tokens"}
    return {
        "blocks": blocks,
        "stopReason": reply.finish or stops.get(reply.stop, "content_filtered"),
        "usage": {
            "inputTokens": reply.input_tokens - reply.cached_tokens,
            "cacheReadInputTokens": reply.cached_tokens,
            "outputTokens": reply.output_tokens,
            "totalTokens": reply.input_tokens + reply.output_tokens,
        },
    }


def _bedrock_events(whole):
    yield {"messageStart": {"role": "assistant"}}
    for index, (start, deltas) in enumerate(whole["blocks"]):
        place = {"contentBlockIndex": index}
        if start:
            yield {"contentBlockStart": place | {"start": start}}
        yield from ({"contentBlockDelta": place | {"delta": delta}} for delta in deltas)
        yield {"contentBlockStop": place}
    yield {"messageStop": {"stopReason": whole["stopReason"]}}
    if "usage" in whole:
        yield {"metadata": {"usage": whole["usage"], "metrics": {"latencyMs": 1}}}


def error(wire, failure):
    """The body, and any headers."""
    status, message = failure.status, failure.message
    if wire == "google":
        names = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        return {"error": {"code": status, "message": message, "status": names.get(status, "INTERNAL")}}, {}
    if wire == "bedrock":
        names = {400: "Validation", 403: "AccessDenied", 404: "ResourceNotFound", 408: "ModelTimeout"}
        names |= {401: "UnrecognizedClient", 429: "Throttling"}
        return {"message": message}, {"x-amzn-ErrorType": f"{names.get(status, 'InternalServer')}Exception"}
    if wire == "openrouter":
        return {"error": {"code": status, "message": message}}, {}
    kinds = {400: "invalid_request", 401: "authentication", 404: "not_found", 429: "rate_limit"}
    body = {"type": f"{kinds.get(status, 'api')}_error", "message": message}
    if wire == "anthropic":
        return {"type": "error", "error": body}, {}
    return {"error": body | {"code": failure.code}}, {}


_WRITERS = {
    "chat": _chat,
    "openrouter": _openrouter,
    "responses": _responses,
    "anthropic": _anthropic,
    "google": _google,
    "bedrock": _bedrock,
}
_STREAMERS = {
    "chat": _chat_events,
    "openrouter": _chat_events,
    "responses": _responses_events,
    "anthropic": _anthropic_events,
    "google": _google_events,
    "bedrock": _bedrock_events,
}
