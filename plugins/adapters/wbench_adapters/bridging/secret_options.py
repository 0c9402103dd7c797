"""Secret options under a harness whose logs people share.

There is no run folder to keep them in. So the log holds a fingerprint, and the value is in a file of that
name which only this user can read.
"""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import wbench
from wbench import Game, Puzzle, UsageError

_FINGERPRINT = re.compile(r"secret-[0-9a-f]+")


def secrets_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(state, "wbench", "secrets")


def concealed(game: Game) -> dict[str, Any]:
    """The game's options, with a fingerprint that `revealed` takes back in place of each secret."""
    options, shared = game.options(), game.shared_options()
    for key in _secret_keys(type(game), options):
        _keep(shared[key], options[key])
        options[key] = shared[key]
    return options


def revealed(game: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Look up the fingerprints. A bare secret is refused, since the harness logs its arguments as given."""
    kind = wbench.registry().game(game)
    keys = _secret_keys(kind, options)
    bare = [key for key in keys if not _FINGERPRINT.fullmatch(str(options[key]))]
    plain = {**options, **{key: _look_up(options[key]) for key in keys if key not in bare}}
    if bare:
        fingerprints = concealed(kind.configure(plain))
        instead = ", ".join(f"{key}={fingerprints[_name(key)]}" for key in bare)
        raise UsageError(
            f"The log would show the secret {bare[0]}. It is now kept in {secrets_folder()}, "
            f"so give its fingerprint: {instead}"
        )
    return plain


def unredacted(game: Game, puzzle: Puzzle, value: Any) -> Any:
    """Undo `Game.redact` in the texts of a JSON value."""
    text = json.dumps(value)
    for secret in game.secrets(puzzle):
        text = text.replace(game.redact(puzzle, secret), json.dumps(secret)[1:-1])
    return json.loads(text)


def _name(key: str) -> str:
    return key.replace("-", "_").removesuffix("_")


def _secret_keys(kind: type[Game], options: Mapping[str, Any]) -> list[str]:
    secret = {name for name, field in kind.option_fields().items() if field.metadata.get("secret")}
    return [key for key, value in options.items() if _name(key) in secret and value not in (None, "", [])]


def _keep(fingerprint: str, value: Any) -> None:
    folder = secrets_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (file := folder / fingerprint).exists():
            file.write_text(json.dumps(value))
    except OSError as error:
        raise UsageError(f"Cannot keep a secret in {folder}: {error.strerror}. Set XDG_STATE_HOME.") from None


def _look_up(fingerprint: str) -> Any:
    file = secrets_folder() / fingerprint
    try:
        return json.loads(file.read_text())
    except (OSError, ValueError):
        raise UsageError(f"Cannot read the secret {file}. Copy it from where the episodes began.") from None
