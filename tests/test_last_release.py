"""What the last release's docs show still works, after the changelog's upgrade steps.

tests/core/authoring/test_outside_packages.py installs that release's example packages.
"""

import importlib.util
import re
import subprocess
import sys

import pytest

from tests.pages import blocks, parse_commands, run_examples, steps

# A seed gives other puzzles than it did, so their ids are looked up.
UPGRADE = ("show --game tis100 --suite new.jsonl SPEC2077056335", "puzzles --game tis100 --suite new.jsonl")
PAGES_WITH_PROGRAMS = [
    "README.md",
    "agents.md",
    "api.md",
    "bridges.md",
    "improve.md",
    "plugins.md",
    "reaction_lab.md",
    "report.md",
    "run-format.md",
    "scoring.md",
    "spacechem.md",
    "sparc.md",
    "sweeps.md",
    "tis100.md",
    "training.md",
]


@pytest.fixture(scope="module")
def pages(last_release):
    """Each page's text by its name, without the API's signatures, which are no programs."""
    texts = {
        page.name: page.read_text(encoding="utf-8").replace(*UPGRADE) for page in last_release.rglob("*.md")
    }
    return texts | {"api.md": texts["api.md"].partition("\n## ")[0]}


def test_its_commands_parse(pages):
    assert sum(map(parse_commands, pages.values())) > 40


def test_its_sweep_file_is_valid(pages, cli, tmp_path):
    pytest.importorskip("pydantic_ai", reason="needs the extra llm")
    (tmp_path / "sweep.toml").write_text(dict(blocks(pages["sweeps.md"]))["toml"])
    assert len(cli("sweep", "sweep.toml", "--dry-run", "--json").rows) == 4


def test_no_page_with_a_program_is_left_out(pages):
    assert sorted(name for name, text in pages.items() if any(steps(text))) == PAGES_WITH_PROGRAMS


@pytest.mark.full
@pytest.mark.parametrize("name", PAGES_WITH_PROGRAMS)
def test_its_programs_run(pages, name, tmp_path):
    run_examples(pages[name], tmp_path)


@pytest.mark.full
def test_its_lab_optimiser_runs(last_release, tmp_path):
    command = [sys.executable, last_release / "examples/lab_optimiser.py", tmp_path / "run"]
    assert subprocess.check_output(command, text=True).startswith("score ")


def test_every_name_of_its_api_reference_is_there(last_release):
    pytest.importorskip("pydantic_ai", reason="needs the extra llm")
    reference = (last_release / "docs/api.md").read_text(encoding="utf-8")
    entries = re.findall(r"^### `([\w.]+)\.(\w+)`\n(.*?)(?=^##)", reference, re.MULTILINE | re.DOTALL)
    missing = []
    for module, name, text in entries:
        if module != "wbench_adapters.trl" or importlib.util.find_spec("datasets"):
            found = getattr(pytest.importorskip(module), name)
            methods = (
                re.findall(r"^(?:async )?def (\w+)", text, re.MULTILINE) if isinstance(found, type) else []
            )
            missing += [f"{name}.{method}" for method in methods if not hasattr(found, method)]
    assert len(entries) > 100 and missing == []
