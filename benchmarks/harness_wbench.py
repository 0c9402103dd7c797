"""wbench's side of harness.py: EPISODES TURNS URL. Without a URL the model is in this process."""

import contextlib
import sys
import tempfile
import time
from unittest import mock

import attrs
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import CompletedStreamedResponse, Model
from pydantic_ai.usage import RequestUsage

import wbench
from tests import toy
from wbench_adapters.models import providers
from wbench_adapters.models.transport import current_exchange


class InstantModel(Model):
    model_name = system = "mock"

    async def request(self, messages, model_settings, model_request_parameters):
        has_tools = model_request_parameters.function_tools
        part = ToolCallPart("edit", '{"terms": [6, 6]}', "call") if has_tools else TextPart("12")
        usage = RequestUsage(input_tokens=100, output_tokens=10)
        return ModelResponse([part], usage=usage, provider_details={"finish_reason": "stop"})

    @contextlib.asynccontextmanager
    async def request_stream(self, messages, model_settings, model_request_parameters, run_context=None):
        current_exchange.get().hear()
        response = await self.request(messages, model_settings, model_request_parameters)
        yield CompletedStreamedResponse(response, model_request_parameters=model_request_parameters)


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
