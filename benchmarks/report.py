"""Time and memory to build the report of a large sweep, and the time until its leaderboard shows.

    python -m benchmarks.report [FOLDER]

The sweep is 16 runs of TIS-100's 55 puzzles, with 100 turns of 4 kB in each episode. A turn's text is random
words, which compress poorly. Each episode saves up to four programs that all differ, so all are drawn.
Their scores are those that the published models reached. A FOLDER keeps the sweep for the next time.
"""

import argparse
import json
import os
import random
import shutil
import string
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
from playwright.sync_api import sync_playwright

import wbench
from benchmarks.children import cost_of

GAME = "tis100"
TURNS = 100
TURN_BYTES = 4000
SOLUTIONS = 4


@attrs.frozen
class Absent(wbench.Agent):
    """Makes no move. It gives a run its folder, which is then filled."""

    name = "absent"

    async def play(self, seat: wbench.Seat) -> None:
        return None


def write_sweep(folder: Path) -> None:
    blank = wbench.evaluate(GAME, Absent(), out=folder / "blank")
    published = blank.game.published()
    assert published is not None
    for number, points in enumerate(published.points.values()):
        run = folder / f"run-{number}"
        shutil.copytree(blank.path, run)
        manifest = json.loads((run / "run.json").read_text())
        (run / "run.json").write_text(json.dumps(manifest | {"label": f"model-{number}"}))
        chance = random.Random(number)
        results = [fill(run, each, points.get(each.puzzle, ()), chance) for each in blank.results]
        write_lines(run / "results.jsonl", map(attrs.asdict, results))
    shutil.rmtree(blank.path)


def fill(
    run: Path, result: wbench.Result, scores: Sequence[wbench.Score], chance: random.Random
) -> wbench.Result:
    usage = wbench.Usage(20_000, 0, 500, 0, 0.02)
    write_lines(run / "episodes" / f"{result.episode}.jsonl", events(chance, usage))
    submissions = []
    for index, score in enumerate(scores[:SOLUTIONS]):
        code = "".join(f"@{node}\n" + f"ADD {chance.randrange(999)}\n" * 8 for node in range(6))
        file = f"{result.episode}.{index}.txt"
        (run / "solutions" / file).write_text(code)
        submissions.append(wbench.Submission(wbench.Verdict("passed", score), file, 100.0 * (index + 1)))
    total = sum([usage] * TURNS, wbench.Usage())
    return attrs.evolve(
        result, seconds=600, turns=TURNS, usage=total, calls={"run": TURNS}, submissions=tuple(submissions)
    )


def events(chance: random.Random, usage: wbench.Usage) -> Iterator[dict[str, Any]]:
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 8))) for _ in range(2000)]

    def text(length: int) -> str:
        return " ".join(chance.choices(words, k=length // 5))[:length]

    for turn in range(TURNS):
        said = {"text": text(TURN_BYTES // 4), "reasoning": text(TURN_BYTES // 2)}
        # As the LLM agent does, the log holds the reply a second time in its state.
        yield {"kind": "turn", "seconds": 6 * turn, **said, "usage": attrs.asdict(usage), "state": said}
        yield {
            "kind": "call",
            "seconds": 6 * turn,
            "tool": "run",
            "arguments": {},
            "text": text(TURN_BYTES // 4),
        }


def write_lines(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def build(runs: list[Path], page: Path, *options: str) -> None:
    began = time.monotonic()
    cost = cost_of(sys.executable, "-m", "wbench", "report", *runs, "--out", page, *options)
    print(
        f"build {' '.join(options) or 'one file'}: {time.monotonic() - began:.0f} s, "
        f"{cost.cpu_seconds:.0f} s of CPU, {cost.peak_megabytes:.0f} MB at most, "
        f"a page of {page.stat().st_size / 1e6:.0f} MB"
    )


def open_page(path: Path) -> None:
    """The browser's own record of when it first painted the leaderboard's rows, then one transcript."""
    watch = """
        new MutationObserver((_, observer) => {
            const row = document.querySelector("[data-slice] .pooled");
            if (!row) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => (window.shownAt = performance.now())));
        }).observe(document, { childList: true, subtree: true });
    """
    with sync_playwright() as playwright:
        chromium = os.environ.get("WBENCH_CHROMIUM") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.add_init_script(watch)
        page.goto(path.resolve().as_uri(), timeout=120_000)
        shown = page.wait_for_function("() => window.shownAt").json_value()
        loaded = page.evaluate("performance.getEntriesByType('navigation')[0].domInteractive")
        began = time.monotonic()
        page.evaluate("location.hash = 'view=transcripts&agent=model-15&puzzle=00150'")
        page.locator(".transcript > li").last.wait_for()
        print(
            f"  leaderboard after {shown / 1000:.1f} s, whole page read after {loaded / 1000:.1f} s, "
            f"a transcript opens in {time.monotonic() - began:.1f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().folder or Path(scratch)
        if not any(folder.glob("run-*")):
            write_sweep(folder)
        for options in ((), ("--split",)):
            page = Path(scratch, "report.html")
            build(sorted(folder.glob("run-*")), page, *options)
            open_page(page)


if __name__ == "__main__":
    main()
