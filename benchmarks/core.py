"""Start-up against importing typer, pluggy and attrs; and 5,000 episodes against 500."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.children import Cost, cost_of

WBENCH = [sys.executable, "-m", "wbench"]


def measure(command: list[str]) -> Cost:
    return cost_of(*command, stderr=subprocess.DEVNULL)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    imports_only = [sys.executable, "-c", "import typer, pluggy, attrs"]
    commands = [*WBENCH, "games"], imports_only
    rounds = [[measure(command).cpu_seconds for command in commands] for _ in range(15)]
    ours, imports = map(statistics.median, zip(*rounds, strict=True))
    print(f"The imports {imports:.3f} s; wbench games {ours:.3f} s, {ours / imports:.2f} times that")
    with tempfile.TemporaryDirectory() as folder:
        _, small, large = (
            measure([*WBENCH, "eval", "--game", "sparc", "--repeats", n, "--out", str(Path(folder, n))])
            for n in ("1", "5", "50")  # The first compiles the kernels.
        )
    print(
        f"500 episodes {small[0]:.1f} s and {small[1]:.0f} MB, 5,000 {large[0]:.1f} s and {large[1]:.0f} MB"
    )


if __name__ == "__main__":
    main()
