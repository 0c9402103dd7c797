"""Decorators under which the search's hundred small functions compile in seconds, and not in minutes.

numba optimises each function together with all that it calls, and makes machine code of it. So the deepest
are optimised once for each caller above them, and grow each time. Here they stay LLVM IR until an entry
links them in. Only entries are cached.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_Function = TypeVar("_Function", bound=Callable[..., Any])


def routine(function: _Function) -> _Function:
    """As `kit.routine`: a function that only kernels call, and that allocates nothing."""
    return _declare(function, forceinline=False)


def inlined(function: _Function) -> _Function:
    """A `routine` that LLVM inlines into every caller."""
    return _declare(function, forceinline=True)


def _declare(function: _Function, forceinline: bool) -> _Function:
    dispatcher = cast(Any, numba.njit)(
        pipeline_class=_LinkOnlyCompiler,
        forceinline=forceinline,
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )(function)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT hands the function back.
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda given, named: resolve(tuple(map(_widened, given)), named)
    return cast(_Function, dispatcher)


def _widened(given: types.Type) -> types.Type:
    """numba would compile a function again for each constant and each width of integer that it is given."""
    if isinstance(given, types.Integer):
        return types.int64
    return types.boolean if isinstance(given, types.Boolean) else given


class _LinkOnlyCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _LinkOnlyLibrary(context.codegen(), func.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(func)
        # Callers find a function by its entry point, which must be a built-in. Any new one does as a key.
        key = object().__dir__
        context.insert_user_function(key, result.fndesc, [result.library])
        return result._replace(entry_point=key)


class _LinkOnlyLibrary(JITCodeLibrary):
    def add_ir_module(self, ir_module: Any) -> None:
        for function in ir_module.functions:
            if function.blocks and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
                function.attributes.add("optsize")  # Loops over a node's few lines gain nothing as vectors.
        super().add_ir_module(ir_module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
