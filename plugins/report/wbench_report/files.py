"""Writing a file whole or not at all."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from wbench import UsageError


def require_suffix(path: Path, *suffixes: str) -> None:
    """An earlier output is replaced, so this keeps a slip from replacing a file of another kind."""
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"The name {path} must end in {suffixes[0]}.")


@contextlib.contextmanager
def replacing(path: Path, *suffixes: str) -> Iterator[Path]:
    """A file in an empty folder. It takes the place of `path` if the block ends well."""
    require_suffix(path, *suffixes)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".wbench-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            draft.replace(path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
