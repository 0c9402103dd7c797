"""The `kernel` decorator: numba with a cache that follows a kernel's sources across files.

Importing this module imports numba, so a plugin imports its kernels only when it needs them.
"""

import ast
import functools
import hashlib
import inspect
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import caching

__all__ = ["kernel"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DEFINITION = re.compile(rb"^(@|def |class )", re.MULTILINE)


@overload
def kernel(function: _Function, /) -> _Function: ...
@overload
def kernel(**options: Any) -> Callable[[_Function], _Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with `numba.njit(nogil=True, **options)` and cache it on disk.

    numba's own cache notices changes to the function's file only. This one is dropped when any Python
    file in the function's folder changes, or any module of the same package that its file imports, directly
    or through others. So kernels can call each other across folders. Data files and other packages are
    not followed.
    """
    if function is None:
        return functools.partial(kernel, **options)
    dispatcher = cast(Any, numba.njit)(nogil=True, **options)(function)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT hands the function back.
        try:
            dispatcher._cache = _SourcesCache(function, options)
        except RuntimeError:  # numba can write neither beside the source nor in the home folder.
            _warn_of_no_cache()
    return dispatcher


class _SourcesCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        sources = _digest(Path(inspect.getfile(function)), function.__globals__.get("__package__") or "")
        self._cache_file._source_stamp = sources, _stable_text(options)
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
def _warn_of_no_cache() -> None:
    logging.getLogger("wbench").warning(
        "Kernels are compiled anew in each run. To keep them, set NUMBA_CACHE_DIR to a writable folder."
    )


def _stable_text(options: dict[str, Any]) -> str:
    """A set, such as `fastmath`'s, has another order in each process."""
    return repr({name: sorted(value) if isinstance(value, set) else value for name, value in options.items()})


@functools.cache
def _digest(file: Path, package: str) -> str:
    """A fingerprint of the file's folder, and of all that the file imports from its package."""
    reached: set[Path] = set()
    waiting = [(file, package)] if file.is_file() else []  # A notebook's cell is no file.
    while waiting:
        source, its_package = waiting.pop()
        if source not in reached:
            reached.add(source)
            waiting += _imported_files(source, its_package)
    digest = hashlib.sha256()
    for source in sorted(reached.union(file.parent.glob("*.py"))):
        digest.update(_file_digest(source))
    return digest.hexdigest()


@functools.cache
def _file_digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


@functools.cache
def _imported_files(file: Path, package: str) -> list[tuple[Path, str]]:
    """The files that a module imports from its own top package, each with the package that it is in."""
    parents = package.split(".") if package else []
    root = file.parents[len(parents)] if len(parents) < len(file.parents) else file.parent
    found = []
    for name in _imported_names(_parse_past_imports(file.read_bytes()), parents):
        if parents and name[:1] == parents[:1]:
            path = root.joinpath(*name)
            found += [(path.with_suffix(".py"), ".".join(name[:-1])), (path / "__init__.py", ".".join(name))]
    return [(source, its_package) for source, its_package in found if source.is_file()]


def _parse_past_imports(source: bytes) -> ast.Module:
    """Every start pays for the parsing, so it stops at the first definition after the last import."""
    definition = _DEFINITION.search(source, source.rfind(b"import"))
    try:
        return ast.parse(source[: definition.start()] if definition else source)
    except SyntaxError:  # The cut fell inside a string.
        return ast.parse(source)


def _imported_names(node: ast.AST, parents: list[str]) -> Iterator[list[str]]:
    """The parts of each absolute name that may be a module, in any import statement under `node`."""
    if isinstance(node, ast.Import):
        yield from (alias.name.split(".") for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = parents[: len(parents) + 1 - node.level] if node.level else []
        module += node.module.split(".") if node.module else []
        yield module
        yield from ([*module, alias.name] for alias in node.names)
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imported_names(child, parents)
