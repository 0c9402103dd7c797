"""The harness's CPU per turn and per one-turn episode, against Inspect's.

    python -m benchmarks.harness [PYTHON_WITH_INSPECT]

Each side runs in a process of its own, writes its usual logs, and times a run after a first one that warms it
up. The loopback server is in this process, so its CPU is not counted.
"""

import statistics
import subprocess
import sys

from tests.adapters.mock_provider import MockProvider, call

ROUNDS = 3
WORK = {"turn": (8, 50), "one-turn episode": (1000, 1)}  # Episodes, and the turns of each.


def cpu_seconds(python: str, module: str, *arguments: object) -> float:
    command = [python, "-m", f"benchmarks.{module}", *map(str, arguments)]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()[-1])


def main() -> None:
    sides = {
        "harness_wbench": sys.executable,
        "harness_inspect": sys.argv[1] if sys.argv[1:] else sys.executable,
    }
    script = lambda request: call("edit", terms=[6, 6]) if request.tools else "12"  # noqa: E731
    with MockProvider(script, keeps_requests=False) as provider:
        for place, url in (("in process", ""), ("over loopback", provider.url)):
            for unit, (episodes, turns) in WORK.items():
                rounds = [
                    [cpu_seconds(python, module, episodes, turns, url) for module, python in sides.items()]
                    for _ in range(ROUNDS)
                ]
                ours, peer = (
                    1000 * statistics.median(side) / (episodes * turns) for side in zip(*rounds, strict=True)
                )
                print(
                    f"Per {unit}, {place}: {ours:.2f} ms, Inspect {peer:.2f} ms, ratio {ours / peer:.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
