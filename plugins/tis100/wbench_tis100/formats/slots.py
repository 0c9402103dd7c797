"""The game's own folders of saves, in which each puzzle has three slots."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import platformdirs

from wbench import IllegalSolution, Puzzle, UsageError
from wbench_tis100.formats.save import SaveFormat
from wbench_tis100.model.program import Program

SLOTS = 3
_IN_DOCUMENTS = "My Games/TIS-100"  # On Windows.
_IN_HOME = (
    "Library/Application Support/TIS-100",
    ".local/share/TIS-100",
    f".local/share/Steam/steamapps/compatdata/370360/pfx/drive_c/users/steamuser/Documents/{_IN_DOCUMENTS}",
)


def save_folders() -> list[Path]:
    """The game keeps one for each player's id."""
    roots = [platformdirs.user_documents_path() / _IN_DOCUMENTS, *(Path.home() / each for each in _IN_HOME)]
    return [found for root in roots for found in sorted(root.glob("*/save"))]


def fill_slots(
    folder: Path, puzzle: Puzzle, programs: Sequence[Program]
) -> Iterator[tuple[Path | None, bool]]:
    """For each program, its slot or None if none was free, and whether it was written just now."""
    slots = [folder / f"{puzzle.id}.{slot}.txt" for slot in range(SLOTS)]
    held = {}
    for slot in filter(Path.exists, slots):
        with contextlib.suppress(IllegalSolution, UsageError):  # A draft need not be a program.
            held[SaveFormat().read(SaveFormat().split(slot)[0], puzzle).key] = slot
    for program in programs:
        if program.key in held:
            yield held[program.key], False
        else:
            text = SaveFormat().write(program, puzzle)
            written = next((slot for slot in slots if _create(slot, text)), None)
            yield written, written is not None


def _create(path: Path, text: str) -> bool:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    return True
