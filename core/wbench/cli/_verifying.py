"""`wbench verify`."""

from collections import Counter
from typing import Annotated

import typer

from wbench._contract.codec import to_json
from wbench._contract.records import Verdict
from wbench._solutions.verify import Verified, verify
from wbench.cli import _flags as flags
from wbench.cli._output import number, say, say_json

app = typer.Typer()

_PLACES = {
    "new": "A new frontier point!",
    "tie": "Ties a published score.",
    "behind": "Behind the frontier.",
    None: "It may beat the frontier: verify it without --quick.",
}


@app.command("verify")
def verify_command(
    paths: flags.SolutionPaths = None,
    game: Annotated[str | None, typer.Option(help="The game, if the files do not tell.")] = None,
    suite: flags.SuiteFlag = None,
    puzzle: Annotated[str | None, typer.Option(help="The puzzle, if the files do not tell.")] = None,
    jobs: flags.ThreadsFlag = None,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out the generalisation checks.")] = False,
    game_options: flags.GameOptionsFlag = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Verify solution files. The exit status is 1 unless all pass."""
    options = flags.assignments(game_options)
    counts: Counter[str] = Counter()
    have_all_passed = True
    for each in verify(
        *paths or (), game=game, suite=suite, puzzle=puzzle, game_options=options, quick=quick, jobs=jobs
    ):
        counts[_word(each.verdict)] += 1
        have_all_passed &= each.verdict.status == "passed"
        if as_json:
            about = {"path": str(each.path), "index": each.index, "game": each.game, "puzzle": each.puzzle}
            standing = {"frontier": each.frontier, "nearest_record": to_json(each.nearest_record)}
            standing["beaten_by"] = to_json(each.beaten_by)
            say_json(about | to_json(each.verdict) | standing)
        else:
            say(_verdict_line(each))
    if counts.total() > 1:
        say(", ".join(f"{count} {status}" for status, count in counts.most_common()), aside=True)
    if not have_all_passed:
        raise typer.Exit(1)


def _word(verdict: Verdict) -> str:
    """A pass that earns less than a clean one is named by its standing."""
    return verdict.standing if verdict.status == "passed" and verdict.standing != "clean" else verdict.status


def _verdict_line(each: Verified) -> str:
    verdict = each.verdict
    place = f"{each.path} #{each.index + 1}" if each.index else str(each.path)
    facts = [" ".join(filter(None, (each.game, each.puzzle)))]
    facts += [f"{name} {number(value)}" for name, value in (verdict.score or {}).items()]
    facts.append(f"flags {' '.join(verdict.flags)}" if verdict.flags else "")
    line = f"{_word(verdict):7}  {place}  {', '.join(filter(None, facts))}".rstrip()
    return "\n         ".join([line, *_frontier_lines(each), *verdict.message.splitlines()])


def _frontier_lines(each: Verified) -> list[str]:
    record = each.nearest_record
    if record is None:
        return []
    score = "/".join(map(number, record.score.values()))
    described = f"{score} by {record.holder}" if record.holder else score
    gaps = [f"{name} {gap:+.10g}" for name, gap in record.distance.items() if gap]
    point = "record" if each.has_records else "point"
    if not gaps and each.frontier == "tie":
        return [f"Ties the {point} {described}."]
    return [f"{_place(each)} Nearest {point}: {described} ({', '.join(gaps) or 'the same score'})."]


def _place(each: Verified) -> str:
    if each.beaten_by:
        return f"Behind {each.beaten_by}."
    if each.frontier == "new" and not each.has_records:
        return "Beats the suite's reference."
    if each.frontier == "new" and each.verdict.standing == "unconfirmed":
        return "It would be new, but is unconfirmed in the game."
    return _PLACES[each.frontier]
