"""Memory and clocks with 500 episodes at once: python -m benchmarks.harness_load [SECONDS_A_REPLY]

The mock takes a known time over each reply, so whatever else an episode's clock shows is the harness's error.
"""

import statistics
import sys
import tempfile

import attrs

import wbench
from benchmarks.children import cost_of
from tests.adapters.mock_provider import MockProvider, call

EPISODES, TURNS = 500, 6
RUN = """
import sys, wbench
from tests import toy
out, url, episodes, turns = sys.argv[1:]
wbench.evaluate(toy.Sums(count=1), out=out, model="mock", base_url=url, repeats=episodes, jobs=episodes,
                max_turns=turns, minutes=60)
"""


def main() -> None:
    delay = float(sys.argv[1]) if sys.argv[1:] else 20.0
    reply = attrs.evolve(call("edit", terms=[6, 6]), text="Let me think. " * 200, delay=delay)
    with tempfile.TemporaryDirectory() as folder, MockProvider([reply], keeps_requests=False) as provider:
        cost = cost_of(sys.executable, "-c", RUN, folder, provider.url, EPISODES, TURNS)
        results = wbench.Run(folder).results
    assert [(result.turns, result.error) for result in results] == [(TURNS, None)] * EPISODES
    errors = [abs(result.seconds / (TURNS * delay) - 1) for result in results]
    print(f"Peak memory {cost.peak_megabytes:.0f} MB, CPU {cost.cpu_seconds:.1f} s")
    print(f"Clock error: median {statistics.median(errors):.2%}, worst {max(errors):.2%}")


if __name__ == "__main__":
    main()
