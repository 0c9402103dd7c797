import json

import attrs
import pytest

import wbench
from tests.core.searchable import Sums
from wbench import kit
from wbench.cli import write_suite


def draw(seed, level):
    """A third of the seeds give nothing, and a third a first witness that games the tests."""
    target = 6 * (level * 1000 + seed % 500)
    witnesses = [[], [(target + 1, -1)], [(target,), (target - 1, 1), (5,)]][seed % 3]
    puzzle = wbench.Puzzle(f"t{target}", {"target": target}, groups={"level": str(level)})
    return kit.Draft(puzzle, witnesses, str(target % 7)) if witnesses else None


GENERATOR = kit.Generator(Sums(), draw, steps=100, levels=2)


def written(folder, name, **settings):
    defaults = {"seed": 1, "count": 5, "level": None, "jobs": 1, "witnesses": None}
    write_suite(GENERATOR, **defaults | settings, out=folder / name)
    return folder / name


def read(path):
    return kit.read_puzzles(path, Sums(), lambda puzzle: puzzle.data["target"])


def test_one_seed_gives_the_same_bytes_with_any_jobs(tmp_path):
    one, two = (written(tmp_path, str(jobs), jobs=jobs).read_bytes() for jobs in (1, 2))
    assert one == two != written(tmp_path, "other", seed=2).read_bytes()


def test_each_puzzle_has_a_clean_witness_and_the_frontier_that_the_search_reached(tmp_path):
    puzzles = read(written(tmp_path, "suite", witnesses=tmp_path / "answers"))
    assert [puzzle.groups["level"] for puzzle in puzzles] == ["1", "2", "1", "2", "1"]
    for puzzle in puzzles:
        files = (tmp_path / "answers" / puzzle.id).iterdir()
        verdicts = [wbench.verify_text(Sums(), puzzle, file.read_text()) for file in files]
        assert all(verdict.can_be_new for verdict in verdicts)
        assert sorted((v.score for v in verdicts), key=lambda s: s["terms"]) == list(
            puzzle.reference.frontier
        )
        assert puzzle.reference.frontier[1]["largest"] < puzzle.data["target"] - 1
        assert "search" in puzzle.reference.source
    assert "SUM" not in (tmp_path / "suite").read_text()


def test_a_secret_seed_is_kept_only_with_the_witnesses(tmp_path, capsys):
    suite = written(tmp_path, "suite", seed=None, witnesses=tmp_path / "answers").read_text()
    seed = (tmp_path / "answers/.seed").read_text().strip()
    assert seed not in suite + "".join(capsys.readouterr())
    assert written(tmp_path, "again", seed=int(seed)).read_text() == suite


def test_a_structure_comes_again_only_when_new_ones_are_rare():
    structures = [draft.structure for draft in GENERATOR.drafts(1, 9, [1])]
    assert len(structures) == 9 and len(set(structures[:7])) == 7


def test_refusals_leave_nothing_behind(tmp_path):
    with pytest.raises(wbench.UsageError, match="levels go from 1 to 2"):
        written(tmp_path, "suite", level=[3], witnesses=tmp_path / "answers")
    assert not list(tmp_path.iterdir())
    before = written(tmp_path, "suite").read_bytes()
    with pytest.raises(wbench.UsageError, match="exists"):
        written(tmp_path, "suite", seed=2)
    assert (tmp_path / "suite").read_bytes() == before
    with pytest.raises(wbench.UsageError, match="no further puzzle of level 1"):
        next(kit.Generator(Sums(), lambda *_: None, steps=1).drafts(1, 1))


def test_a_suite_as_windows_saves_it_reads_the_same(tmp_path):
    suite = written(tmp_path, "suite")
    (tmp_path / "saved").write_bytes(b"\xef\xbb\xbf" + suite.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read(tmp_path / "saved") == read(suite)
    assert read(suite)[0].digest() == next(GENERATOR.puzzles(1, 1)).puzzle.digest()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"game": "other"}, "no puzzle that wbench sums generate wrote"),
        ({"id": 7}, "id: Input should be a valid string"),
        ({"minutes": -1}, "minutes"),
        ({"reference": {"source": "", "frontier": [{"terms": 1}]}}, "each give terms, largest"),
        ({"reference": {"source": "", "frontier": [{"terms": 1, "largest": float("nan")}]}}, "largest"),
    ],
)
def test_a_bad_line_is_named(tmp_path, change, cause):
    first, second = written(tmp_path, "suite", count=2).read_text().splitlines()
    (tmp_path / "bad").write_text(f"{first}\n{json.dumps(json.loads(second) | change)}\n")
    with pytest.raises(wbench.UsageError, match=f"line 2: .*{cause}"):
        read(tmp_path / "bad")


def test_a_later_witness_that_fails_only_the_full_checks_is_left_out_of_the_reference():
    class Wary(Sums):
        def verify(self, puzzle, solution, checks):
            verdict = super().verify(puzzle, solution, checks)
            is_caught = solution == (3, 3) and not checks.quick
            return attrs.evolve(verdict, standing="void") if is_caught else verdict

    draft = kit.Draft(wbench.Puzzle("t6", {"target": 6}), [(6,), (3, 3), (4, 2)], "")
    [made] = kit.Generator(Wary(), lambda *_: draft, steps=0).puzzles(1, 1)
    assert [score["largest"] for score in made.puzzle.reference.frontier] == [6, 4]
