import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


def written(folder, name, generator=GENERATOR, **settings):
    defaults = {"seed": 1, "count": 5, "level": None, "jobs": 1, "witnesses": None}
    write_suite(generator, **defaults | settings, out=folder / name)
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


def stopped(folder, name, after, **settings):
    """A suite of which only so many puzzles were written."""
    made = []

    def stop(each):
        if len(made) == after:
            raise KeyboardInterrupt
        made.append(each)

    with pytest.raises(KeyboardInterrupt):
        written(folder, name, on_puzzle=stop, **settings)
    return folder / name


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("after", [0, 1, 2, 13, 19])
def test_it_goes_on_with_the_same_bytes_and_a_secret_seed(tmp_path, after):
    broken, whole = tmp_path / "broken", tmp_path / "whole"
    settings = {"seed": None, "count": 20, "witnesses": broken / "answers"}
    with stopped(broken, "suite", after, **settings).open("a") as torn:
        torn.write('{"game":"su' if after else "")
    seed = (broken / "answers/.seed").read_text().strip()
    assert seed not in written(broken, "suite", **settings).read_text()
    written(whole, "suite", seed=int(seed), count=20, witnesses=whole / "answers")
    assert files_in(broken) == files_in(whole)
    assert sorted(path.name for path in broken.iterdir()) == ["answers", "suite"]


def test_going_on_draws_only_the_last_puzzle_again_and_nothing_in_excess(tmp_path):
    seeds = []

    def counted(seed, level):
        seeds.append(seed)
        return kit.Draft(wbench.Puzzle(f"t{seed}", {"target": 6}), [(6,)], str(seed))

    generator = kit.Generator(Sums(), counted, steps=0, levels=2)
    stopped(tmp_path, "suite", 7, generator=generator, count=9)
    seeds.clear()
    written(tmp_path, "suite", generator, count=9)
    assert len(seeds) == 3
    seeds.clear()
    with ThreadPoolExecutor(4) as pool:
        assert len(list(generator.puzzles(1, 3, jobs=kit.Workers(4, pool)))) == 3
    assert len(seeds) == 3


def test_it_goes_on_after_a_full_disk(tmp_path):
    """The journal then has an entry whose line is missing."""
    suite = stopped(tmp_path, "suite", 3)
    suite.write_bytes(suite.read_bytes()[:-9])
    assert written(tmp_path, "suite").read_bytes() == written(tmp_path, "whole").read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 2}, "another --seed"),
        ({"count": 6}, "another --count"),
        ({"level": [2]}, "another --level"),
        ({"witnesses": Path("answers")}, "another --witnesses"),
        ({"generator": attrs.evolve(GENERATOR, steps=0)}, "other options"),
    ],
)
def test_another_order_is_refused_and_loses_nothing(tmp_path, change, cause):
    before = stopped(tmp_path, "suite", 3).read_bytes()
    with pytest.raises(wbench.UsageError, match=f"is unfinished, and was begun with {cause}"):
        written(tmp_path, "suite", **change)
    assert (tmp_path / "suite").read_bytes() == before
    assert written(tmp_path, "suite").read_bytes() == written(tmp_path, "whole").read_bytes()


def test_an_edited_file_is_left_alone_and_a_deleted_one_is_begun_anew(tmp_path):
    suite = stopped(tmp_path, "suite", 3)
    suite.write_text("My notes.\n")
    with pytest.raises(wbench.UsageError, match="was changed since"):
        written(tmp_path, "suite")
    assert suite.read_text() == "My notes.\n"
    suite.unlink()
    assert written(tmp_path, "suite", seed=2).read_bytes() == written(tmp_path, "whole", seed=2).read_bytes()


def test_a_second_writer_is_refused(tmp_path):
    def second(_):
        with pytest.raises(wbench.UsageError, match="Another process is writing"):
            written(tmp_path, "suite", count=1)

    assert len(read(written(tmp_path, "suite", count=1, on_puzzle=second))) == 1


def dying(seed, level):
    os._exit(1)


def test_a_killed_worker_gives_one_line(tmp_path):
    with pytest.raises(wbench.UsageError, match="worker process was killed"):
        written(tmp_path, "suite", kit.Generator(Sums(), dying, steps=0), jobs=2)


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


def test_an_unknown_executor_or_option_is_refused_before_anything_is_written(tmp_path):
    for settings in ({"executor": "nowhere"}, {"executor_options": ["nothing=1"]}):
        with pytest.raises(wbench.UsageError, match=r"no(where|thing)"):
            written(tmp_path, "suite", **settings)
    assert not list(tmp_path.iterdir())
