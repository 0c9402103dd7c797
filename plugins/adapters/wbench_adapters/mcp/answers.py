"""Where a program would find answers on this machine. A path given here need not exist."""

import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import wbench
from wbench import Game
from wbench_adapters.bridging.secret_options import secrets_folder

_DEFAULT_RUNS, _DEFAULT_REPORT = "runs", "report.html"
_RUN_MANIFESTS = ("run.json", "sweep.json")
_GENERATOR_SEED = ".seed"  # It marks the folder that `generate --witnesses` wrote.
_CODE_SUFFIXES = {".py", ".pyc", ".pyi", ".so", ".dylib", ".typed", ".md"}
_IN_A_CLONE = (
    ".git",
    "plugins/*/*/data",
    "examples/*/data",
    "examples/*/*/data",
    "tests",
    "build",
    "dist",
    "*/lib/python*/site-packages/wbench_*/data",
)


def paths_with_answers(game: Game, run_folder: Path | None) -> list[Path]:
    """Runs, witnesses, the games' data, the files that this game was given, and their copies in a clone."""
    paths = [*_installed_data(game), *_option_paths(game), *_downloaded_suites(), secrets_folder()]
    paths += [*_runs_in(Path.cwd()), *_runs_in(Path.cwd() / _DEFAULT_RUNS), *_witnesses_in(Path.cwd())]
    if run_folder:
        paths += _run_and_neighbours(run_folder.resolve())
        if (suite := wbench.Run(run_folder, game).manifest.suite) not in game.suites:
            paths += [Path(suite), *_witnesses_in(Path(suite).parent)]
    for clone in {_clone_around(Path.cwd()), _clone_around(Path(wbench.__file__))}:
        if clone:
            paths += [path for pattern in _IN_A_CLONE for path in clone.glob(pattern)]
            paths += [*_git_stores(clone), *_runs_in(clone / _DEFAULT_RUNS)]
    return paths


def _run_and_neighbours(run: Path) -> list[Path]:
    outermost = run.parent if _is_run(run.parent) else run  # A sweep's folder, if the run is in one.
    return [run, outermost, *_runs_in(outermost.parent)]


def _runs_in(folder: Path) -> list[Path]:
    """A folder `runs` that holds nothing else is given whole, which takes in the runs that start later."""
    entries = _entries(folder)
    runs = [entry for entry in entries if _is_run(entry) or entry.name == _DEFAULT_REPORT]
    if folder.name != _DEFAULT_RUNS:
        return runs
    if runs and runs == entries and folder != Path.cwd():
        return [folder]
    return runs + [inner for entry in entries for inner in _entries(entry) if _is_run(inner)]


def _witnesses_in(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if os.access(entry / _GENERATOR_SEED, os.R_OK)]


def _is_run(folder: Path) -> bool:
    return any(os.access(folder / name, os.R_OK) for name in _RUN_MANIFESTS)


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:  # What wbench cannot list, the program cannot either.
        return []


def _installed_data(played: Game) -> Iterator[Path]:
    """Every game's `data` and examples. The game in play may keep its reference in any file of its own."""
    for game in {*wbench.registry().games().values(), type(played)}:
        if game.examples:
            yield game.examples
        if package := _package_folder(game):
            yield package / "data"
    if package := _package_folder(type(played)):
        yield from (p for p in package.rglob("*") if p.is_file() and p.suffix not in _CODE_SUFFIXES)


def _package_folder(game: type[Game]) -> Path | None:
    """The outermost regular package that holds the game. A lone module has none."""
    parts = game.__module__.split(".")
    for depth in range(1, len(parts) + 1):
        file = getattr(sys.modules.get(".".join(parts[:depth])), "__file__", None)
        if file and Path(file).stem == "__init__":
            return Path(file).parent
    return None


def _option_paths(game: Game) -> Iterator[Path]:
    for field in game.option_fields().values():
        value = getattr(game, field.name)
        values = value if isinstance(value, tuple | list) else [value]
        yield from (each for each in values if isinstance(each, Path))


def _downloaded_suites() -> list[Path]:
    """The data sets in Hugging Face's cache. Its models stay, as the program may run one."""
    try:
        from huggingface_hub.constants import HF_HUB_CACHE
    except ImportError:
        return []
    return list(Path(HF_HUB_CACHE).glob("datasets--*"))


def _clone_around(path: Path) -> Path | None:
    for folder in (path, *path.parents):
        try:
            project = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))
        except (OSError, ValueError):
            continue
        if project.get("project", {}).get("name") == "wbench":
            return folder
    return None


def _git_stores(clone: Path) -> list[Path]:
    """A worktree, a submodule and a clone made with --reference keep their objects outside `.git`."""
    if not shutil.which("git"):
        return []
    asked = subprocess.run(
        ["git", "rev-parse", "--git-common-dir"], cwd=clone, stdin=subprocess.DEVNULL, capture_output=True
    )
    if asked.returncode:
        return []
    store = clone / os.fsdecode(asked.stdout.rstrip(b"\n"))
    alternates = store / "objects" / "info" / "alternates"
    borrowed = os.fsdecode(alternates.read_bytes()).splitlines() if alternates.exists() else []
    return [store, *(store / "objects" / line for line in borrowed if line)]
