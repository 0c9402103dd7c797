"""The CPU and memory of each command, and of its Python form, on a small input and a large one.

    python -m benchmarks.commands [--beside PYTHON] [--only PATTERN] [--puzzles 100000] [--episodes 5000]

PYTHON is that of an environment with another release of wbench, which then takes turns with this one. The
suites are SPaRC's `fresh` under new ids. Searching and generating have benchmarks of their own.
"""

import argparse
import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.children import cost_of
from wbench_sparc.suites import DATA

SMALL = 20
PLAY_ALL = "eval --game sparc --suite played.jsonl --out new"  # The folder `run` holds such a run.
COMMANDS = (
    "eval --game sparc --suite suite.jsonl --limit 20 --out new",
    PLAY_ALL,
    "sweep --game sparc --agent shortest --suite played.jsonl --out new",
    "eval --game sparc --suite suite.jsonl --dry-run",
    "puzzles --game sparc --suite suite.jsonl",
    "show p7 --game sparc --suite suite.jsonl",
    "sparc solve suite.jsonl --puzzle p7",
    "resume run",
    "status run",
    "log run p7",
    "leaderboard run",
    "compare run run",
    "rescore run --check",
    "rescore run",
    "export run --episodes episodes.csv --solutions all.zip",
    "report run",
)
CALLS = (
    "wbench.evaluate('sparc', suite='suite.jsonl', limit=20, out='new').summary()",
    "wbench.evaluate('sparc', suite='played.jsonl', out='new').summary()",
    "wbench.resume('run')[0].summary()",
    "wbench.leaderboard('sparc', wbench.load_runs('run'))",
    "wbench.compare(wbench.Run('run'), wbench.Run('run'))",
    "list(wbench.verify('run'))",
    "wbench.audit('run')",
    "wbench.rescore('run')[0].summary()",
    "wbench_report.export_episodes(wbench.load_runs('run'), 'episodes.csv')",
    "wbench_report.write_report(wbench.load_runs('run'), 'report.html')",
)
CASES = {
    **{command: ["-m", "wbench", *command.split()] for command in COMMANDS},
    **{call: ["-c", f"import wbench, wbench_report; {call}"] for call in CALLS},
}


def write_suite(path, count):
    records = itertools.cycle(map(json.loads, (DATA / "fresh.jsonl").read_text().splitlines()))
    with path.open("w") as file:
        file.writelines(json.dumps(next(records) | {"id": f"p{number}"}) + "\n" for number in range(count))


def measure(python, folder, *arguments):
    shutil.rmtree(folder / "new", ignore_errors=True)
    with contextlib.chdir(folder):
        cost = cost_of(python, *arguments, stderr=subprocess.DEVNULL)
    return f"{cost.cpu_seconds:.1f} s, {cost.peak_megabytes:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--only", default="")
    parser.add_argument("--puzzles", type=int, default=100_000)
    parser.add_argument("--episodes", type=int, default=5_000)
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    pythons = [sys.executable, *([arguments.beside.absolute()] if arguments.beside else [])]
    for puzzles, episodes in ((SMALL, SMALL), (arguments.puzzles, arguments.episodes)):
        print(f"A suite of {puzzles:,} puzzles, and a run of {episodes:,}")
        with tempfile.TemporaryDirectory() as scratch:
            sides = {Path(scratch, str(side)): python for side, python in enumerate(pythons)}
            for folder, python in sides.items():
                folder.mkdir()
                write_suite(folder / "suite.jsonl", puzzles)
                write_suite(folder / "played.jsonl", episodes)
                measure(python, folder, *CASES[PLAY_ALL])
                (folder / "new").rename(folder / "run")
            for title, words in CASES.items():
                if re.search(arguments.only, title):
                    costs = (measure(python, folder, *words) for folder, python in sides.items())
                    print(f"  {title}: {'; beside '.join(costs)}", flush=True)


if __name__ == "__main__":
    main()
