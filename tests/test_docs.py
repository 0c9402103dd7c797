"""The docs' links lead somewhere, their commands parse, and those that need nothing else run."""

import re

import pytest

from tests.pages import Command, blocks, is_shown_in, parse_commands, run_examples, steps
from tests.processes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
QUICK_PAGES = ("README.md", "plugins.md")
GAME_GUIDE = ROOT / "docs/guides/write-a-game.md"  # Its examples run with those of plugins.md, which need it.


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    titles = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text_of(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        is_filled_in = target.name == "api.md"  # Building the site checks its anchors.
        assert target.exists() and (not anchor or is_filled_in or anchor in anchors(target)), link


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in text_of(PAGES[0])
    ] == []


def test_every_command_parses_and_names_real_options():
    assert sum(parse_commands(text_of(page)) for page in PAGES) > 40


def test_the_sweep_file_is_valid(cli, tmp_path):
    pytest.importorskip("pydantic_ai", reason="needs the extra llm")
    (tmp_path / "sweep.toml").write_text(dict(blocks(text_of(ROOT / "docs/sweeps.md")))["toml"])
    assert len(cli("sweep", "sweep.toml", "--dry-run", "--json").rows) == 4


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=() if page.name in QUICK_PAGES else pytest.mark.full)
        for page in PAGES
        if page != GAME_GUIDE and any(isinstance(step, Command) for step in steps(text_of(page)))
    ],
)
def test_the_examples_run_in_order(page, tmp_path):
    text = text_of(GAME_GUIDE) + text_of(page) if page.name == "plugins.md" else text_of(page)
    if "ScriptedModel" in text or "--dry-run" in text:
        pytest.importorskip("pydantic_ai", reason="needs the extra llm")
    run_examples(text, tmp_path, compares_output=True)


@pytest.mark.parametrize(
    ("shown", "is_true"),
    [
        ("solved   9.0\nrun  a", True),
        ("solved ... 16.2", True),
        ("solved 9.5", False),
        ("run a\nsolved", False),
    ],
)
def test_shown_output_is_compared_line_by_line(shown, is_true):
    assert is_shown_in(shown, "title\nsolved  9.0  4.8 to 16.2\n\nrun a\n") == is_true
