"""Text from users and models, on its way in from files and out to file names and terminals."""

import functools
import hashlib
import io
import re
from pathlib import Path

from wbench._contract.errors import UsageError

_UNSAFE_IN_NAMES = re.compile(r"[^A-Za-z0-9._-]|^[.-]|\.$")
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # On Windows, whatever follows the dot.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_NAME_LENGTH = 100


def read_text(path: Path, max_bytes: int) -> str:
    """Read a UTF-8 file, without its byte-order mark and with LF line ends, or raise `UsageError`."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > max_bytes or len(data := file.read(max_bytes + 1)) > max_bytes
        if too_large:
            raise UsageError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


@functools.lru_cache(maxsize=4096)  # Each episode's id is made of one, many times over.
def safe_name(text: str) -> str:
    """Make one file name of any text. Different texts keep different names."""
    name = _UNSAFE_IN_NAMES.sub("_", text)[:_MAX_NAME_LENGTH]
    if _DEVICE.match(name):
        name = f"_{name}"
    if name and name == text:
        return name
    return with_digest(name or "_", text)


def with_digest(name: str, text: str) -> str:
    return f"{name}-{hashlib.sha256(ascii(text).encode()).hexdigest()[:8]}"


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey. Tabs and line feeds stay."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)
