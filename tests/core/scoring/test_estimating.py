"""The fair order, and the estimate of a whole suite's score."""

import random
from statistics import fmean

import pytest

import wbench
from benchmarks import fair_order as choosing
from tests.toy import Sums
from wbench._scoring.estimating import estimate_suite, from_levels, from_published
from wbench._scoring.order import fair_order, level_sizes
from wbench._scoring.table import results_of


@pytest.fixture(scope="module", params=choosing.GAMES)
def benchmark(request):
    return wbench.registry().game(request.param)(), *choosing.published_scores(request.param)


def estimated(game, results, suite="benchmark"):
    puzzles = wbench.load_suite(game, suite)
    return estimate_suite(
        game, wbench.registry().scorers(game), puzzles, results, suite, level_sizes(game, puzzles)
    )


def test_other_suites_take_their_levels_in_turn():
    game = Sums(count=5)
    assert [p.id for p in fair_order(game, game.puzzles("default"))] == ["p.1", "p.3", "p.2", "p.4", "p.5"]


def test_the_shipped_order_is_the_scripts_and_each_prefix_predicts_the_whole(benchmark):
    game, models, difficulties = benchmark
    order = [puzzle.id for puzzle in fair_order(game, wbench.load_suite(game, "benchmark"))]
    assert order == choosing.choose_order(models, difficulties)
    assert len({difficulties[puzzle] for puzzle in order[:3]}) == 3
    errors = [
        fmean(abs(fmean(model[p] for p in order[:count]) - fmean(model.values())) for model in models)
        for count in range(10, len(order))
    ]
    assert max(errors) <= {"tis100": 2.5, "spacechem": 4}[game.name]


def test_a_model_that_is_left_out_is_predicted_and_covered(benchmark):
    game, models, difficulties = benchmark
    trials = choosing.left_out(models, difficulties, range(3, 50, 6))
    assert choosing.figures(trials[15])[1] <= {"tis100": 2.0, "spacechem": 3.5}[game.name]
    assert 0.92 <= choosing.figures([trial for each in trials.values() for trial in each])[3] < 0.99


def test_easy_puzzles_alone_do_not_overstate_a_model(benchmark):
    _, models, difficulties = benchmark
    trials = []
    for model in models:
        easy = {puzzle: score for puzzle, score in model.items() if difficulties[puzzle] == "easy"}
        found = from_published([other for other in models if other is not model], easy)
        trials.append((fmean(model.values()), fmean(easy.values()), found))
    plain_error, error, _, coverage = choosing.figures(trials)
    assert error < plain_error / 2 and coverage > 0.85


def test_an_agent_that_solves_nothing_is_estimated_at_nothing(benchmark):
    game, *_ = benchmark
    found = estimated(game, results_of({}, fair_order(game, wbench.load_suite(game, "benchmark"))[:10]))
    assert found.low == 0 <= found.mean < 2 and found.high < 15


def test_models_that_all_agree_still_give_an_estimate():
    assert from_published([{"a": 50, "b": 50}] * 5, {"a": 50}).mean == pytest.approx(50)


def test_there_is_no_estimate_of_nothing_or_of_everything(sums):
    game = Sums()
    results = results_of({}, game.puzzles("default"))
    unfinished = [
        wbench.Result(episode="p.1.0", puzzle="p.1", ending=ending) for ending in ("unfinished", "fault")
    ]
    assert estimated(game, unfinished, "default") is estimated(game, results, "default") is None
    assert estimated(game, [*unfinished, *results[1:]], "default").puzzles == 3


def test_levels_are_weighted_and_one_that_was_not_played_may_score_anything():
    assert from_levels({"1": [100] * 5, "2": [0] * 5}, {"1": 10, "2": 90}, (0, 100)).mean == pytest.approx(10)
    found = from_levels({"1": [100] * 20}, {"1": 20, "2": 80}, (0, 100))
    assert (found.low, found.high) == pytest.approx((20, 100))


@pytest.mark.parametrize("each", [1, 4, 12])
def test_the_interval_by_levels_covers_the_suites_score(each):
    draw, chances, covered = random.Random(1), {"1": 0.9, "2": 0.6, "3": 0.4, "4": 0.2, "5": 0.1}, 0
    sizes = {level: 15 * int(level) for level in chances}
    for _ in range(300):
        suite = {k: [100 * (draw.random() < chances[k]) for _ in range(sizes[k])] for k in chances}
        found = from_levels({level: scores[:each] for level, scores in suite.items()}, sizes, (0, 100))
        covered += found.low <= fmean(score for scores in suite.values() for score in scores) <= found.high
    assert covered >= 0.92 * 300
