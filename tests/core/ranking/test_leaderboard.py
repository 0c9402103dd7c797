import pytest

import wbench
from tests import toy
from wbench._contract.frontier import GENERATED_SOURCE

HEADER = "puzzle_id,model,terms,largest\n"


@pytest.fixture
def runs(sums, tmp_path):
    def run(name, **settings):
        return wbench.evaluate("sums", out=tmp_path / name, **settings)

    return {
        "halves": run("halves"),
        "thirds": run("thirds", agent_options={"parts": 3}),
        "partial": run("partial", limit=2),
        "assisted": run("assisted", game_options={"assisted": True}),
    }


def rows(board):
    return [(e.rank, e.run.path.name if e.run else e.agent, e.marks) for e in board.entries]


def ranks(*runs, **settings):
    tables = wbench.leaderboard("sums", runs, **settings).tables
    return {table.title: {name: rank for rank, name, _ in rows(table)} for table in tables}


def test_each_task_and_set_of_puzzles_has_its_own_table(runs):
    assert ranks(*runs.values(), rank_by="record_proximity") == {
        "sums, suite default, 4 puzzles, 1 min each": {"thirds": 1, "halves": 2, "Elder": 3},
        "sums, suite default, 2 of 4 puzzles, 1 min each": {"partial": 1, "Elder": 2},
        "sums (assisted), suite default, 4 puzzles, 1 min each": {"assisted": None},
    }


def test_published_points_are_scored_on_just_the_tables_puzzles(runs):
    [table] = wbench.leaderboard("sums", [runs["partial"]]).tables
    assert (table.subset, table.entries[1].estimates["solved"].mean) == (2, 50)


def test_adding_a_run_changes_no_other_table(runs):
    def tables(*chosen):
        found = wbench.leaderboard("sums", chosen).tables
        return {table.id: [(e.agent, e.rank, e.estimates) for e in table.entries] for table in found}

    alone = [tables(runs[name]) for name in ("halves", "partial", "assisted")]
    together = tables(runs["assisted"], runs["partial"], runs["halves"])
    assert list(together.items()) == [item for each in alone for item in each.items()]


def test_other_minutes_make_another_table_and_other_limits_only_a_mark(runs, tmp_path):
    def run(name, **settings):
        return wbench.evaluate("sums", out=tmp_path / name, **settings)

    same, longer, counted = run("same", minutes=1), run("longer", minutes=600), run("counted", max_turns=9)
    assert ranks(runs["halves"], same, longer, counted) == {
        "sums, suite default, 4 puzzles, 1 min each": {"halves": 1, "same": 1, "counted": 1, "Elder": 4},
        "sums, suite default, 4 puzzles, 600 min each": {"longer": 1},
    }
    assert rows(wbench.leaderboard("sums", [counted]))[0] == (1, "counted", ("own limits",))


def test_a_run_on_other_puzzles_has_no_published_row_beside_it(sums, tmp_path):
    (tmp_path / "own.txt").write_text("p.1 24\n")
    run = wbench.evaluate("sums", suite=tmp_path / "own.txt", out=tmp_path / "run")
    assert ranks(run) == {"sums, suite own.txt, 1 puzzle, 1 min each": {"run": 1}}


def test_equal_rows_share_a_rank(runs):
    assert [rank for rank, *_ in rows(wbench.leaderboard("sums", [runs["halves"], runs["thirds"]]))] == [
        1,
        1,
        3,
    ]


def test_runs_with_two_references_are_scored_against_the_best_of_them(runs, tmp_path):
    def proximities(*chosen, **settings):
        board = wbench.leaderboard("sums", chosen, **settings)
        return [entry.estimates["proximity_terms"].mean for entry in board.entries if entry.run]

    soft = wbench.evaluate("sums", game_options={"record_terms": 2}, out=tmp_path / "soft")
    assert proximities(soft) == [200]
    assert proximities(soft, runs["halves"]) == proximities(runs["halves"], soft) == [100, 100]
    assert proximities(soft, runs["halves"], game_options={"record_terms": 2}) == [200, 200]
    assert wbench.compare(soft, runs["halves"])["proximity_terms"].first == 100


@pytest.fixture
def generated(sums, monkeypatch, tmp_path):
    """Plays a generated puzzle whose reference is one point, in a game that ranks by new points."""
    monkeypatch.setattr(toy.Sums, "ranking", ("new_frontier_points", "record_proximity"))

    def run(name, terms, largest, parts):
        reference = wbench.PuzzleReference(GENERATED_SOURCE, ({"terms": terms, "largest": largest},))
        puzzles = [wbench.Puzzle("made", {"target": 60}, reference=reference)]
        monkeypatch.setattr(toy.Sums, "read_suite", lambda self, path: puzzles)
        return wbench.evaluate("sums", suite=tmp_path, agent_options={"parts": parts}, out=tmp_path / name)

    return run


def test_the_same_solutions_never_outrank_themselves_through_a_softer_reference(generated):
    hard, soft = generated("hard", 1, 15, parts=2), generated("soft", 2, 60, parts=2)
    entries = wbench.leaderboard("sums", [soft, hard]).entries
    assert [(e.rank, e.estimates["record_proximity"].mean) for e in entries] == [(1, 75), (1, 75)]


def test_a_generated_suite_is_ordered_by_proximity_and_speaks_of_no_new_point(generated, cli):
    generated("halves", 2, 15, parts=2), generated("fifths", 2, 15, parts=5)
    [table] = wbench.leaderboard("sums", wbench.load_runs("halves", "fifths")).tables
    assert ([m.name for m in table.ranking], rows(table)[0][1]) == (["record_proximity"], "fifths")
    shown = [cli("leaderboard", "halves", "--format", format).stdout for format in ("text", "csv", "latex")]
    shown += [cli("resume", "halves").stdout, cli("compare", "halves", "fifths").stdout]
    assert not [text for text in shown if "new" in text.replace("generated", "") or "records" in text]


def test_a_generated_reference_is_pooled_too_and_points_may_name_its_puzzle(generated, tmp_path):
    run = generated("run", 1, 15, parts=2)
    [entry] = wbench.leaderboard("sums", [run], reference="pooled").entries
    assert entry.estimates["proximity_largest"].mean == 50
    (tmp_path / "points.csv").write_text(HEADER + "made,Mine,1,15\n")
    assert list(ranks(run, points=tmp_path / "points.csv").values()) == [{"Mine": 1, "run": 2}]
    assert list(ranks(points=tmp_path / "points.csv", suite=tmp_path).values()) == [{"Mine": 1}]


def test_points_on_a_shipped_generated_suite_are_scored_over_that_suite(tmp_path):
    puzzle = wbench.load_suite(wbench.registry().game("tis100")(), "fresh")[0]
    (tmp_path / "points.csv").write_text(f"puzzle_id,model,cycles,nodes,instructions\n{puzzle.id},M,9,9,9\n")
    board = wbench.leaderboard("tis100", points=tmp_path / "points.csv")
    assert (board.suite, board.entries[0].puzzles_solved) == ("fresh", 1)


def test_points_of_another_task_than_the_runs_get_their_own_table(runs, tmp_path):
    (tmp_path / "points.csv").write_text(HEADER + "p.1,Mine,2,6\n")
    assert list(ranks(runs["assisted"], points=tmp_path / "points.csv").values()) == [
        {"assisted": None},
        {"Mine": 1},
    ]


def test_filtering_and_pooling(runs):
    board = wbench.leaderboard(
        "sums", [runs["halves"], runs["thirds"]], groups={"difficulty": "easy"}, pool=True
    )
    assert [entry.puzzles_solved for entry in board.entries] == [2, 2, 1, 2]
    pooled = board.entries[-1].estimates
    assert (pooled["new_frontier_points"].mean, pooled["record_proximity"].mean) == (2, 100)
    with pytest.raises(wbench.UsageError, match="Did you mean 'easy'"):
        wbench.leaderboard("sums", groups={"difficulty": "esay"})


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "p.1,Mine,2,6\n",
        "\ufeff\r\n Puzzle_ID ;Model;TERMS;largest\r\n;;;\r\np.1 ;Mine;2.0;6\r\n",
        "Our points, May\t\t\t\n\nPuzzle ID\tModel\tTerms\tLargest\np.1\tMine\xa0\t2\t6\n",
    ],
)
def test_points_are_scored_over_the_whole_suite(sums, tmp_path, text):
    (tmp_path / "points.csv").write_bytes(text.encode())
    [entry] = wbench.leaderboard("sums", points=tmp_path / "points.csv").entries
    assert (entry.agent, entry.puzzles_solved) == ("Mine", 1)
    assert entry.estimates["sum_score"].mean == pytest.approx(100 * 7 / 8 / 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("puzzle_id,model,terms\n", "has no column 'largest'"),
        (HEADER + "p.1,M,2,nan\n", "line 2: largest is 'nan'"),
        (HEADER + "p.1,M,2\n", "line 2: largest is ''"),
        (HEADER + "p1,M,2,6\n", "Did you mean 'p.1'"),
        ("A title\n" + HEADER + "p.1,M,2,1.013\n", "line 3: largest is '1.013'. Write it with no thousands"),
        (HEADER, "holds no points"),
    ],
)
def test_bad_points_are_refused_with_the_cause(sums, tmp_path, text, cause):
    (tmp_path / "points.csv").write_text(text)
    with pytest.raises(wbench.UsageError, match=cause):
        wbench.leaderboard("sums", points=tmp_path / "points.csv")


def test_comparing_pairs_the_shared_puzzles(runs):
    gap = wbench.compare(runs["thirds"], runs["partial"])["proximity_largest"]
    assert (gap.puzzles, gap.first, gap.second) == (2, 100, pytest.approx(200 / 3))
    assert gap.difference.low < gap.difference.mean == pytest.approx(100 / 3)


def test_a_run_with_faults_is_listed_with_the_command_that_finishes_it(thinker, runs, cli, tmp_path):
    stalled = wbench.evaluate("sums", "thinker", agent_options={"rejects": "p.2"}, out=tmp_path / "stalled")
    entry = wbench.leaderboard("sums", [stalled, runs["halves"]]).entries[-1]
    assert (entry.run, entry.rank, entry.marks) == (stalled, None, ("partial: 1 stopped by a fault",))
    assert entry.estimates["solved"].mean == 100
    assert "wbench resume stalled" in cli("leaderboard", "stalled").stdout
    gap = wbench.compare(stalled, runs["halves"])["solved"]
    assert (gap.puzzles, gap.left_out, gap.difference.mean) == (3, 1, 0)
    assert "Left out: 1 episode" in cli("compare", "stalled", "halves").stdout


def test_the_reference_can_be_the_pooled_runs_or_a_file(runs, tmp_path):
    def proximities(reference):
        board = wbench.leaderboard("sums", [runs["halves"], runs["thirds"]], reference=reference)
        return [(e.run.path.name, round(e.estimates["proximity_largest"].mean)) for e in board.entries[:2]]

    assert proximities("pooled") == [("thirds", 100), ("halves", 67)]
    (tmp_path / "best.csv").write_text(HEADER + "".join(f"p.{n},Mine,6,{2 * n}\n" for n in range(1, 5)))
    assert proximities(tmp_path / "best.csv") == [("thirds", 50), ("halves", 33)]


def test_a_published_table_ranks_only_beside_runs_of_its_own_task_and_whole_suite(runs, monkeypatch):
    def published(*chosen, **facts):
        table = wbench.Published("A paper", "default", rows={"Elder": {"solved": 50}}, **facts)
        monkeypatch.setattr(toy.Sums, "published", lambda self: table)
        return [row for row in rows(wbench.leaderboard("sums", chosen)) if row[1] == "Elder"]

    assert published(runs["halves"]) == [(2, "Elder", ("another harness",))]
    assert published(runs["halves"], options={"assisted": True}) == published(runs["partial"]) == []
    assert published(runs["halves"], why_unranked=("another simulator",)) == []
    assert published(subsets={"Elder": 2}) == [(None, "Elder", ("another harness", "partial: 2 puzzles"))]


def test_a_run_is_compared_with_a_published_model_on_its_own_puzzles(runs, cli):
    gap = wbench.compare(runs["partial"], "elder")["solved"]
    assert (gap.puzzles, gap.first, gap.second, gap.difference.mean) == (2, 100, 50, 50)
    assert "B: Elder, from another harness" in cli("compare", "partial", "Elder").stdout
    assert "Did you mean 'Elder'" in cli("compare", "partial", "Eldest").stderr
