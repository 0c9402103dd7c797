"""Ask any provider, with retries, streaming, caching and prices.

Subclass `ModelAgent`, and its `play_with` gets a `Client`. No provider's library is imported until a model is
to be used, or `Client` or `Reply` is.
"""

import importlib
from typing import TYPE_CHECKING, Any

from wbench.kit import split_reasoning
from wbench_adapters.models.agent import ModelAgent
from wbench_adapters.models.dialects import ContextOverflow, is_overflow

if TYPE_CHECKING:
    from wbench_adapters.models.client import Client
    from wbench_adapters.models.replies import Reply

__all__ = ["Client", "ContextOverflow", "ModelAgent", "Reply", "is_overflow", "split_reasoning"]

_HEAVY_MODULES = {"Client": "client", "Reply": "replies"}


def __getattr__(name: str) -> Any:
    if name not in _HEAVY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HEAVY_MODULES[name]}"), name)
