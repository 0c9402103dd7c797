"""Packs: data that the page holds compressed, and unpacks when a view asks for it by its key."""

import base64
import gzip
import hashlib
import json
from typing import Any

import attrs

from wbench import Image, Usage


@attrs.frozen
class Pack:
    """`content` is gzip in base64, so no text of a model's or a puzzle's can end its element.

    Attributes:
        is_bulk: Whether it goes in the folder beside the page, if there is one.
    """

    key: str
    content: str = attrs.field(repr=False)
    is_bulk: bool = False

    @classmethod
    def of_bytes(cls, key: str, data: bytes, is_bulk: bool = False) -> "Pack":
        return cls(key, base64.b64encode(gzip.compress(data, 6, mtime=0)).decode(), is_bulk)

    @classmethod
    def of_json(cls, key: str, value: Any, is_bulk: bool = False) -> "Pack":
        try:
            text = json.dumps(value, separators=(",", ":"), allow_nan=False)
        except ValueError:  # Browsers read no NaN or Infinity, which a scorer may give.
            text = json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None))
        return cls.of_bytes(key, text.encode(), is_bulk)


def pack_key(kind: str, *identity: object) -> str:
    return f"{kind}-{hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]}"


def usage_json(usage: Usage, episodes: int = 1) -> dict[str, float | None]:
    """The mean over some episodes. `cost` is null if it is unknown, and `least_cost` is its known part."""
    return {
        "tokens": usage.tokens / episodes,
        "cost": None if usage.cost_usd is None else usage.cost_usd / episodes,
        "least_cost": usage.cost_at_least_usd / episodes,
    }


def image_json(image: Image) -> dict[str, str]:
    """SVG stays text, which compresses far better than its base64."""
    if image.media_type == "image/svg+xml":
        return {"svg": image.data.decode(errors="replace"), "caption": image.caption}
    return {"png": base64.b64encode(image.data).decode(), "caption": image.caption}
