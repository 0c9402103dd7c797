"""Suites: the two that are shipped, those on the Hugging Face hub, and users' files."""

import errno
import importlib.util
from logging import ERROR
from pathlib import Path

from wbench import Puzzle, UsageError, require_extra
from wbench.kit import read_puzzle_lines, shipped_puzzles
from wbench_sparc.formats.records import read_record

DATA = Path(__file__).parent / "data"
HUB_REPOSITORY = "lkaesberg/SPaRC"
HUB_REVISION = "e2d908363190e9a244f931df2654a501facc90a7"

_SHIPPED = ("fresh", "beyond")
_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.ENOENT, errno.ENOSPC)
_RULE_SETS = (
    "dots",
    "gaps",
    "stones",
    "stars",
    "triangles",
    "polys",
    "polys_ylops",
    "stones_stars",
    "dots_stars_polys",
    "gaps_dots_triangles",
)
SUITES = {
    "fresh": "100 generated puzzles, 20 a level. Not the official set.",
    "beyond": "50 generated puzzles of the levels 6 and 7, which are harder than the official five.",
    "test": "The official 500 test puzzles, downloaded once.",
    "hard": "The 89 official test puzzles of level 5.",
    "train": "The official 500 training puzzles.",
} | {name: f"The official per-rule test set for {name.replace('_', ', ')}." for name in _RULE_SETS}
_HUB_FILES = {
    "test": "puzzle_all_test.jsonl",
    "hard": "puzzle_all_test.jsonl",
    "train": "puzzle_all_train.jsonl",
} | {name: f"puzzle_{name}_test.jsonl" for name in _RULE_SETS}


def load(suite: str) -> list[Puzzle]:
    if suite in _SHIPPED:
        return list(_shipped(suite))
    puzzles = read_file(_download(suite))
    return [puzzle for puzzle in puzzles if suite != "hard" or puzzle.groups["level"] == "5"]


def offline_puzzles() -> list[Puzzle]:
    """The shipped puzzles and those that were downloaded before."""
    puzzles = [puzzle for suite in _SHIPPED for puzzle in _shipped(suite)]
    if importlib.util.find_spec("huggingface_hub") is None:
        return puzzles
    from huggingface_hub import try_to_load_from_cache

    for name in dict.fromkeys(_HUB_FILES.values()):
        cached = try_to_load_from_cache(HUB_REPOSITORY, name, revision=HUB_REVISION, repo_type="dataset")
        if isinstance(cached, str):
            puzzles += read_file(Path(cached))
    return puzzles


def read_file(path: Path) -> list[Puzzle]:
    """Read JSON Lines in the data set's format."""
    return read_puzzle_lines(path, read_record)


def _shipped(suite: str) -> tuple[Puzzle, ...]:
    return shipped_puzzles(DATA / f"{suite}.jsonl", read_record)


def _download(suite: str) -> Path:
    require_extra("hub", "huggingface_hub")
    from huggingface_hub import hf_hub_download, logging

    name, verbosity = _HUB_FILES[suite], logging.get_verbosity()
    logging.set_verbosity(ERROR)  # The client would warn at each of its retries.
    try:
        return Path(hf_hub_download(HUB_REPOSITORY, name, repo_type="dataset", revision=HUB_REVISION))
    except Exception as error:  # The client passes on the errors of its transports, which share no base.
        if isinstance(error, OSError) and error.errno in _UNWRITABLE:
            raise UsageError(
                f"Cannot keep the suite {suite!r} in {error.filename}: {error.strerror}. "
                "Set HF_HOME to a folder that you can write to."
            ) from None
        raise UsageError(
            f"Cannot download the suite {suite!r} ({type(error).__name__}). Get {name} from the Hugging Face "
            f"data set {HUB_REPOSITORY} and pass its path as --suite, "
            "or use --suite fresh, which needs no network."
        ) from None
    finally:
        logging.set_verbosity(verbosity)
