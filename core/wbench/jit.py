"""The `kernel` decorator: numba with a cache that follows a whole package's sources.

Importing this module imports numba, so a plugin imports its kernels only when it needs them.
"""

import functools
import hashlib
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import caching

__all__ = ["kernel"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


@overload
def kernel(function: _Function, /) -> _Function: ...
@overload
def kernel(**options: Any) -> Callable[[_Function], _Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with `numba.njit(nogil=True, **options)` and cache it on disk.

    numba's own cache notices changes to the function's file only. This one is dropped when any Python
    file in the function's folder changes, so a kernel can be split over the files of one folder.
    """
    if function is None:
        return functools.partial(kernel, **options)
    dispatcher = cast(Any, numba.njit)(nogil=True, **options)(function)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT hands the function back.
        dispatcher._cache = _FolderCache(function)
    return dispatcher


class _FolderCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._cache_file._source_stamp = _digest(Path(inspect.getfile(function)).parent)
        self._package = function.__module__.partition(".")[0]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        cached = super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        if cached is None:
            _announce(self._package)
        return cached


@functools.cache
def _announce(package: str) -> None:
    logging.getLogger("wbench").info("Compiling the kernels of %s. They are kept for later runs.", package)


@functools.cache
def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for source in sorted(folder.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
