import pytest

import wbench
from tests import toy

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


def test_partial_and_assisted_runs_are_marked_and_not_ranked(runs):
    assert rows(wbench.leaderboard("sums", list(runs.values()), rank_by="record_proximity")) == [
        (1, "thirds", ()),
        (2, "halves", ()),
        (3, "Elder", ("another harness",)),
        (None, "partial", ("partial: 2 of 4 puzzles",)),
        (None, "assisted", ("assisted",)),
    ]


def test_the_order_of_the_arguments_does_not_decide_which_suite_is_ranked(runs, tmp_path):
    small = wbench.evaluate("sums", game_options={"count": 2}, out=tmp_path / "small")
    for order in ([small, runs["halves"]], [runs["halves"], small]):
        ranked = {name for rank, name, _ in rows(wbench.leaderboard("sums", order)) if rank}
        assert ranked == {"halves", "Elder"}


def test_equal_rows_share_a_rank(runs):
    assert [rank for rank, *_ in rows(wbench.leaderboard("sums", [runs["halves"], runs["thirds"]]))] == [
        1,
        1,
        3,
    ]


def test_all_rows_are_scored_against_one_reference(sums, tmp_path):
    run = wbench.evaluate("sums", game_options={"record_terms": 2}, out=tmp_path / "run")
    entry = wbench.leaderboard("sums", [run]).entries[0]
    assert (run.table.estimates()["proximity_terms"].mean, entry.estimates["proximity_terms"].mean) == (
        200,
        100,
    )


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
    assert (entry.run, entry.rank, entry.marks) == (stalled, None, ("partial: 1 stopped by the provider",))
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


def test_a_published_table_ranks_only_beside_runs_of_its_own_task(runs, monkeypatch):
    def published(**options):
        table = wbench.Published("A paper", "default", rows={"Elder": {"solved": 50}}, options=options)
        monkeypatch.setattr(toy.Sums, "published", lambda self: table)
        return rows(wbench.leaderboard("sums", [runs["halves"]]))[-1]

    assert published() == (2, "Elder", ("another harness",))
    assert published(assisted=True) == (None, "Elder", ("another harness", "assisted"))
