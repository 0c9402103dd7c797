"""Compiling hundreds of small functions in seconds.

numba optimises each function together with all that it calls, and makes machine code of it. So the deepest
are optimised once for each caller above them. Here a routine stays LLVM IR until an entry links it in, and
only entries are optimised and cached.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import binding
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


def declare_routine(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = cast(Any, numba.njit)(
        pipeline_class=_RoutineCompiler, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options
    )(function)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT hands the function back.
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda given, named: resolve(tuple(map(_widened, given)), named)
    return dispatcher


def _widened(given: types.Type) -> types.Type:
    """numba would compile a function again for each constant and each width of integer that it is given."""
    if isinstance(given, types.Integer) and given != types.uint64:
        return types.int64
    return types.boolean if isinstance(given, types.Boolean) else given


class _RoutineCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _RoutineLibrary(context.codegen(), func.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(func)
        # Callers find a function by its entry point, which must be a built-in. Any new one does as a key.
        key = object().__dir__
        context.insert_user_function(key, result.fndesc, [result.library])
        return result._replace(entry_point=key)


class _RoutineLibrary(JITCodeLibrary):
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


class EntryCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class _EntryLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """One pass is enough, since there is no reference counting to prune."""
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal  # LLVM can then drop its unused arguments.
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)
