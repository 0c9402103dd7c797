"""The export of conversations, against what a server on loopback received."""

import json
import shutil

import attrs
import pytest

import wbench
from tests import toy
from tests.adapters import llm_support
from tests.adapters.llm_support import PNG, Styled, solve
from tests.adapters.mock_provider import Failure, MockProvider, Reply, call, overflow
from tests.conftest import TESTS
from wbench_adapters.models import ModelAgent
from wbench_report import export_messages

play = llm_support.play
STORED = TESTS / "core" / "store"


class Camera(toy.SumSession):
    @wbench.tool
    def look(self) -> wbench.Observation:
        """Take a picture."""
        return wbench.Observation('The "draft".\nÜber all.', images=(wbench.Image(PNG),))


@attrs.frozen
class Pictured(toy.Sums):
    def start(self, puzzle, seed):
        return Camera(self, puzzle)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def exported(run, **filters):
    return lines(export_messages([run], run.path.parent / "messages.jsonl", **filters))


def received(request):
    """The library adds an empty field of reasoning to some messages, and later takes it away again."""
    messages = request.body["messages"]
    return [
        {key: value for key, value in m.items() if (key, value) != ("reasoning_content", "")}
        for m in messages
    ]


def assert_as_sent(rows, requests):
    """Each reply of a line follows a request exactly, and every request that was answered is among those."""
    sent = [(received(request), request.body.get("tools", [])) for request in requests]
    assert all(row["replies"][-1] == len(row["messages"]) - 1 for row in rows)
    assert [(row["messages"][:reply], row["tools"]) for row in rows for reply in row["replies"]] == sent


def test_a_conversation_with_pictures_reminders_scripts_and_bad_calls(play):
    script = [
        Reply("Let me see.", calls=(("look", {}), ("edit", {"terms": [1]})), reasoning="Look first."),
        "<think>Hm.</think>No call.",
        call("run_script", code="edit(terms=[6, 6])\nprint(run())"),
        Reply(calls=(("edit", '{"terms": [4,'), ("nothing", {}))),
        Reply("Cut o", stop="length"),
        solve(4, 4, 4, text="Done."),
    ]
    played = play(script, game=Pictured(), max_turns=len(script), options={"notes": "Be brief."})
    [row] = rows = exported(played.run)
    assert_as_sent(rows, played.requests)
    said = json.dumps(row["messages"])
    assert all(
        words in said for words in ("data:image/png", "is not over", "Be brief.", "Time used", "Passed.")
    )
    last = row["messages"][-1]
    assert (last["content"], [each["function"] for each in last["tool_calls"]]) == (
        "Done.",
        [{"name": "edit", "arguments": '{"terms":[4,4,4]}'}, {"name": "run", "arguments": "{}"}],
    )
    assert (row["puzzle"], row["reward"]) == ("p.1", played.result.reward)
    assert row["reward"] > 0


def test_a_blank_reply_stands_as_it_was_sent_back(play):
    played = play(["", "Ready."], max_turns=2)
    [row] = exported(played.run)
    assert row["messages"] == [
        *played.requests[1].body["messages"],
        {"role": "assistant", "content": "Ready."},
    ]


def numbered(request):
    return Reply(f"Turn {request.number}.", calls=(("edit", {"terms": [request.number + 1]}),))


def test_each_shortening_begins_a_line(play):
    played = play(numbered, faults={3: overflow("chat"), 7: overflow("chat")}, max_turns=8)
    rows = exported(played.run)
    assert len(rows) == 3
    assert_as_sent(rows, [request for request in played.requests if request.number not in (3, 7)])


@pytest.mark.parametrize(("history", "count"), [("kept", 1), ("fresh", 3)])
def test_a_game_of_text_with_pictures(play, history, count):
    played = play(["Next."], game=Styled(history=history))
    rows = exported(played.run)
    assert len(rows) == count
    assert_as_sent(rows, played.requests)


def test_pictures_that_the_server_refused_are_left_out(play):
    played = play(["Next."], game=Styled(), faults={0: Failure(400, "This model has no image input.")})
    assert_as_sent(exported(played.run), played.requests[1:])


def test_a_resumed_episode_is_one_line_and_has_none_before_it_ends(play, tmp_path):
    with MockProvider(numbered, faults={2: Failure(500)}) as provider:
        settings = provider.settings() | {"agent_options": {"retries": 0}, "max_turns": 4, "limit": 1}
        run = wbench.evaluate("sums", out=tmp_path / "run", **settings)
        with pytest.raises(wbench.UsageError, match="1 episode without a reward yet"):
            exported(run)
        [run] = wbench.resume(run.path)
    [row] = exported(run)
    assert_as_sent([row], [request for request in provider.requests if request.number != 2])


@pytest.mark.parametrize("wire", ["responses", "anthropic", "google", "openrouter", "bedrock"])
def test_other_apis_are_translated(play, wire):
    played = play([solve(6, 6, reasoning="Halve it."), "Done."], wire, max_turns=2)
    [row], last = exported(played.run), played.requests[-1]
    system, briefing, reply, edited, ran, done = row["messages"]
    assert (system["content"], briefing["content"]) == (last.system, last.briefing)
    assert f"{edited['content']}\n{ran['content']}" == last.last
    assert [each["id"] for each in reply["tool_calls"]] == [edited["tool_call_id"], ran["tool_call_id"]]
    assert "Halve it." in reply.get("reasoning_content", reply.get("reasoning"))
    assert done["content"] == "Done."
    assert [tool["function"]["name"] for tool in row["tools"]] == last.tools


@attrs.frozen(kw_only=True)
class Outsider(ModelAgent):
    name = "outsider"

    async def play_with(self, client, seat):
        for question in ("Think.", "Think again."):
            await client.ask(seat, question, system=seat.instructions, tools=seat.tools)


def test_any_agent_on_the_client_needs_no_code_for_it(play):
    played = play(numbered, agent=Outsider())
    rows = exported(played.run)
    assert len(rows) == 2
    assert_as_sent(rows, played.requests)


@attrs.frozen
class Secretive(toy.Sums):
    def secrets(self, puzzle):
        return ["31337"]


def test_secrets_and_keys_stay_out(play, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-very-private")
    played = play([call("edit", terms=[31337])], max_turns=2, options={"key_variable": "MY_KEY"})
    assert "sk-very-private" in played.requests[0].headers["authorization"]
    text = json.dumps(exported(wbench.Run(played.run.path, Secretive())))
    assert wbench.fingerprint("31337") in text
    assert not any(private in text for private in ("31337", "sk-very-private", str(played.run.path.parent)))


def test_the_command_filters_by_reward(play, cli, tmp_path):
    run = play([solve(6, 6)], limit=2, max_turns=1).run
    best = max(result.reward for result in run.results)
    for flags, puzzles in (([], ["p.1", "p.3"]), (["--min-reward", best], ["p.1"])):
        assert cli("export", run.path, "--messages", "m.jsonl", *flags).exit_code == 0
        assert [row["puzzle"] for row in lines(tmp_path / "m.jsonl")] == puzzles
    refused = cli("export", run.path, "--messages", "m.jsonl", "--min-reward", 9)
    assert refused.exit_code == 2
    assert f"2 episodes with a reward below 9, the best of them {best:g}." in " ".join(refused.stderr.split())
    assert len(lines(tmp_path / "m.jsonl")) == 1
    assert cli("export", run.path, "--episodes", "e.csv", "--min-reward", 1).exit_code == 2


def test_a_file_of_the_run_is_not_replaced(play):
    run = play(["Hello."], max_turns=1).run
    with pytest.raises(wbench.UsageError, match="is a file of the run"):
        export_messages([run], run.path / "results.jsonl")


@pytest.mark.parametrize("stored", ["runs-v1/sparc", "runs-v1/tis100", "runs-v1-unfinished/tis100"])
def test_a_run_of_the_last_release_says_what_it_lacks(stored, tmp_path):
    run = wbench.Run(shutil.copytree(STORED / stored, tmp_path / "old"))
    with pytest.raises(wbench.UsageError, match=r"system prompt .*tools' schemas"):
        exported(run)
    assert not (tmp_path / "messages.jsonl").exists()


def test_such_a_run_among_others_is_named(play, tmp_path, caplog):
    runs = [wbench.Run(STORED / "runs-v1" / "sparc"), play(["Hello."], max_turns=1).run]
    assert len(lines(export_messages(runs, tmp_path / "m.jsonl"))) == 1
    assert "sparc: left out 2 turns of 2 episodes, stored without the system prompt" in caplog.text


def test_a_log_that_lost_a_line_is_refused(play):
    run = play(numbered, max_turns=3).run
    log = run.path / "episodes" / "p.1.0.jsonl"
    start, _, *rest = log.read_text().splitlines(keepends=True)
    log.write_text("".join([start, *rest]))
    with pytest.raises(wbench.UsageError, match="is damaged"):
        exported(run)
