import io
import json
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.sparc.boards import STONES, STONES_SOLUTION, episode, line, puzzle
from wbench import Episode, EpisodeSpec, UsageError
from wbench_sparc import Sparc
from wbench_sparc.scoring import PathScorer

EMPTY = "S + + + + / + N + N + / E + + + +"


def metrics(played):
    return PathScorer().score_episode(played.spec.game, played.spec.puzzle, played.judge().result)


def step(played, *replies):
    return [played.reply(reply) for reply in replies][-1]


def test_single_shot_ends_with_one_reply_and_names_its_prompt():
    played = episode()
    assert "['+', 'o-R', '.', 'o-B', '+']" in played.briefing.text
    assert played.reply(f"So: #### {STONES_SOLUTION}").text == "Solved."
    result = played.judge().result
    assert (result.ending, result.reward, result.records) == (
        "answered",
        1,
        {"prompt": ["wbench_single_shot"]},
    )


def test_nothing_shown_depends_on_listed_solutions():
    path = [{"x": x, "y": y} for x, y in STONES_SOLUTION]
    for mode in ("single_shot", "step"):
        listed = Episode(EpisodeSpec(Sparc(mode=mode), puzzle(solutions=[{"path": path}])))
        bare = episode(mode=mode)
        assert (listed.instructions, listed.briefing) == (bare.instructions, bare.briefing)


@pytest.mark.parametrize("reply", ["", "(" * 2_000_000, "\x00\U0001f600"], ids=["empty", "huge", "noise"])
def test_a_senseless_reply_is_a_wrong_answer(reply):
    played = episode()
    assert played.reply(reply).text.startswith("Not solved.")
    assert played.judge().result.error is None
    assert metrics(played)["invalid_path"] == 100


def test_path_optimality_compares_with_the_shortest_solution():
    played = episode(EMPTY)
    played.reply(str(line((0, 0), "rrddll")))
    level = played.spec.puzzle.groups["level"]
    assert metrics(played) == {
        f"solved_level_{level}": 100,
        "invalid_path": 0,
        f"invalid_path_level_{level}": 0,
        "path_optimality": pytest.approx(100 * 3 / 7),
    }


def test_steps_show_the_line_and_the_legal_actions():
    seen = step(episode(mode="step"), "Final: right", "Final: 0")
    assert "Step: 3\nCurrent Position: (2, 0)\nLegal Actions: [0=RIGHT, 3=DOWN]" in seen.text
    assert "['V', 'V', 'L', '+', '+']" in seen.text
    assert seen.data == {"steps": 2, "position": [2, 0], "legal_actions": [0, 3]}


def test_backtracking_off_a_dot_brings_it_back():
    played = episode(mode="step", backtracking=True)
    assert "'o-R', 'L', 'o-B'" in step(played, "right", "right", "down").text
    assert "'o-R', '.', 'o-B'" in step(played, "up").text
    assert step(played, "down", "down", "right", "right").text == "Solved."
    assert metrics(played).items() >= {"steps": 8, "reached_exit": 100, "path_optimality": 100}.items()


@pytest.mark.parametrize(("reply", "complaint"), [("left", "was not legal"), ("hmm", "named no action")])
def test_a_bad_action_costs_a_step_and_still_shows_the_state(reply, complaint):
    seen = step(episode(mode="step"), "right", reply)
    assert seen.is_error
    assert complaint in seen.text
    assert "Step: 3\nCurrent Position: (1, 0)" in seen.text


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("up", "(1, -1) is off the board"),
        ("left", "(0, 0) is on the line already"),
        ("down", "(1, 1) is a cell"),
    ],
)
def test_an_illegal_action_is_told_its_cause(reply, cause):
    assert f"cost a step: {cause}." in step(episode(mode="step"), "right", reply).text


def test_a_step_into_a_gap_is_told_so():
    assert "(1, 0) is a gap." in step(episode("S G + / + N + / E + +", mode="step"), "right").text


def test_the_pictures_legend_covers_every_symbol_of_the_rules():
    legend = episode(picture="plain").instructions.partition("# The picture")[2].lower()
    assert all(name in legend for name in ("dot", "gap", "stone", "star", "triangles", "poly", "ylop"))


@pytest.mark.parametrize(
    ("grid", "replies", "ending", "reason"),
    [
        (STONES, "000033", "reached_exit", "dots"),
        (STONES, "003322", "step_limit", "wrong_end"),
        ("S + + / + N G / E + +", "00", "dead_end", "wrong_end"),
        ("S G + / G N + / E + +", "0", "dead_end", "wrong_end"),
    ],
)
def test_endings(grid, replies, ending, reason):
    played = episode(grid, mode="step", max_steps=6)
    step(played, *replies)
    assert (played.ending, played.judge().result.verdicts[0].reason) == (ending, reason)
    assert metrics(played)[ending] == 100


def test_an_episode_is_rebuilt_from_its_events_and_an_unfinished_line_is_kept():
    events = []
    first = episode(sink=events.append, mode="step")
    step(first, "right", "nothing", "right")
    json.dumps([event.data for event in events])
    second = Episode(first.spec, events=events)
    assert second.observation == first.observation
    assert list(second.judge().files.values()) == ["#### [(0, 0), (1, 0), (2, 0)]\n"]


@pytest.mark.parametrize("mode", ["single_shot", "step"])
def test_pictures_replace_the_grid_and_each_style_differs(mode):
    pictures = set()
    for style in ("plain", "marked", "coordinates", "labelled"):
        played = episode(mode=mode, picture=style)
        assert "o-R" not in f"{played.instructions}{played.briefing}"
        pictures.add(played.briefing.images[0].data)
    assert [Image.open(io.BytesIO(data)).size for data in pictures] == [(420, 280)] * 4


def test_a_step_is_drawn():
    played = episode(mode="step", picture="plain")
    before, after = (
        Image.open(io.BytesIO(seen.images[0].data)) for seen in (played.briefing, step(played, "0"))
    )
    assert after.getpixel((140, 70)) == after.getpixel((70, 70)) != before.getpixel((140, 70))


def test_the_drawing_of_a_wrong_line_names_the_broken_rule():
    [image] = Sparc().draw(puzzle(), line((0, 0), "rrrrdd"))
    assert image.caption == "The line misses the dot at (2, 1)."
    assert "(2,\N{NO-BREAK SPACE}1)" in image.data.decode()
    ring = ElementTree.fromstring(image.data).find("{*}rect[@fill='none']")
    assert float(ring.get("x")) + float(ring.get("width")) / 2 == 210


@pytest.mark.parametrize(
    "options", [{"backtracking": True}, {"prompt": "prompt_engineering"}, {"max_steps": 0}]
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(UsageError):
        Sparc.configure(options)


def test_a_missing_official_package_gets_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sparc.prompts", None)
    with pytest.raises(UsageError, match="pip install --no-deps sparc-puzzle"):
        Sparc(prompt="official").warm_up()


def test_published_rows_use_the_scorers_names():
    game = Sparc()
    rows = game.published().rows
    assert (len(rows), rows["o4-mini"]["solved_level_1"]) == (12, 47.7)
    names = {"solved", *(metric.name for metric in PathScorer().metrics(game))}
    assert all(row.keys() <= names for row in rows.values())


def test_only_options_that_reach_the_model_make_a_variant():
    assert Sparc(max_steps=12).variant == ""
    assert Sparc(mode="step", max_steps=12).variant == "mode=step, max_steps=12"
    assert Sparc(prompt="paper").task_options() == Sparc().published().options
