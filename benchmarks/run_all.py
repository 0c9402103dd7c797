"""Run every benchmark, one after another. One whose peer is not given is skipped with the flag it needs.

python -m benchmarks.run_all --data DATA [PEERS...] [--only NAME...]
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PATHS = {
    "data": "The reference data, with the folders tis100, spacechem and sparc.",
    "tis100_cxx": "The executable of TIS-100-CXX, optimised and without debug logging.",
    "tis100_specs": "The folder of the tournament's Lua specs, which TIS-100-CXX needs.",
    "schem": "A Python with schem 0.35.0.",
    "sparc_engine": "A checkout of lkaesberg/jbzdarkid.github.io. Needs node.",
    "spatial_gym": "A checkout of lkaesberg/Spatial-Gym.",
    "spatial_gym_python": "A Python with wbench[gymnasium] and Spatial-Gym's dependencies.",
}
STEPS = "{spatial_gym_python} -m benchmarks.%s {spatial_gym} {data}/sparc/puzzles-test.jsonl"
COMMANDS = {
    "core": "{python} -m benchmarks.core",
    "waits": "{python} -m benchmarks.waits {data}",
    "tis100": "{python} -m benchmarks.tis100 {tis100_cxx} {data}/tis100/bench-set.tsv {tis100_specs}",
    "tis100_fresh": "{python} -m benchmarks.tis100_fresh {tis100_cxx}",
    "spacechem": "{python} -m benchmarks.spacechem {schem} {data}/spacechem/bench-set.tsv "
    "{data}/spacechem/archive/MAIN/mining_5/19402179-1-33.txt",
    "spacechem_fresh": "{python} -m benchmarks.spacechem_fresh --schem {schem}",
    "sparc_solver": "{python} -m benchmarks.sparc_solver {sparc_engine} {data}/sparc",
    "sparc_steps": STEPS % "sparc_steps",
    "generic_gym": STEPS % "generic_gym",
    **{
        name: f"{{python}} -m benchmarks.{name}"
        for name in ("reaction_lab", "harness", "harness_load", "harness_log", "report")
    },
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, meaning in PATHS.items():
        parser.add_argument(flag(name), type=lambda text: Path(text).absolute(), metavar="PATH", help=meaning)
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS), metavar="NAME")
    arguments = parser.parse_args()
    given = {name: path for name in PATHS if (path := getattr(arguments, name))} | {"python": sys.executable}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    failed = []
    for name in arguments.only:
        print(f"\n== {name}", flush=True)
        try:
            command = [word.format_map(given) for word in COMMANDS[name].split()]
        except KeyError as missing:
            print(f"Skipped: it needs {flag(missing.args[0])}.")
            continue
        if subprocess.run(command, cwd=ROOT).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
