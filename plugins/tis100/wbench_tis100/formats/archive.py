"""The community's archive, in which each puzzle's folder has an index of its saves."""

import re
from pathlib import Path

from wbench import UsageError
from wbench.kit import read_records
from wbench_tis100.model.program import OBJECTIVES

INDEX_NAME = "solutions.psv"
_SCORE_IN_NAME = re.compile(r"\.([0-9]+)-([0-9]+)-([0-9]+)(?:-([a-z]+))?$")


def holder_of(save: Path) -> str:
    """The players whom the index beside a save credits with the score in its name, or nothing."""
    index = save.with_name(INDEX_NAME)
    if not (match := _SCORE_IN_NAME.search(save.stem)) or not index.is_file():
        return ""
    *values, flags = match.groups("")
    try:
        records = read_records(index, OBJECTIVES)
    except UsageError:  # A damaged index costs the credit, and not the save.
        return ""
    wanted = (list(map(int, values)), flags)
    return next((r.holder for r in records if (list(r.score.values()), r.flags) == wanted), "")
