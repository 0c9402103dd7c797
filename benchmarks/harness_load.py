"""Memory and clocks with 500 episodes at once: python -m benchmarks.harness_load [SECONDS_A_REPLY]

The mock takes a known time over each reply, so whatever else an episode's clock shows is the harness's error.
"""

import os
import statistics
import subprocess
import sys
import tempfile

import attrs

import wbench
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
        process = subprocess.Popen(
            [sys.executable, "-c", RUN, folder, provider.url, str(EPISODES), str(TURNS)]
        )
        _, status, usage = os.wait4(process.pid, 0)
        results = wbench.Run(folder).results
    assert status == 0
    assert [(result.turns, result.error) for result in results] == [(TURNS, None)] * EPISODES
    errors = [abs(result.seconds / (TURNS * delay) - 1) for result in results]
    print(f"Peak memory {usage.ru_maxrss / 1024:.0f} MB, CPU {usage.ru_utime + usage.ru_stime:.1f} s")
    print(f"Clock error: median {statistics.median(errors):.2%}, worst {max(errors):.2%}")


if __name__ == "__main__":
    main()
