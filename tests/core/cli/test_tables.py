"""`wbench leaderboard --format`."""

import csv
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from tests import toy
from wbench.cli._tables import TableFormat

NAME = r'=1+1;@x, "a|b" *c* <i>_[d](e) \input{f} 5% & #$~^`--'


@pytest.fixture
def table(thinker, cli):
    cli("eval", "--game", "sums", "--agent", "thinker", "--label", NAME, "--repeats", 2, "--out", "run")
    return lambda format: cli("leaderboard", "run", "--format", format).stdout


def test_csv_has_intervals_cost_and_pass_at_k_and_no_formula(table):
    ours, published = csv.DictReader(table("csv").splitlines())
    assert ours["agent"] == "'" + NAME.replace(";@", ";'@")
    figures = [
        float(ours[name]) for name in ("solved", "solved_low", "pass@2", "cost_usd", "episode_cost_usd")
    ]
    assert figures == pytest.approx([100, 51.01, 100, 3.2, 0.4], abs=0.01)
    assert (published["pass@2"], published["cost_usd"], published["notes"]) == ("", "", "another harness")


def test_markdown_shows_a_name_as_it_is(table):
    tokens = MarkdownIt().enable("table").parse(table("markdown"))
    cells = [[(part.type, part.content) for part in token.children] for token in tokens if token.children]
    for text in (NAME, "100.0 (51.0 to 100.0)", "pass@2", "$0.4000"):
        assert [("text", text)] in cells


def test_latex_escapes_a_name_and_compiles(table, tmp_path):
    latex = table("latex")
    assert r"\textbackslash{}input\{f\} 5\% \& \#\$" in latex
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{latex}\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("width", [80, 100, 200])
def test_a_table_fits_the_terminal_and_keeps_what_ranks(thinker, cli, monkeypatch, width):
    label = "a-provider/" + "a-very-long-name-" * 5 + "\N{CJK UNIFIED IDEOGRAPH-6A21}" * 30
    cli("eval", "--game", "sums", "--agent", "thinker", "--label", label, "--max-turns", 9, "--out", "run")
    monkeypatch.setenv("COLUMNS", str(width))
    ours, published = cli("leaderboard", "run").stdout, cli("leaderboard", "--game", "tis100").stdout
    assert max(map(cell_len, (ours + published).splitlines())) <= width
    assert all(text in ours for text in ("51.0 to 100.0", "$0.4000", "[1] own limits", "[2] another harness"))
    assert re.search(r"1 +Opus 5.5 +11 +72 +77.4 +73.9 to 80.6 .*\$5.08", published)
    assert ("hypervolume" in published, "A wider terminal" in published) == (width == 200, width < 200)


def test_every_format_says_which_table_a_row_is_in(table, cli):
    cli("eval", "--game", "sums", "--limit", 2, "--out", "small")
    ids = [row["table"] for row in cli("leaderboard", "run", "small", "--json").rows]
    assert ids[0] == ids[1] != ids[2] == ids[3]
    shown = {name: cli("leaderboard", "run", "small", "--format", name).stdout for name in TableFormat}
    assert [row["table"] for row in csv.DictReader(shown["csv"].splitlines())] == ids
    assert all("default, 4 puzzles" in text and "2 of 4 puzzles" in text for text in shown.values())


def test_a_summary_leads_with_the_metric_that_ranks_and_a_count_has_no_decimal(sums, cli, monkeypatch):
    monkeypatch.setattr(toy.Sums, "ranking", ("new_frontier_points", "record_proximity"))
    lines = cli("eval", "--game", "sums", "--out", "run").stdout.partition("95% interval\n")[2].splitlines()
    assert (lines[0].split(), lines[1].split()[0]) == (
        ["new_frontier_points", "4", "2", "to", "4"],
        "record_proximity",
    )
