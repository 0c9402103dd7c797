"""What a leaderboard knows besides scores: costs and pass@k."""

import pytest

import wbench


def test_pass_at_k_is_the_chance_that_one_of_k_drawn_repeats_solves():
    table = wbench.ScoreTable({}, {"solved": {"a": [100, 0, 0, 0], "b": [0, 0, 0, 0], "c": [100, 100, 0, 0]}})
    assert [table.pass_at(k).mean for k in (1, 2, 4)] == pytest.approx(
        [25, 100 * (1 / 2 + 5 / 6) / 3, 200 / 3]
    )
    assert table.pass_at(5) is None


def test_a_row_has_pass_at_k_for_each_number_of_repeats_that_it_reaches(sums, tmp_path):
    runs = [wbench.evaluate("sums", repeats=n, out=tmp_path / str(n)) for n in (1, 2, 3)]
    board = wbench.leaderboard("sums", runs)
    assert board.repeats == (2, 3)
    assert [list(entry.pass_at) for entry in board.entries] == [[], [2], [2, 3], []]


def test_the_cost_of_an_episode_leaves_out_those_never_begun(thinker, tmp_path):
    run = wbench.evaluate("sums", "thinker", jobs=1, max_cost=0.75, out=tmp_path / "run")
    entry = wbench.leaderboard("sums", [run]).entries[-1]
    assert (entry.episode_cost_usd, entry.is_cost_partial) == (pytest.approx(0.4), False)


@pytest.mark.parametrize(("game", "count", "opus"), [("tis100", 3, 5.08), ("spacechem", 4, 4.9)])
def test_published_costs_hold_for_the_whole_suite_only(game, count, opus):
    costs = {e.agent: e.episode_cost_usd for e in wbench.leaderboard(game).entries if e.episode_cost_usd}
    assert (len(costs), costs["Opus 5.5"]) == (count, opus)
    assert not any(
        e.episode_cost_usd for e in wbench.leaderboard(game, groups={"difficulty": "easy"}).entries
    )


def test_the_labs_published_rows_have_a_table_of_their_own():
    entries = wbench.leaderboard("reaction_lab").entries
    assert [(entry.rank, "another simulator" in entry.marks) for entry in entries] == [(1, True)] * 6
    assert {entry.agent: entry.episode_cost_usd for entry in entries}["Grok 4.6"] == 2.9
