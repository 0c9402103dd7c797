"""What each standing earns, and how much work judging takes."""

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wbench
from tests import toy
from wbench._episode import judge

RECORD = {"terms": 4, "largest": 10}
PUZZLE = wbench.Puzzle("own", {"target": 600}, reference=wbench.PuzzleReference("a search", (RECORD,)))


def passed(terms, largest, standing="clean"):
    return wbench.Verdict("passed", {"terms": terms, "largest": largest}, standing=standing)


def metrics(*verdicts, puzzle=PUZZLE):
    result = wbench.Result(episode="e", puzzle=puzzle.id, submissions=tuple(map(wbench.Submission, verdicts)))
    table = wbench.score_table(toy.Sums(), [puzzle], [result])
    return {name: estimate.mean for name, estimate in table.estimates().items()}


@pytest.mark.parametrize(("standing", "reward"), [("tainted", 0.5), ("undecided", 1.0)])
def test_a_doubtful_solution_solves_but_beats_no_record(standing, reward):
    found = metrics(passed(2, 5, standing))
    ratios = ("solved", "record_proximity", "sum_score", "hypervolume_3d", "frontier_coverage")
    assert ({found[name] for name in ratios}, found["new_frontier_points"]) == ({100}, 0)
    assert wbench.pareto_reward(toy.Sums(), PUZZLE, [passed(2, 5, standing)]) == reward
    beside_clean = metrics(passed(1, 5, standing), passed(2, 20))
    assert (beside_clean["proximity_terms"], beside_clean["proximity_largest"]) == (200, 100)
    assert beside_clean["new_frontier_points"] == 1


def test_a_tainted_solution_adds_nothing_to_a_right_ones_reward():
    right = [passed(400, 1000)]
    rewards = [
        wbench.pareto_reward(toy.Sums(), PUZZLE, v) for v in (right, [*right, passed(4, 10, "tainted")])
    ]
    assert rewards == [pytest.approx(0.505)] * 2


def test_an_ineligible_solution_earns_nothing():
    assert set(metrics(passed(2, 5, "ineligible")).values()) == {0}


def test_a_known_score_is_not_new_and_changes_no_ratio():
    known = attrs.evolve(PUZZLE.reference, known=({"terms": 2, "largest": 5},))
    puzzle = attrs.evolve(PUZZLE, reference=known)
    found = metrics(passed(2, 5), puzzle=puzzle)
    assert (found["new_frontier_points"], found["record_proximity"]) == (0, 200)
    assert puzzle.digest() == attrs.evolve(PUZZLE, reference=None).digest()


def test_a_puzzle_without_a_reference_has_its_best_values():
    found = metrics(passed(1, 12), passed(3, 4), puzzle=wbench.Puzzle("bare"))
    assert found == {"solved": 100, "best_terms": 1, "best_largest": 4}


@attrs.frozen
class Counting(toy.Sums):
    """The order of the terms is a comment, and a first term of 1 falls when it is confirmed."""

    checked: list = attrs.field(factory=list)

    def solution_key(self, puzzle, solution):
        return tuple(sorted(solution))

    def verify(self, puzzle, solution, checks):
        if not checks.quick:
            self.checked.append(solution)
        return super().verify(puzzle, solution, checks)

    def confirm(self, puzzle, solution, verdict):
        return attrs.evolve(verdict, standing="void") if 1 in solution else verdict


def judged(game, solutions):
    episode = wbench.Episode(wbench.EpisodeSpec(game, PUZZLE))
    for terms in solutions:
        episode.call("edit", {"terms": terms})
        episode.call("run")
    return episode.judge().result


def test_solutions_with_one_key_are_judged_once():
    game = Counting()
    assert len(judged(game, [[200, 400], [400, 200], [600]]).submissions) == 2
    assert game.checked == [(200, 400), (600,)]


def test_of_many_solutions_only_the_best_get_the_full_checks():
    game = Counting()
    result = judged(game, [[first, 600 - first] for first in range(2, 301)])
    assert game.checked == [(300, 300)]
    assert len({submission.file for submission in result.submissions}) == 299


@given(st.lists(st.lists(st.sampled_from([-1, 0, 1, 150, 200, 300]), max_size=3), max_size=12))
def test_the_bound_on_judging_never_changes_the_frontier(starts):
    def outcome(all_checked):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(judge, "_MAX_ALL_CHECKED", all_checked)
            result = judged(Counting(), [[*terms, 600 - sum(terms)] for terms in starts])
        best = [result.verdicts[index] for index in wbench.frontier(result.verdicts, toy.OBJECTIVES)]
        return best, result.reward

    assert outcome(0) == outcome(100)


def test_an_episode_that_is_judged_by_hand_has_the_metrics_of_a_run(sums, tmp_path):
    episode = wbench.Episode(wbench.episode_specs("sums", puzzles=["p.1"])[0])
    for terms in ([12], [6, 6]):
        episode.call("edit", {"terms": terms})
        episode.call("run", {})
    [played] = wbench.evaluate("sums", puzzles=["p.1"], out=tmp_path / "run").results
    assert episode.judge().result.metrics == played.metrics != {}
