"""How kernel functions are compiled.

Python allocates every array, so reference counting is off, which is what makes small functions free.
Only an `entry` may be called from Python: the others have no wrapper, to save compile time.
"""

import logging
from typing import Any

from numba.core import event

from wbench.jit import kernel

_INTERNAL = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

entry = kernel(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)
routine = kernel(**_INTERNAL)
inlined = kernel(forceinline=True, **_INTERNAL)
# numba optimises each function with all that it calls. Near the top, pasting one in saves seconds of that.
pasted = kernel(inline="always", **_INTERNAL)


class _Announcer(event.Listener):
    """Explains the wait, once. numba raises this event only when its cache has missed."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        if not self.has_spoken and started.data["dispatcher"].__module__.startswith(__package__):
            self.has_spoken = True
            logging.getLogger("wbench").info(
                "Compiling SpaceChem's simulator, once. It takes under a minute."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]
