import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wbench
from tests.reaction_lab.labs import nominate, run_plate, start, wells
from wbench_reaction_lab import ReactionLab
from wbench_reaction_lab.sim import lab
from wbench_reaction_lab.sim.lab import open_lab


def hidden(episode):
    return open_lab(episode.spec.puzzle, episode.spec.game_seed)


def best_cells(episode):
    return list(enumerate(hidden(episode).yields.argmax(axis=1)))


def metrics(episode, *results):
    table = wbench.score_table(episode.spec.game, [episode.spec.puzzle], results or [episode.judge().result])
    return {name: estimate.mean for name, estimate in table.estimates().items()}


def test_the_game_keeps_the_contract():
    assert [finding for finding in wbench.check("reaction_lab") if finding.problem] == []


def test_the_oracle_scores_100_in_expectation():
    episode = start()
    verdict = nominate(episode, best_cells(episode))
    assert verdict.details["expected_score"] == pytest.approx(100)
    assert verdict.details["score"] != pytest.approx(100)
    assert (verdict.details["worst_regret"], verdict.score["wells"]) == (0, 0)
    assert (episode.ending, episode.judge().result.reward) == ("nominated", pytest.approx(1))


def test_solved_is_a_score_of_90():
    seen = set()
    for repeat in range(30):
        episode = start(repeat=repeat)
        second_best = list(enumerate(hidden(episode).yields.argsort(axis=1)[:, -2]))
        nominate(episode, second_best[:6] + best_cells(episode)[6:])
        values = metrics(episode)
        assert values["solved"] == 100 * (values["score"] >= 90)
        seen.add(values["solved"])
    assert seen == {0, 100}


def test_objectives_and_details():
    episode = start()
    truth, costs = hidden(episode), episode.briefing.data["sheet"]["costs"]
    run_plate(episode, [(0, 5), (0, 5), (3, 70)])
    verdict = nominate(episode, [(0, 5), (1, 9)])
    expected = (truth.yields[0, 5] + truth.yields[1, 9]) / 12
    assert verdict.score["wells"] == 3
    assert verdict.score["recipe_cost"] == pytest.approx(
        (costs[5] + costs[9] + 10 * max(costs)) / 12, abs=1e-3
    )
    assert verdict.details["campaign_cost"] == pytest.approx(2 * costs[5] + costs[70])
    assert verdict.details["worst_regret"] == pytest.approx(truth.yields[2:].max())
    assert verdict.details["expected_score"] == pytest.approx(
        100 * (expected - truth.baseline) / (truth.oracle - truth.baseline)
    )


def test_stopping_and_crashing_both_yield_nothing():
    episode = start()
    run_plate(episode, best_cells(episode)[:8])
    episode.end("time_limit")
    stopped = metrics(episode)
    crashed = metrics(episode, wbench.Result(episode="e", puzzle=episode.spec.puzzle.id))
    assert (stopped["wells"], stopped["mean_yield"], crashed["mean_yield"]) == (8, 0, 0)
    assert stopped["score"] == crashed["score"] < -100
    assert crashed["solved"] == crashed["hypervolume_3d"] == episode.judge().result.reward == 0


def test_a_campaign_resumed_after_a_fault_is_scored_as_it_ends():
    events = []
    episode = start(sink=events.append)
    run_plate(episode, [(0, 0)])
    episode.end("fault", wbench.ProviderFault("down"))
    resumed = start(events=events)
    resumed.call("nominate", {"nominations": wells(resumed, best_cells(resumed))})
    assert metrics(resumed)["expected_score"] == pytest.approx(100)
    assert resumed.judge().result.reward == pytest.approx(1)


def test_more_repeats_earn_no_more_hypervolume():
    def result(score, wells_used, cost):
        objectives = {"mean_yield": 50, "wells": wells_used, "recipe_cost": cost}
        details = nominate(start(), []).details | {"score": score, "dearest_cost": 10}
        submissions = (wbench.Submission(wbench.Verdict("passed", objectives, details=details)),)
        return wbench.Result(episode="e", puzzle="broad-01", submissions=submissions)

    thorough, thrifty, poor = result(80, 96, 5), result(40, 48, 5), result(-20, 0, 1)
    assert metrics(start(), thorough)["hypervolume_3d"] == pytest.approx(80 * 0.5 * 0.75)
    together = metrics(start(), thorough, thrifty, poor)
    assert together["hypervolume_3d"] == pytest.approx((80 * 0.5 + 40 * 0.75 + 0) * 0.75 / 3)


def test_the_learning_curve_follows_the_best_readings():
    episode = start()
    best = best_cells(episode)
    readings = run_plate(episode, best[:8]) + run_plate(episode, best[8:])
    truth = hidden(episode)
    worth = np.cumsum(
        [truth.yields[cell] * (value is not None) for cell, value in zip(best, readings, strict=True)]
    )
    curve = nominate(episode, []).details["learning_curve"]
    assert [(point["wells"], point["expected_score"]) for point in curve] == [
        (count, pytest.approx(truth.score(worth[count - 1] / 12), abs=0.01)) for count in (8, 12)
    ]


def test_luck_follows_the_cell_and_not_the_order():
    cells = best_cells(start())[:4]
    first, second = start(), start()
    once, twice = run_plate(first, cells), run_plate(first, cells)
    run_plate(second, [(11, 0)])
    assert run_plate(second, cells[::-1] * 2) == once[::-1] + twice[::-1]
    assert once != twice
    assert run_plate(start(repeat=1), cells) != once
    assert start(repeat=1).briefing == first.briefing


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda good: [], "at least one well"),
        (lambda good: [good] * 9, "limit of 8"),
        (lambda good: [good, good | {"reaction": "R13"}], "Well 2: The sheet has no reaction 'R13'"),
        (lambda good: [good | {"condition": good["condition"][:2]}], "activator, base, solvent"),
        (lambda good: [good | {"condition": good["condition"][::-1]}], "it lists under solvent"),
        (lambda good: [good | {"condition": ["tea", *good["condition"][1:]]}], "no activator 'tea'. It has"),
        (lambda good: [good | {"heat": 80}], "wells.0.heat"),
    ],
)
def test_a_bad_plate_is_refused_whole_and_is_free(change, words):
    episode = start()
    cell = best_cells(episode)[0]
    refusal = episode.call("run_plate", {"wells": change(wells(episode, [cell])[0])})
    assert refusal.is_error and words in refusal.text
    assert episode.call("show_lab").data == episode.briefing.data
    assert run_plate(episode, [cell]) == run_plate(start(), [cell])


def test_a_refusal_names_the_first_four_bad_wells():
    episode = start()
    [good] = wells(episode, [(0, 0)])
    bad = good | {"reaction": "R13"}
    refusal = episode.call("run_plate", {"wells": [bad, good, *[bad] * 6]})
    assert re.findall(r"Well (\d)", refusal.text) == ["1", "3", "4", "5"]


def test_a_bad_nomination_leaves_the_campaign_open():
    episode = start()
    refusal = episode.call("nominate", {"nominations": wells(episode, [(0, 0), (0, 1)])})
    assert "R1 is nominated twice" in refusal.text and not episode.over


def test_names_may_differ_in_case_and_spaces():
    episode = start()
    [well] = wells(episode, [(0, 0)])
    typed = {"reaction": " r1", "condition": [f"{name.swapcase()} " for name in well["condition"]]}
    [reading] = episode.call("run_plate", {"wells": [typed]}).data["readings"]
    assert reading.items() >= well.items()


def test_the_budget_is_an_option():
    game = ReactionLab(plates=2, wells=12)
    episode = start(game)
    for _ in range(2):
        assert len(run_plate(episode, [(0, 0)] * 12)) == 12
    assert "limit of 2 plates" in episode.call("run_plate", {"wells": wells(episode, [(0, 0)])}).text
    assert (game.variant, ReactionLab(plates=12).variant) == ("plates=2, wells=12", "")
    assert (hidden(episode).yields == hidden(start()).yields).all()
    assert hidden(episode).baseline < hidden(start()).baseline
    assert hidden(start(ReactionLab(plates=2, baseline_wells=8))).baseline == hidden(start()).baseline


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"wells": 0}, "at least 1"),
        ({"plates": 121}, "limit of 960"),
        ({"baseline_wells": 96}, "limit of 80"),
    ],
)
def test_bad_budgets(options, words):
    with pytest.raises(wbench.UsageError, match=words):
        ReactionLab.configure(options)


def test_show_lab_holds_the_sheet_and_every_reading():
    episode = start()
    values = run_plate(episode, best_cells(episode)[:2]) + run_plate(episode, best_cells(episode)[:1])
    shown = episode.call("show_lab")
    assert [reading["yield"] for reading in shown.data["readings"]] == values
    assert shown.text.startswith(episode.briefing.text) and shown.text.endswith(episode.recap())
    first, _, repeat = ("failed" if value is None else f"{value:g}" for value in values)
    assert f"| {first}, {repeat}\n" in shown.text and "Plates left: 10." in shown.text


def everything_seen(episode):
    seen = [episode.briefing]
    for plate in range(13):
        seen.append(episode.call("run_plate", {"wells": wells(episode, [(r, plate) for r in range(8)])}))
    seen += [episode.call("show_lab"), episode.call("nominate", {"nominations": wells(episode, [(0, 0)])})]
    tools = [(tool.description, tool.parameters) for tool in episode.tools]
    return json.dumps([episode.instructions, tools, episode.recap(), [(o.text, o.data) for o in seen]])


def test_nothing_hidden_reaches_the_agent(monkeypatch):
    """With the readings held fixed, other true yields, baseline, oracle and noise seed change no output."""
    game = ReactionLab(secret_seed=8_675_309_123)
    episode = start(game)
    seen = everything_seen(episode)
    seeds = (game.secret_seed, episode.spec.puzzle.data["seed"], episode.spec.game_seed)
    assert not any(str(seed) in seen for seed in seeds)
    truth = hidden(episode)
    assert not set(map(float, re.findall(r"\d+\.\d+", seen))) & set(truth.yields[truth.yields > 0].tolist())

    read_plate = lab.Lab.read_plate
    other = lab.Lab(truth.sheet, 100 - truth.yields, baseline=1.0, oracle=2.0, noise_seed=3)
    monkeypatch.setattr(lab.Lab, "read_plate", lambda _, *arguments: read_plate(truth, *arguments))
    monkeypatch.setattr("wbench_reaction_lab.play.session.open_lab", lambda puzzle, seed: other)
    assert everything_seen(start(game, repeat=1)) == seen


SHEET = start().briefing.data["sheet"]
NAMES = st.sampled_from(["R1", "r12", "R0", *SHEET["conditions"][0]]) | st.text(max_size=5) | st.integers()
WELLS = st.fixed_dictionaries(
    {
        "reaction": st.sampled_from(["R1", "R12"]) | NAMES,
        "condition": st.sampled_from(SHEET["conditions"]) | st.lists(NAMES, max_size=4),
    }
)


@given(st.lists(st.lists(WELLS | NAMES, max_size=3), max_size=5), st.lists(WELLS, max_size=3))
def test_any_calls_leave_a_legal_campaign(plates, nominations):
    episode = start()
    accepted = [plate for plate in plates if not episode.call("run_plate", {"wells": plate}).is_error]
    episode.call("nominate", {"nominations": nominations})
    [verdict] = episode.judge().result.verdicts
    assert verdict.score["wells"] == sum(map(len, accepted))
