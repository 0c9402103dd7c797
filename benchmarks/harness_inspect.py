"""Inspect's side of harness.py, with its display, live log and record of raw requests off.

The model is leaner than Inspect's own mockllm, which serialises the conversation on every call.
"""

import sys
import tempfile
import time

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelAPI, ModelOutput, ModelUsage, execute_tools, get_model, modelapi
from inspect_ai.scorer import match
from inspect_ai.solver import generate, solver
from inspect_ai.tool import tool


@modelapi("instant")
class InstantModel(ModelAPI):
    async def generate(self, input, tools, tool_choice, config):
        if tools:
            output = ModelOutput.for_tool_call("mock", "edit", {"terms": [6, 6]})
        else:
            output = ModelOutput.from_content("mock", "12")
        output.usage = ModelUsage(input_tokens=100, output_tokens=10, total_tokens=110)
        return output


@tool
def edit():
    async def execute(terms: list[int]) -> str:
        """Replace the draft.

        Args:
            terms: The terms.
        """
        return f"The draft has {len(terms)} terms."

    return execute


@tool(name="run")
def check():
    async def execute() -> str:
        """Check the draft, and save it if it passes."""
        return "Passed."

    return execute


@solver
def tool_loop(turns):
    tools = [edit(), check()]

    async def solve(state, generate):
        for _ in range(turns):
            state.output = await get_model().generate(state.messages, tools)
            state.messages.append(state.output.message)
            state.messages.extend((await execute_tools(state.messages, tools)).messages)
        return state

    return solve


def run(folder: str, episodes: int, turns: int, url: str) -> None:
    samples = [Sample("What is 6 + 6?", target="12") for _ in range(episodes)]
    [log] = inspect_ai.eval(
        inspect_ai.Task(samples, solver=tool_loop(turns) if turns > 1 else generate(), scorer=match()),
        model=get_model("openai-api/loopback/mock", base_url=url, api_key="none") if url else "instant/mock",
        log_dir=folder,
        display="none",
        log_realtime=False,
        log_model_api=False,
        ctl_server=False,
        max_connections=8,
    )
    assert log.status == "success", log.error
    assert sum(usage.output_tokens for usage in log.stats.model_usage.values()) == 10 * episodes * turns


def main() -> None:
    episodes, turns, url = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    with tempfile.TemporaryDirectory() as folder:
        run(folder, 2, min(turns, 2), url)
        start = time.process_time()
        run(folder, episodes, turns, url)
        print(time.process_time() - start)


if __name__ == "__main__":
    main()
