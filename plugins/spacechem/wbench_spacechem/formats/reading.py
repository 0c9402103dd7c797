"""Reading and checking a solution for the engine, whose refusals name the export's line."""

from wbench import IllegalSolution
from wbench_spacechem.formats import exports
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.legality import build
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import IllegalError, Solution


def read_export(text: str) -> Solution:
    """Read an export, or raise `IllegalSolution` with the line and cause."""
    try:
        return exports.read(text)
    except IllegalError as error:
        raise _refusal(error.cause, error.line) from None


def legal_factory(level: Level, solution: Solution) -> Factory:
    """Check the building rules, or raise `IllegalSolution` with the cause and, for an export, the line."""
    try:
        return build(level, solution)
    except IllegalError as error:
        line = exports.line_of(error.location, solution.text) if error.location and solution.text else None
        raise _refusal(error.cause, line) from None


def read_legal(level: Level, text: str) -> Solution:
    """Read an export and check it against a level."""
    solution = read_export(text)
    legal_factory(level, solution)
    return solution


def _refusal(cause: str, line: int | None) -> IllegalSolution:
    if line is None:
        return IllegalSolution(f"Illegal: {cause}.", "illegal")
    return IllegalSolution(f"Line {line}: {cause}.", "illegal", line=line)
