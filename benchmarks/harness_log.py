"""The log of an episode of 2,000 turns against one of 200: python -m benchmarks.harness_log"""

import tempfile

from benchmarks.harness_wbench import run


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        short, long = (
            sum(log.stat().st_size for log in run(f"{folder}/{turns}", 1, turns).path.glob("episodes/*"))
            for turns in (200, 2000)
        )
    print(f"200 turns {short:,} bytes, 2,000 turns {long:,} bytes: {long / short:.2f} times")


if __name__ == "__main__":
    main()
