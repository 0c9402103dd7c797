"""Every game through Gymnasium."""

import json

import attrs
import pytest

import wbench
from tests import toy
from tests.adapters.plays import RECIPES, SEED, documented, every_play, record

gymnasium = pytest.importorskip("gymnasium", reason="needs the extra gymnasium")

from gymnasium.utils.env_checker import check_env  # noqa: E402

from wbench_adapters.gym import register_games  # noqa: E402

END = '{"tool": "end_episode"}'


@pytest.fixture
def make(sums):
    register_games()
    return lambda game, **arguments: gymnasium.make(f"wbench_adapters.gym:wbench/{game}", **arguments)


@pytest.mark.filterwarnings("error")
@every_play("sums", "sparc", "sparc-step")
def test_check_env(name, make):
    recipe = RECIPES[name]
    check_env(make(recipe.game, limit=2, **recipe.options).unwrapped)


@every_play("sums", "sparc", "sparc-step")
def test_a_play_scores_as_it_does_natively(name, make, tmp_path):
    play = record(name, tmp_path)
    env = make(play.game.name, puzzles=[play.puzzle], game_options=play.options)
    env.reset(seed=SEED)
    if play.game.style.replies == "text":
        actions = [arguments["text"] for _, arguments in play.calls]
    else:
        actions = [json.dumps({"tool": tool, "arguments": arguments}) for tool, arguments in play.calls]
    if play.game.style.ended_by == "clock":
        actions.append(END)
    steps = [env.step(action) for action in actions]
    *_, (_, reward, terminated, truncated, info) = steps
    assert [step[1:4] for step in steps[:-1]] == [(0, False, False)] * (len(steps) - 1)
    assert (reward, terminated, truncated) == (play.result.reward, True, False)
    assert info["metrics"] == play.metrics
    play.assert_same(env.unwrapped.outcome.result)


def test_the_documented_example(capsys):
    exec(documented("gymnasium"), {})
    assert "'solved': 0.0" in capsys.readouterr().out


def test_reset_gives_the_rules_and_the_tools(make):
    env = make("sums", render_mode="ansi")
    text, info = env.reset(options={"puzzle": "p.3"})
    assert text == env.render() == "The target is 36."
    assert info["instructions"].startswith("Reach") and info["data"] == {"target": 36}
    assert [tool["name"] for tool in info["tools"]] == ["edit", "run"]
    assert len({env.reset(seed=seed)[1]["puzzle"] for seed in range(20)}) == 4


@pytest.mark.parametrize(
    "action", ["", "run", "[]", '{"tool": 1}', '{"tool": "edit", "terms": [12]}', "[" * 100_000, 7]
)
def test_an_action_that_is_no_call_is_an_error_and_a_turn(action, make):
    env = make("sums", max_turns=2)
    env.reset()
    text, _, terminated, truncated, info = env.step(action)
    assert "JSON object" in text and info["is_error"] and not (terminated or truncated)
    assert env.step(action)[2:4] == (False, True)


@pytest.mark.parametrize(
    ("limit", "ending"), [({"max_turns": 2}, "turn_limit"), ({"turn_seconds": 30}, "time_limit")]
)
def test_a_limit_truncates_on_the_step_that_reaches_it(limit, ending, make):
    env = make("sums", puzzles=["p.1"], **limit)
    env.reset()
    env.step(wbench.Call("edit", {"terms": [12]}))
    _, reward, terminated, truncated, info = env.step(wbench.Call("run"))
    assert reward > 0 and (terminated, truncated, info["ending"]) == (False, True, ending)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(END)


def test_a_move_after_the_time_is_not_made(make):
    env = make("sums", puzzles=["p.1"], minutes=1e-12)
    env.reset()
    _, reward, _, truncated, info = env.step(wbench.Call("edit", {"terms": [12]}))
    assert (reward, truncated, info["ending"]) == (0, True, "time_limit")


def test_by_default_the_limit_is_turns_and_no_time_passes(make):
    env = make("sums", puzzles=["p.1"])
    env.reset()
    steps = [env.step(wbench.Call("edit", {"terms": [12]})) for _ in range(50)]
    *_, (_, reward, _, truncated, info) = steps
    assert (reward > 0, truncated, info["ending"]) == (True, True, "turn_limit")
    assert env.unwrapped.outcome.result.seconds == 0


def test_a_game_that_its_rules_end_gets_no_limit_of_turns(make):
    env = make("sparc", limit=1, mode="step", max_steps=60)
    env.reset()
    assert not any(any(env.step("No idea.")[2:4]) for _ in range(59))


@pytest.mark.parametrize(("form", "reward"), [("<think>{}", 0), ("{}</think>No.", 0), ("Hm.</think>{}", 1)])
def test_reasoning_is_not_graded(form, reward, make, tmp_path):
    play = record("sparc", tmp_path)
    env = make("sparc", puzzles=[play.puzzle])
    env.reset()
    assert env.step(form.format(play.calls[0][1]["text"]))[1] == reward


def test_a_call_may_follow_reasoning_and_may_hold_its_tags(make):
    env = make("sums")
    env.reset()
    assert env.step('<think>Hm.</think>{"tool": "run"}')[0] == "That is 0."
    assert "Unknown tool '</think>'" in env.step('{"tool": "</think>"}')[0]


def test_a_list_may_come_as_json_text(make):
    env = make("sums")
    env.reset()
    assert env.step('{"tool": "edit", "arguments": {"terms": "[6, 6]"}}')[0] == "The draft has 2 terms."


def test_misuse_is_named(make):
    with pytest.raises(wbench.UsageError, match="Did you mean 'count'"):
        make("sums", cont=2)
    with pytest.raises(wbench.UsageError, match="Unknown puzzle"):
        make("sums").reset(options={"puzzle": "p.9"})
    with pytest.raises(wbench.UsageError, match="Did you mean 'puzzle'"):
        make("sums").reset(options={"puzzle_id": "p.1"})


@pytest.mark.parametrize("mode", ["sync", pytest.param("async", marks=pytest.mark.full)])
def test_vector_environments(mode):
    more = {"shared_memory": False} if mode == "async" else {}
    envs = gymnasium.make_vec("wbench/sparc", 2, mode, more, mode="step", max_steps=2, picture="plain")
    _, info = envs.reset(seed=1)
    assert info["images"][1][0].startswith(b"\x89PNG")
    ends = [envs.step(("Final: 0", "é"))[2:4] for _ in range(4)]
    envs.close()
    assert all(ends[1][0] | ends[1][1]) and not any(ends[2][0] | ends[2][1])


@pytest.mark.filterwarnings("error")
def test_an_id_may_pin_the_version_and_an_old_one_names_the_plain_id(plugin):
    @attrs.frozen
    class Revised(toy.Sums):
        name, version = "revised", "2"

    class Hooks:
        @wbench.hookimpl
        def wbench_games(self):
            return [Revised]

    plugin(Hooks())
    register_games()
    for env_id in ("wbench/revised", "wbench/revised-v2"):
        env = gymnasium.make(env_id)
        assert env.spec.id == env_id and env.spec.make().reset(seed=0) == env.reset(seed=0)
    with pytest.raises(gymnasium.error.DeprecatedEnv, match=r"`v1`.* default version `wbench/revised`"):
        gymnasium.make("wbench/revised-v1")
