"""All that wbench takes from numba's private parts. `jit` imports it only on a version that it knows.

numba optimises each function together with all that it calls, and makes machine code of it. So the deepest
are optimised once for each caller above them. Here a routine stays LLVM IR until an entry links it in, and
only entries are optimised and cached.

To admit a new version, read its changes to `numba.core.{caching,codegen,compiler,dispatcher}`, add it to
`jit.KNOWN_VERSIONS` and run the games' tests on it.
"""

# mypy: allow-untyped-calls

import contextlib
import functools
import gc
import inspect
import operator
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import binding
from numba import types
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from wbench import _warming

_Function = Callable[..., Any]
_LONGEST_WAIT_SECONDS = 120  # For another process's compiler, which may have been suspended.


def kernel(function: _Function, options: dict[str, Any], is_entry: bool) -> Any:
    return cast(Any, numba.njit)(pipeline_class=_EntryCompiler if is_entry else Compiler, **options)(function)


def keep_on_disk(dispatcher: Any, stamp: str) -> None:
    """Cache a kernel for as long as the stamp is the same."""
    cache = dispatcher._cache = _StampedCache(dispatcher.py_func, stamp)
    load_or_compile = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with global_compiler_lock, _hurrying(), cache.claims:
            return load_or_compile(signature)

    dispatcher.compile = compile_once


def routine(function: _Function, options: dict[str, Any], widen: Callable[[Any], Any]) -> Any:
    return _Routine(function, options, widen)


def address(dispatcher: Any, signature: Any) -> int:
    """Where a kernel can be called as a C function."""
    return int(types.CompileResultWAP(dispatcher.get_compile_result(signature)).__wrapper_address__())


class _StampedCache(FunctionCache):
    """On a miss it claims the kernel, so that other processes wait for it and do not compile it too."""

    def __init__(self, function: _Function, stamp: str) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = stamp
        self._package = function.__module__.partition(".")[0]
        self.claims = contextlib.ExitStack()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if not self._cache_file._load_index():  # Known before numba spends most of a second on its imports.
            _warming.begin_compiling(self._package)
        if cached := super().load_overload(sig, target_context):
            return cached
        _warming.begin_compiling(self._package)
        self._claim()
        return super().load_overload(sig, target_context)

    def _claim(self) -> None:
        import filelock

        index = Path(self._cache_file._index_path)
        lock = filelock.FileLock(index.with_suffix(".lock"), _LONGEST_WAIT_SECONDS, is_singleton=True)
        with contextlib.suppress(OSError):  # Without the lock, work may be done twice.
            self.claims.enter_context(lock)
            # numba writes the index before the code, so for a moment a new index could name the old code.
            if not self._cache_file._load_index():
                for stale in index.parent.glob(f"{index.stem}.*.nbc"):
                    stale.unlink()


@contextlib.contextmanager
def _hurrying() -> Iterator[None]:
    """Spare the compiler a quarter of its work, for as long as this thread holds its lock."""
    with contextlib.ExitStack() as undo:
        if gc.isenabled():  # The compiler keeps most of what it makes.
            gc.disable()
            undo.callback(gc.enable)
        for owner, name, remembering in (
            (types.Record, "__repr__", functools.cache),  # It describes the arguments before each pass.
            (types.Function, "get_call_type", _remembering_operators),
        ):
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, remembering(getattr(owner, name)))
        yield


def _remembering_operators(find_signature: _Function) -> _Function:
    """numba tries dozens of definitions for every `+` or `[]`, though the types alone decide the answer."""
    known: dict[Any, Any] = {}

    def recall(function: Any, context: Any, args: Any, kws: Any) -> Any:
        if kws or getattr(function.typing_key, "__module__", None) != operator.add.__module__:
            return find_signature(function, context, args, kws)
        if (key := (function, *args)) not in known:
            known[key] = find_signature(function, context, args, kws)
        return known[key]

    return recall


class _Routine(CPUDispatcher):
    def __init__(self, function: _Function, options: dict[str, Any], widen: Callable[[Any], Any]) -> None:
        self._widen = widen
        own = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **options}
        super().__init__(function, own.pop("locals", {}), own, _RoutineCompiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        widened = {name: self._widen(given) for name, given in dict(kws).items()}
        return super().get_call_template(tuple(map(self._widen, args)), widened)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        """A routine has no machine code of its own, so Python reaches it through a kernel."""
        bound = inspect.signature(self.py_func).bind(*arguments, **named)
        bound.apply_defaults()
        return self._caller(*bound.args)

    @functools.cached_property
    def _caller(self) -> Any:
        return numba.njit(lambda *arguments: self(*arguments))


class _RoutineCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _RoutineLibrary(context.codegen(), func.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(func)
        # Callers find a function by its entry point, which must be a built-in. Any new one does as a key.
        key = object().__dir__
        context.insert_user_function(key, result.fndesc, [result.library, *result.library.needs])
        return result._replace(entry_point=key)


class _RoutineLibrary(JITCodeLibrary):
    """One function's IR. It notes what it calls, and leaves linking to the kernel above it."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.needs: dict[Any, None] = {}  # In a fixed order.

    def add_linking_library(self, library: Any) -> None:
        self.needs[library] = None

    def add_ir_module(self, ir_module: Any) -> None:
        for function in ir_module.functions:
            if function.blocks and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
                function.attributes.add("optsize")  # Loops over a few items gain nothing as vectors.
        super().add_ir_module(ir_module)

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _EntryCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class _EntryLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """One pass is enough, since there is no reference counting to prune.

        LLVM drops the unused arguments of a private function. An internal one would keep its symbol, which
        another kernel's copy of that routine would then be linked to.
        """
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.private
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)
