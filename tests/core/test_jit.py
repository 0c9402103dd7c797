import gc
import os
import re
import subprocess
import sys

import numba
import numpy as np
import pytest

from tests.processes import ROOT
from wbench import jit
from wbench._registry import registry
from wbench.jit import kernel
from wbench.kit import entry, inlined, routine

KERNEL = "from wbench.jit import kernel\n{imports}\n@kernel\ndef {name}():\n    return {value}\n"
IS_PLAIN = "wbench._numba" not in sys.modules
KIT_KERNELS = """
import numba, numpy as np
from wbench.jit import kernel, pointer
from wbench.kit import entry, routine

@routine
def difference(first, second, scale=1):
    return scale * (first - second)

@entry
def gap(values):
    return difference(values[0], second=values[1])

@kernel
def gap_of_a_copy(values):
    return difference(values.copy()[0], values[1])

@entry
def twice(function, values):
    return 2 * function(values)

VALUES = np.array([1, 2], np.uint8)
GAP = pointer(gap, numba.int64(numba.typeof(VALUES)))
"""


@pytest.fixture(params=["known", "unknown"])
def python(request, tmp_path):
    """Runs a script in `tmp_path`, on this numba or on what seems a later one. Gives the words printed."""
    later = "import numba; numba.version_info = numba.version_info._replace(short=(9, 9))\n"
    prelude = later if request.param == "unknown" else ""

    def run(script):
        command = [sys.executable, "-B", "-c", prelude + script]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    run.is_plain = bool(prelude) or IS_PLAIN
    return run


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path, python):
    def run():
        return python("from outer import outer; print(outer(), len(outer.stats.cache_hits))")

    (tmp_path / "outer.py").write_text(
        KERNEL.format(imports="from inner import inner", name="outer", value="inner()")
    )
    (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=1))
    assert [run(), run()] == [["1", "0"], ["1", "1"]]
    (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=2))
    assert run() == ["2", "0"]


def test_any_numba_gives_the_same_results_and_only_a_known_one_is_entered_privately(tmp_path, python):
    (tmp_path / "gaps.py").write_text(KIT_KERNELS)
    script = (
        "import sys; from gaps import *;"
        "print(twice(GAP, VALUES), gap(VALUES), gap_of_a_copy(VALUES), difference(*VALUES));"
        "print('wbench._numba' not in sys.modules, len(twice.stats.cache_hits))"
    )
    results = ["-2", "-1", "-1", "-1", str(python.is_plain)]
    assert [python(script), python(script)] == [[*results, "0"], [*results, "1"]]


@pytest.mark.skipif(IS_PLAIN, reason="plain numba compiles in one process")
def test_a_helper_compiles_what_is_needed_later_and_only_if_it_is_not_on_disk(tmp_path):
    (tmp_path / "slow.py").write_text(KERNEL.format(imports="", name="slow", value=1))
    (tmp_path / "later.py").write_text(KERNEL.format(imports="", name="later", value=2))
    (tmp_path / "calls.py").write_text(
        "import os, pathlib, time\nfrom slow import slow\nfrom later import later\n"
        "def first():\n"
        "    slow()\n"
        "    while not list(pathlib.Path().rglob('later*.nb[ci]')): time.sleep(0.05)\n"
        "def second():\n"
        "    pathlib.Path(f'{os.getpid()}.caller').touch()\n"
        "    later()\n"
    )
    script = (
        "from calls import *; from wbench import _warming, jit; _warming.cpu_count = lambda: 2;"
        "jit.side_by_side(first, lambda: 'no pickle', second); print(len(later.stats.cache_hits))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for callers in (2, 3):
        command = [sys.executable, "-B", "-c", script]
        assert subprocess.check_output(command, cwd=tmp_path, env=environment, timeout=600).strip() == b"1"
        assert len(list(tmp_path.glob("*.caller"))) == callers


def test_compiling_leaves_numba_and_the_garbage_collector_as_they_were():
    def state():
        return numba.types.Function.get_call_type, numba.types.Record.__repr__, gc.isenabled()

    before = state()
    with pytest.raises(numba.TypingError):
        element("no array", 0.5)
    assert state() == before


def test_the_cpus_features_are_those_that_numba_compiles_for():
    *_, features = element.targetctx.codegen().magic_tuple()
    assert jit.cpu_features() == {name[1:] for name in features.split(",") if name.startswith("+")}


def test_warm_makes_each_of_a_games_warm_ups_once(cli, monkeypatch):
    purposes = []
    for game in registry().games().values():
        monkeypatch.setattr(
            game, "warm_ups", lambda self, purpose: [lambda: purposes.append((self.name, purpose))]
        )
    assert cli("warm", "sparc", "tis100", "sparc").stdout == "Ready: sparc, tis100.\n"
    assert purposes == [("sparc", "all"), ("tis100", "all")]
    done = cli("warm", "sparc", "tis10")
    assert (done.exit_code, len(purposes)) == (2, 2) and "Did you mean 'tis100'" in done.stderr
    cli("warm")
    assert {name for name, _ in purposes} == set(registry().games())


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


def test_python_can_call_a_routine():
    assert (quadruple(3), double(value=np.uint8(200))) == (12, 400)


@kernel
def element(values, index):
    return values[index]


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="needs NUMBA_BOUNDSCHECK=1")
def test_the_bounds_checked_run_really_checks():
    with pytest.raises(IndexError):
        element(np.zeros(8)[:2], 2)


def test_only_one_module_imports_numbas_private_parts():
    private = re.compile(
        r"^ *(?:from|import) numba\.(?!extending\b)|^ *from numba import .*\bcore\b", re.MULTILINE
    )
    sources = [*ROOT.glob("core/**/*.py"), *ROOT.glob("plugins/**/*.py")]
    assert [source.name for source in sources if private.search(source.read_text("utf-8"))] == ["_numba.py"]


@pytest.mark.full
def test_no_kernel_is_left_to_compile_after_warm(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}

    def kernels_after(*arguments):
        command = [sys.executable, "-m", "wbench", *map(str, arguments)]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
        return set(tmp_path.rglob("*.nbc"))

    warmed = kernels_after("warm")
    for name in ("reaction_lab", "spacechem", "sparc", "tis100"):
        assert kernels_after("eval", "--game", name, "--limit", 2, "--out", name) == warmed, name
    for name in ("spacechem", "tis100"):
        assert (
            kernels_after("improve", registry().game(name).examples, "--game", name, "--steps", 5000)
            == warmed
        ), name
    for name in ("spacechem", "sparc", "tis100"):
        assert (
            kernels_after(name, "generate", "--count", 1, "--jobs", 1, "--out", f"{name}.jsonl") == warmed
        ), name
    assert (
        kernels_after("spacechem", "generate", "--kind", "production", "--count", 1, "--out", "p.jsonl")
        == warmed
    )
