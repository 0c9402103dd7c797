import os
import subprocess
import sys

import pytest

import wbench
from tests import toy

HOOK = "import wbench\n@wbench.hookimpl\ndef "
BROKEN = {
    "crashes": ("import nothing_of_the_kind", "No module named 'nothing_of_the_kind'"),
    "misspelt": (HOOK + "wbench_game(): return []", "Did you mean 'wbench_games'"),
    "unmarked": ("def wbench_games(): return []", "lacks the decorator"),
    "arguments": (HOOK + "wbench_games(config): return []", "config"),
    "raises": (HOOK + "wbench_games(): return 1 / 0", "ZeroDivisionError"),
    "instance": (HOOK + "wbench_games(): return ['chess']", "'chess' is no subclass of Game"),
    "abstract": (HOOK + "wbench_games(): return [type('G', (wbench.Game,), {})]", "does not define puzzles"),
    "repeats": (
        HOOK + "wbench_games():\n import wbench_sparc\n return wbench_sparc.wbench_games()",
        "repeats the name 'sparc'",
    ),
    "future": ("", "It needs wbench>=99"),
}


def test_each_broken_plugin_is_named_with_its_cause_and_the_others_work(tmp_path):
    for name, (source, _) in BROKEN.items():
        (tmp_path / f"plugin_{name}.py").write_text(source)
        (info := tmp_path / f"plugin_{name}-1.dist-info").mkdir()
        needs = "Requires-Dist: wbench>=99\n" * (name == "future")
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: plugin_{name}\nVersion: 1\n{needs}")
        (info / "entry_points.txt").write_text(f"[wbench]\n{name} = plugin_{name}\n")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-m", "wbench", "games"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "sparc: " in done.stdout
    warnings = {line.split("'")[1]: line for line in done.stderr.splitlines()}
    assert {name: cause in warnings[name] for name, (_, cause) in BROKEN.items()} == dict.fromkeys(
        BROKEN, True
    )


def test_two_games_may_have_agents_of_one_name(sums, plugin):
    class Random(toy.Halves):
        name = "random"

        @staticmethod
        @wbench.hookimpl
        def wbench_agents():
            return [Random]

    plugin(Random)
    assert wbench.registry().agent("random", "sums") is Random
    assert wbench.registry().agent("random", "sparc").games == ("sparc",)
    with pytest.raises(wbench.UsageError, match="Unknown sparc agent 'halves'"):
        wbench.registry().agent("halves", "sparc")


def test_loading_plugins_imports_nothing_heavy():
    script = "import sys, wbench.cli; wbench.cli.build_app(); wbench.registry().agents(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    heavy = {"numba", "numpy", "PIL", "pydantic_ai", "mcp", "gymnasium", "distributed", "plotly", "jinja2"}
    assert "wbench_sparc" in loaded and not heavy & loaded
