"""`wbench leaderboard --format`."""

import csv
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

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
