"""How kernel functions are compiled.

Python allocates every array, so reference counting is off, which is what makes small functions free.
Only an `entry` may be called from Python: the others have no wrapper, to save compile time.
"""

from wbench.jit import kernel

_INTERNAL = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

entry = kernel(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)
routine = kernel(**_INTERNAL)
inlined = kernel(forceinline=True, **_INTERNAL)
# numba optimises each function with all that it calls. Near the top, pasting one in saves seconds of that.
pasted = kernel(inline="always", **_INTERNAL)
