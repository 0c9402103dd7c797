import os
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.processes import ROOT
from wbench.jit import kernel
from wbench.kit import entry, inlined, routine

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


def test_the_cache_follows_imports_across_the_folders_of_a_package(tmp_path):
    def write(name, text):
        path = tmp_path / "game" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def run():
        """The value, and whether each kernel came from the cache."""
        script = (
            "from game.kernel.step import step; from game.search.climb import climb;"
            "step(); print(climb(), len(step.stats.cache_hits), len(climb.stats.cache_hits))"
        )
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    climb = KERNEL.format(imports="from game.kernel.step import step", name="climb", value="step()")
    write("model/__init__.py", 'from .limits import SIZE\nTEXT = """\ndef """')
    write("model/limits.py", "SIZE = 1")
    write("kernel/step.py", KERNEL.format(imports="from .. import model", name="step", value="model.SIZE"))
    write("search/climb.py", climb)
    assert run() == ["1", "0", "0"]
    write("search/climb.py", climb + "# An edit.")
    assert run() == ["1", "1", "0"]
    write("model/limits.py", "SIZE = 2")
    assert run() == ["2", "0", "0"]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=1))
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # A file in the folder's place stops root too.
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    command = [sys.executable, "-c", "from inner import inner; print(inner())"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert done.stderr.count("\n") == 1 and "NUMBA_CACHE_DIR" in done.stderr


def test_no_module_enters_numba_through_a_submodule():
    """A thread that does so while another imports numba itself gets a half-made module."""
    sources = [*ROOT.glob("core/**/*.py"), *ROOT.glob("plugins/**/*.py")]
    first_imports = {
        source.relative_to(ROOT): found[1]
        for source in sources
        if (found := re.search(r"^ *(?:from|import) (numba\S*)", source.read_text("utf-8"), re.MULTILINE))
    }
    assert set(first_imports.values()) == {"numba"}, first_imports


@inlined
def double(value):
    return 2 * value


@routine
def quadruple(value):
    return double(double(value))


@entry
def quadruple_over(value, divisor):
    return quadruple(value) / divisor


def test_the_kits_kernels_call_each_other_and_check_no_division():
    assert (quadruple_over(3, 2), quadruple_over(3, 0)) == (6, np.inf)


@kernel
def element(values, index):
    return values[index]


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="needs NUMBA_BOUNDSCHECK=1")
def test_the_bounds_checked_run_really_checks():
    with pytest.raises(IndexError):
        element(np.zeros(8)[:2], 2)
