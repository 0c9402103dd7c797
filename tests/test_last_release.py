"""What the last release's docs show still works, after the changelog's upgrade steps.

tests/core/authoring/test_outside_packages.py installs that release's example packages.
"""

import subprocess
import sys

import pytest

from tests.pages import blocks, parse_commands, run_examples, steps
from tests.processes import ROOT

# A word by which the changelog names the step, the old text, and the new text.
UPGRADES = [
    ("tis100-v1", "tis100-v1", "tis100"),
    (
        "input_price",
        'model = "my-model"\n',
        'model = "my-model"\nagent_options = { input_price = 0, output_price = 0 }\n',
    ),
]
PAGES_WITH_PROGRAMS = [
    "README.md",
    "bridges.md",
    "plugins.md",
    "reaction_lab.md",
    "report.md",
    "scoring.md",
    "spacechem.md",
    "sparc.md",
    "sweeps.md",
    "tis100.md",
]


@pytest.fixture(scope="module")
def pages(last_release):
    """Each page's upgraded text by its name."""
    texts = {page.name: page.read_text(encoding="utf-8") for page in last_release.rglob("*.md")}
    for _, old, new in UPGRADES:
        texts = {name: text.replace(old, new) for name, text in texts.items()}
    return texts


def test_the_changelog_names_each_upgrade():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert [word for word, _, _ in UPGRADES if word not in changelog] == []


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
