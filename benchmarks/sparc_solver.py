"""All solutions of the SPaRC puzzles that the JavaScript engine finishes: our CPU time against its own."""

import argparse
import csv
import json
import subprocess
import time
from pathlib import Path

from wbench_sparc.model.board import read_board
from wbench_sparc.sim.solver import Search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="A checkout of lkaesberg/jbzdarkid.github.io.")
    parser.add_argument("data", type=Path, help="A folder with puzzles-test.jsonl and bench-set.tsv.")
    arguments = parser.parse_args()
    with (arguments.data / "bench-set.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["js_status"] == "done"]
    with (arguments.data / "puzzles-test.jsonl").open() as file:
        by_id = {record["id"]: record for record in map(json.loads, file)}
    # From easy to hard, so that Node has optimised the engine before the long searches.
    records = [by_id[row["id"]] for row in sorted(rows, key=lambda row: float(row["js_cpu_s"]))]

    list(Search(read_board(["SE+", "+N+", "+++"])))  # Loads the kernels.
    began = time.process_time()
    counts = [len(list(Search(read_board(record["puzzle_array"])))) for record in records]
    ours = time.process_time() - began

    command = ["node", str(Path(__file__).with_name("sparc_engine.js")), str(arguments.peer)]
    lines = "\n".join(map(json.dumps, records))
    peer = json.loads(
        subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout
    )
    if counts != peer["counts"]:
        raise SystemExit("The two solvers disagree.")
    print(f"{len(records)} puzzles, {sum(counts)} solutions")
    print(f"wbench {ours:.3f} s, JavaScript {peer['seconds']:.1f} s: {peer['seconds'] / ours:.0f} times")


if __name__ == "__main__":
    main()
