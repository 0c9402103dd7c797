import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wbench
from tests.toy import OBJECTIVES, Sums, SumScorer
from wbench._contract.frontier import GENERATED_SOURCE
from wbench._scoring.intervals import estimate


def passed(terms, largest, standing="clean"):
    return wbench.Verdict("passed", {"terms": terms, "largest": largest}, standing=standing)


def pareto(*verdicts):
    result = wbench.Result(episode="e", puzzle="p.1", submissions=tuple(map(wbench.Submission, verdicts)))
    return SumScorer().score_episode(Sums(), Sums().puzzles("default")[0], result)


def test_passes_and_failures_get_wilsons_interval():
    # The first and third examples of Newcombe (1998).
    found = estimate([100] * 81 + [0] * 182, (0, 100))
    assert (found.low, found.high) == pytest.approx((25.53, 36.62), abs=0.01)
    assert estimate([0] * 20, (0, 100)).high == pytest.approx(16.11, abs=0.01)
    assert estimate([100] * 20, (0, 100)).low == pytest.approx(83.89, abs=0.01)


def test_unbounded_values_get_students_interval():
    assert estimate([1, 2, 3], None).high == pytest.approx(2 + 4.303 / 3**0.5)
    assert estimate([0, 2] * 8, None).high == pytest.approx(1 + 2.1314 / 15**0.5, abs=1e-3)
    assert estimate([5], None).low is None


@given(st.lists(st.floats(0, 150), min_size=1, max_size=30))
def test_an_interval_holds_its_mean_and_stays_in_range(values):
    found = estimate(values, (0, 100))
    assert -1e-9 <= found.low <= found.mean <= found.high <= max(100, *values) + 1e-9
    assert found.low < found.high


@pytest.mark.parametrize("count", [5, 55])
def test_intervals_cover_the_true_mean_about_95_times_in_100(count):
    draw = random.Random(1)
    samples = ([draw.uniform(40, 100) * (draw.random() < 0.8) for _ in range(count)] for _ in range(1000))
    covered = sum(found.low <= 56 <= found.high for found in (estimate(s, (0, 100)) for s in samples))
    assert covered >= 920


def test_repeats_of_many_puzzles_do_not_narrow_the_interval_but_those_of_one_do():
    metrics = {"solved": wbench.Metric("solved")}

    def low(puzzles, repeats):
        values = {"solved": {str(puzzle): [100] * repeats for puzzle in range(puzzles)}}
        return wbench.ScoreTable(metrics, values).estimates()["solved"].low

    assert low(5, 20) == low(5, 1) == low(1, 5) > low(1, 1)


def test_pareto_metrics_by_hand():
    # The reference is 1/12 and 3/4, so the box is 6 by 24.
    found = pareto(passed(2, 6), passed(5, 8))
    assert found["record_proximity"] == pytest.approx(100 * (1 / 2 + 4 / 6) / 2)
    assert found["sum_score"] == pytest.approx(100 * 7 / 8)
    assert found["hypervolume_3d"] == pytest.approx(100 * 4 * 18 / (2 * 12 + 3 * 20))
    assert found["frontier_coverage"] == pytest.approx(50)
    assert (found["new_frontier_points"], found["outright_records"]) == (1, 0)


def test_a_tie_is_not_new_and_a_record_is_not_capped():
    assert pareto(passed(3, 4))["new_frontier_points"] == 0
    record = pareto(passed(6, 2))
    assert (record["proximity_largest"], record["outright_records"]) == (200, 1)


def test_gaming_the_tests_earns_nothing():
    assert set(pareto(passed(1, 1, "void"), wbench.Verdict("failed")).values()) == {0}


def test_a_tainted_point_counts_for_ratios_but_displaces_nothing():
    found = pareto(passed(2, 6), passed(1, 4, "tainted"))
    assert found["record_proximity"] == 100
    assert (found["new_frontier_points"], found["tainted_points"], found["outright_records"]) == (1, 1, 0)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_the_frontier_is_the_set_of_undominated_scores(points):
    best = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)}
    kept = wbench.frontier([passed(*point) for point in points], OBJECTIVES)
    assert sorted(points[index] for index in kept) == sorted(best)


def test_an_objective_can_be_maximised():
    objectives = (wbench.Objective("terms", higher_is_better=True), OBJECTIVES[1])
    assert wbench.frontier([passed(1, 5), passed(2, 5)], objectives) == [1]


def test_values_below_their_bounds_set_no_floor():
    assert estimate([-250, -240, 50], (-100, 100)) == estimate([-250, -240, 50], None)
    assert estimate([-250, -250], (-100, 100)).low is None


def test_an_unconfirmed_point_counts_under_its_own_name_alone_and_displaces_no_clean_one():
    names = ("new_frontier_points", "outright_records", "unconfirmed_points")
    doubtful, sure = passed(2, 2, "unconfirmed"), passed(2, 6)
    assert [pareto(doubtful)[name] for name in (*names, "puzzles_with_new_frontier_points")] == [0, 0, 1, 0]
    assert [pareto(doubtful, sure)[name] for name in names] == [1, 0, 1]
    assert wbench.new_points(Sums(), Sums().puzzles("default")[0], [doubtful, sure]) == [1]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 3))))
def test_a_verdict_is_displaced_only_by_one_that_is_trusted_as_much(rows):
    def displaces(first, second):
        is_as_good = all(a <= b for a, b in zip(rows[first], rows[second], strict=True))
        return is_as_good and (rows[first] != rows[second] or first < second)

    standings = ("clean", "unconfirmed", "undecided", "tainted")
    verdicts = [passed(terms, largest, standings[doubt]) for terms, largest, doubt in rows]
    everyone = range(len(rows))
    assert wbench.frontier(verdicts, OBJECTIVES) == [
        index for index in everyone if not any(displaces(other, index) for other in everyone)
    ]


def test_a_generated_puzzle_has_neither_new_points_nor_records():
    reference = wbench.PuzzleReference(GENERATED_SOURCE, ({"terms": 4, "largest": 12},))
    puzzle, verdict = wbench.Puzzle("made", reference=reference), passed(2, 6)
    result = wbench.Result(episode="e", puzzle="made", submissions=(wbench.Submission(verdict),))
    found = SumScorer().score_episode(Sums(), puzzle, result)
    assert found["record_proximity"] == 200
    assert not {"new_frontier_points", "outright_records"} & found.keys()
    assert wbench.new_points(Sums(), puzzle, [verdict]) == []
