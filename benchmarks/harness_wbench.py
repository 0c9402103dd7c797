"""wbench's side of harness.py: EPISODES TURNS URL. Without a URL the model is in this process."""

import contextlib
import sys
import tempfile
import time
from unittest import mock

import attrs
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import Model

import wbench
from tests import toy
from wbench_adapters.models import providers
from wbench_adapters.models.transport import current_exchange


class InstantModel(Model):
    model_name = system = "mock"

    async def request(self, messages, model_settings, model_request_parameters):
        has_tools = model_request_parameters.function_tools
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        exchange = current_exchange.get()
        choice = {"delta": {"content": "" if has_tools else "12"}, "finish_reason": "stop"}
        exchange.chat.add({"choices": [choice], "usage": usage}, 0)
        exchange.hear()
        return ModelResponse([ToolCallPart("edit", '{"terms": [6, 6]}', "call")] if has_tools else [])


class Question(wbench.Session):
    def briefing(self):
        return "What is 6 + 6?"

    @wbench.tool
    def reply(self, text: str) -> str:
        """Answer."""
        self.save(text, wbench.Verdict("passed", {"length": len(text)}))
        self.end()
        return ""


@attrs.frozen
class Quiz(wbench.Game):
    """One question, and one answer that is saved and verified."""

    name = "quiz"
    objectives = (wbench.Objective("length"),)
    style = wbench.PlayStyle(replies="text")

    def puzzles(self, suite):
        return [wbench.Puzzle("question", {})]

    def start(self, puzzle, seed):
        return Question()

    def verify(self, puzzle, solution, checks):
        return wbench.Verdict("passed" if solution.strip() == "12" else "failed", {"length": len(solution)})


def in_process() -> contextlib.AbstractContextManager:
    return mock.patch.object(providers, "_compatible", lambda *_: InstantModel())


def run(out: str, episodes: int, turns: int, url: str = "") -> wbench.Run:
    with contextlib.nullcontext() if url else in_process():
        done = wbench.evaluate(
            toy.Sums(count=1) if turns > 1 else Quiz(),
            out=out,
            model="mock",
            base_url=url or "http://127.0.0.1",
            repeats=episodes,
            max_turns=turns,
            minutes=60 if turns > 1 else None,
            agent_options={"script": False},
        )
    assert not done.errors, [result.error for result in done.results][:1]
    assert sum(result.turns for result in done.results) == episodes * turns
    return done


def main() -> None:
    episodes, turns, url = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    with tempfile.TemporaryDirectory() as folder:
        run(f"{folder}/first", 2, min(turns, 2), url).summary()
        start = time.process_time()
        run(f"{folder}/timed", episodes, turns, url).summary()
        print(time.process_time() - start)


if __name__ == "__main__":
    main()
