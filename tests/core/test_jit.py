import os
import subprocess
import sys

import numpy as np
import pytest

from wbench.jit import kernel

KERNEL = "from wbench.jit import kernel\n{imports}\n@kernel\ndef {name}():\n    return {value}\n"


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    def run():
        script = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    (tmp_path / "outer.py").write_text(
        KERNEL.format(imports="from inner import inner", name="outer", value="inner()")
    )
    (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=1))
    assert [run(), run()] == [["1", "0"], ["1", "1"]]
    (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=2))
    assert run() == ["2", "0"]


@kernel
def element(values, index):
    return values[index]


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="needs NUMBA_BOUNDSCHECK=1")
def test_the_bounds_checked_run_really_checks():
    with pytest.raises(IndexError):
        element(np.zeros(8)[:2], 2)
