"""The game and the reference of a stored run, which may come from another person or another machine."""

import logging
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.game import Game, load_suite
from wbench._contract.options import option_key, reference_paths
from wbench._contract.records import Puzzle, Reference
from wbench._registry import registry
from wbench._store.folder import KeptReference, RunFolder
from wbench._store.manifest import Manifest

_log = logging.getLogger("wbench")


def recorded_game(manifest: Manifest, changes: Mapping[str, Any] | None = None) -> Game:
    """The run's game, without any option that names code, or that names an archive which has gone."""
    kind = registry().game(manifest.game)
    left_out = {*code_options(manifest), *_gone_paths(manifest)}
    options = {key: value for key, value in manifest.game_options.items() if key not in left_out}
    return kind.configure(options | {option_key(key): value for key, value in (changes or {}).items()})


def is_of_replaced_suite(run: Manifest, game: Game) -> bool:
    """Whether the game now ships other generated puzzles under the name of the run's suite."""
    if run.puzzles_version == game.version or run.suite not in game.suites:
        return False
    digests = {puzzle.id: puzzle.digest() for puzzle in load_suite(game, run.suite) if puzzle.reference}
    return bool(digests) and not run.puzzles.items() <= digests.items()


def code_options(manifest: Manifest) -> list[str]:
    """The names of the run's game options that name code."""
    fields = registry().game(manifest.game).option_fields()
    options = manifest.game_options
    return [key for key, field in fields.items() if field.metadata.get("runs_code") and options.get(key)]


def ask_for_code(manifest: Manifest, given: Container[str]) -> str:
    """A sentence on the run's options that name code and are not among those given, if there are any."""
    missing = next((key for key in code_options(manifest) if key not in given), None)
    if missing is None:
        return ""
    return (
        f"Its option {missing} names code, so it is never taken from a stored run. "
        f"Give it again as -o {missing}=VALUE, or go on without it by -o {missing}="
    )


def keep_reference(folder: RunFolder, game: Game) -> None:
    """Copy a reference that comes from a user's files into the run, since those files may go."""
    paths = tuple(reference_paths(type(game), game.options()).values())
    reference = game.reference() if paths else None
    folder.write_kept_reference(KeptReference(paths=paths, reference=reference) if reference else None)


def stand_in_reference(folder: RunFolder) -> Reference | None:
    """The run's copy of its reference, if the files that it came from have gone."""
    kept = folder.kept_reference()
    return kept.reference if kept and not all(Path(path).exists() for path in kept.paths) else None


def warn_of_lost_reference(folder: RunFolder, manifest: Manifest) -> None:
    if (gone := _gone_paths(manifest)) and folder.kept_reference() is None:
        message = "The %s of %s has gone, and the run kept no copy. The game's own reference takes its place."
        _log.warning(message, " and ".join(gone), folder.path)


def with_reference(puzzles: Iterable[Puzzle], reference: Reference | None) -> list[Puzzle]:
    """The puzzles, each carrying its part of a reference unless it has one of its own."""
    if reference is None:
        return list(puzzles)
    return [attrs.evolve(p, reference=p.reference or reference.of(p.id)) for p in puzzles]


def _gone_paths(manifest: Manifest) -> list[str]:
    paths = reference_paths(registry().game(manifest.game), manifest.game_options)
    return [key for key, path in paths.items() if not Path(path).exists()]
