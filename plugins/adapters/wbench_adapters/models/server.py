"""What a server tells of itself, and the pace of requests to it."""

import asyncio
import contextlib
import json
import weakref

import httpx2

import wbench
from wbench_adapters.models import dialects
from wbench_adapters.models.endpoint import COMPATIBLE, Endpoint
from wbench_adapters.models.transport import Connections, Exchange, with_fields

_QUESTION_SECONDS = 10.0
_OLLAMA_MARKER = "wbench7marker"

# For all runs of an event loop, as those of a sweep are: by address, and by server.
_slots: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, asyncio.Semaphore]]
_slots = weakref.WeakKeyDictionary()
_last_requests: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, float]]
_last_requests = weakref.WeakKeyDictionary()


class Server:
    """A model's server, as one run meets it.

    Attributes:
        slots: As many as it works on at once, if that is known.
        reports_timing: Whether its replies say how long they were queued.
    """

    def __init__(self, endpoint: Endpoint, http: Connections) -> None:
        self._endpoint, self._http = endpoint, http
        self._root = (endpoint.base_url or "").rstrip("/").removesuffix("/v1")
        self.slots: asyncio.Semaphore | None = None
        self.reports_timing = False

    async def find_its_slots(self, given: int | None) -> None:
        reported = await self._ask_for_slots()  # It also tells whether the server reports its timing.
        if count := given or reported:
            by_address = _slots.setdefault(asyncio.get_running_loop(), {})
            self.slots = by_address.setdefault(self._root or self._endpoint.server, asyncio.Semaphore(count))

    async def _ask_for_slots(self) -> int | None:
        if self._endpoint.provider not in (COMPATIBLE, "openai-chat") or not self._root:
            return None
        for page in dialects.SLOTS_PAGES:
            if (count := dialects.number_at(await self._page(page.path), page.place) or 0) >= 1:
                self.reports_timing = page.reports_timing
                return int(count)
        match await self._page(dialects.OLLAMA_MODELS_PAGE):
            case {"models": _}:
                return dialects.OLLAMA_DEFAULT_SLOTS
        return None

    async def _page(self, path: str) -> object:
        """Most servers have none of these pages, and a request will tell what else is wrong."""
        headers = {"authorization": f"Bearer {key}"} if (key := self._endpoint.read_key()) else {}
        with contextlib.suppress(httpx2.HTTPError, TimeoutError):
            async with asyncio.timeout(_QUESTION_SECONDS):
                return await self._http.fetch_json(httpx2.Request("GET", self._root + path, headers=headers))
        return None

    async def keep_pace(self, seat: wbench.Seat, requests_per_minute: float) -> None:
        loop, name = asyncio.get_running_loop(), self._endpoint.server
        last, now = _last_requests.setdefault(loop, {}), loop.time()
        last[name] = max(now, last[name] + 60 / requests_per_minute) if name in last else now
        await seat.wait(last[name] - now)

    async def has_cut_the_prompt(self, exchange: Exchange) -> bool:
        """Whether the server is Ollama, and answered this request without reading all of it.

        Ollama drops messages from the front until the rest fit (`chatPrompt` in its server/prompt.go), and
        with `_debug_render_only` it returns the result in place of a reply. So a marker that is put before
        the first message is missing from the result exactly when they do not all fit.
        """
        is_ollama = exchange.chat.head.get("system_fingerprint") == dialects.OLLAMA_FINGERPRINT
        if not is_ollama or exchange.request is None:
            return False
        messages = json.loads(exchange.request.content)["messages"]
        first = next((place for place, message in enumerate(messages) if message["role"] != "system"), 0)
        marked = [{"role": "user", "content": _OLLAMA_MARKER}, {"role": "assistant", "content": "."}]
        messages[first:first] = marked
        # A version without the flag answers instead, so it is kept to one token.
        fields = {"_debug_render_only": True, "max_tokens": 1, "stream": False, "stream_options": None}
        try:
            answer = await self._http.fetch_json(
                with_fields(exchange.request, fields | {"messages": messages})
            )
        except httpx2.HTTPError:
            return False
        match answer:
            case {"_debug_info": {"rendered_template": str(prompt)}}:
                return _OLLAMA_MARKER not in prompt
        return False
