"""Ollama cuts a prompt that is too long, and neither its reply nor its token count shows that for certain.

It drops messages from the front until the rest fit (`chatPrompt` in its server/prompt.go), and with
`_debug_render_only` it returns the result in place of a reply. So a marker that is put before the first
message is missing from the result exactly when they do not all fit.
"""

import json

import httpx2

from wbench_adapters.models.transport import Connections, Exchange, with_fields

_FINGERPRINT = "fp_ollama"
_MARKER = "wbench7marker"


async def was_cut(exchange: Exchange, http: Connections) -> bool:
    """Whether the server is Ollama, and answered this request without reading all of it."""
    if exchange.head.get("system_fingerprint") != _FINGERPRINT or exchange.request is None:
        return False
    messages = json.loads(exchange.request.content)["messages"]
    first = next((place for place, message in enumerate(messages) if message["role"] != "system"), 0)
    messages[first:first] = [{"role": "user", "content": _MARKER}, {"role": "assistant", "content": "."}]
    # A version without the flag answers instead, so it is kept to one token.
    fields = {"_debug_render_only": True, "max_tokens": 1, "stream": False, "stream_options": None}
    try:
        answer = await http.fetch_json(with_fields(exchange.request, fields | {"messages": messages}))
    except httpx2.HTTPError:
        return False
    match answer:
        case {"_debug_info": {"rendered_template": str(prompt)}}:
            return _MARKER not in prompt
    return False
