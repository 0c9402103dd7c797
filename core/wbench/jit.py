"""numba with a cache that follows a kernel's sources across files.

Importing this module imports numba, so a plugin imports its kernels only when it needs them.
"""

# mypy: allow-untyped-calls

import ast
import functools
import hashlib
import inspect
import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, overload

import numba
import numpy as np
from llvmlite import binding
from numba import extending, types

from wbench._warming import side_by_side

__all__ = ["cpu_features", "kernel", "pointer", "side_by_side"]

KNOWN_VERSIONS = ((0, 65), (0, 66), (0, 67), (0, 68))
"""Those whose private parts `_numba` fits. On any other, kernels are plain `njit` functions."""
_IS_PLAIN = numba.version_info.short not in KNOWN_VERSIONS or os.environ.get("WBENCH_PLAIN_NUMBA") == "1"
if not _IS_PLAIN:
    from wbench import _numba

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DEFINITION = re.compile(rb"^(@|def |class )", re.MULTILINE)
# What the core puts into every kernel.
_CORE_SOURCES = ("jit.py", "_numba.py", "kit/_kernels.py", "kit/primitives.py")
_njit: Any = numba.njit
_config: Any = numba.config
_plain_options: dict[Any, dict[str, Any]] = {}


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
    return declare_kernel(function, options, is_entry=False)


def pointer(function: Callable[..., Any], signature: Any) -> Any:
    """A kernel as an argument for another, which is then compiled apart from it, and once for all such.

    Args:
        signature: A numba signature, such as `types.int64(numba.typeof(machine), types.int64)`.
    """
    return _Pointer(function, signature)


def cpu_features() -> frozenset[str]:
    """LLVM's names for the instructions that kernels may use, such as `avx2`, under numba's settings."""
    if _config.CPU_FEATURES is not None:
        return frozenset(name[1:] for name in _config.CPU_FEATURES.split(",") if name.startswith("+"))
    try:
        present = {name for name, is_present in binding.get_host_cpu_features().items() if is_present}
    except RuntimeError:  # LLVM cannot tell on every system, and numba then assumes none.
        return frozenset()
    return frozenset(name for name in present if _config.ENABLE_AVX or not name.startswith("avx"))


def declare_kernel(function: Callable[..., Any], options: dict[str, Any], is_entry: bool) -> Any:
    if _config.DISABLE_JIT:
        return function
    options = {"nogil": True, **options}
    if _IS_PLAIN:
        dispatcher = _compile_plainly(_njit, function, options, "kernel")
        _plain_options[dispatcher] = options
        return dispatcher
    dispatcher = _numba.kernel(function, options, is_entry)
    try:
        _numba.keep_on_disk(dispatcher, _stamp(function, options))
    except RuntimeError:  # numba can write neither beside the source nor in the home folder.
        _warn_of_no_cache()
    return dispatcher


def declare_routine(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    if _config.DISABLE_JIT:
        return function
    if not _IS_PLAIN:
        return _numba.routine(function, options, _widened_type)
    dispatcher = _njit(**options)(function)
    return dispatcher if options.get("inline") == "always" else _widening(dispatcher)


class _Pointer(types.WrapperAddressProtocol):
    def __init__(self, function: Any, signature: Any) -> None:
        self._function, self._signature = function, signature

    def signature(self) -> Any:
        return self._signature

    def __wrapper_address__(self) -> int:
        return self._address

    @functools.cached_property
    def _address(self) -> int:
        if not _IS_PLAIN:
            return _numba.address(self._function, self._signature)
        declare = functools.partial(numba.cfunc, self._signature)
        self._code = _compile_plainly(
            declare, self._function.py_func, _plain_options[self._function], "pointer"
        )
        return int(self._code.address)


# numba learns the type of its own protocol only when it first compiles or loads something.
extending.typeof_impl.register(_Pointer)(lambda given, _: types.FunctionType(given.signature()))


def _compile_plainly(declare: Any, function: Any, options: dict[str, Any], kind: str) -> Any:
    """numba names a cache's files after the function, so a name with the stamp in it finds no stale code."""
    renamed = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    functools.update_wrapper(renamed, function)
    renamed.__qualname__ += f"_{kind}_{_stamp(function, options)[:16]}"
    try:
        return declare(**options | {"cache": True})(renamed)
    except RuntimeError:
        _warn_of_no_cache()
        return declare(**options)(function)


def _widened_type(given: Any) -> Any:
    """numba would compile a function again for each constant and each width of integer that it is given."""
    if isinstance(given, types.Integer) and given != types.uint64:
        return types.int64
    return types.boolean if isinstance(given, types.Boolean) else given


def _widening(dispatcher: Any) -> Any:
    """A function with the same parameters, which numba pastes into each caller to widen the arguments."""
    names = inspect.signature(dispatcher.py_func).parameters
    arguments = ", ".join(f"_widened({name})" for name in names)
    scope = {"__name__": __name__, "_routine": dispatcher, "_widened": _widened}
    call = eval(f"lambda {', '.join(names)}: _routine({arguments})", scope)
    call.__defaults__ = dispatcher.py_func.__defaults__
    return _njit(inline="always")(call)


def _widened(value: Any) -> Any:
    raise NotImplementedError("Only kernels call this.")


@extending.overload(_widened, jit_options={"forceinline": True}, strict=False)
def _compile_widened(value: Any) -> Any:
    return (lambda value: np.int64(value)) if _widened_type(value) == types.int64 else (lambda value: value)


def _stamp(function: Callable[..., Any], options: dict[str, Any]) -> str:
    """A fingerprint of all that a kernel is made of."""
    sources = _digest(Path(inspect.getfile(function)), function.__globals__.get("__package__") or "")
    return hashlib.sha256(f"{sources} {_stable_text(options)}".encode()).hexdigest()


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
    core = [Path(__file__).parent / name for name in _CORE_SOURCES]
    for source in [*core, *sorted(reached.union(file.parent.glob("*.py")))]:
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
