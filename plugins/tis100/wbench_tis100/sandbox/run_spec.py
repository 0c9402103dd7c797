"""Runs a Lua spec in `sandbox.lua`, and replies with its puzzle and one test for each seed."""

import base64
import faulthandler
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from lupa import lua52  # The game's dialect, in which every number is a double.

_QUOTED_LENGTH = 300


def run_spec(source: str, seeds: list[int], max_megabytes: int) -> dict[str, Any]:
    lua = lua52.LuaRuntime(
        encoding=None, register_eval=False, register_builtins=False, max_memory=max_megabytes * 2**20
    )
    try:
        open_spec = lua.execute(Path(__file__).with_name("sandbox.lua").read_bytes())
        spec = open_spec(source.encode())
        return {
            "name": _text(spec[b"name"]),
            "description": [_text(line) for line in spec[b"description"].values()],
            "layout": [_text(row) for row in spec[b"layout"].values()],
            "streams": [_text(stream).split(" ", 2) for stream in spec[b"streams"].values()],
            "tests": base64.b64encode(b"".join(map(spec[b"draw_test"], seeds))).decode(),
        }
    except lua52.LuaMemoryError:
        return {"error": f"it needs more memory than the limit of {max_megabytes} MB"}
    except lua52.LuaError as error:
        return {"error": re.sub(r"^spec:(\d+)", r"line \1", str(error)).partition("\n")[0][:_QUOTED_LENGTH]}


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


if __name__ == "__main__":
    request = json.load(sys.stdin)
    # An endless spec must end even if the parent is killed before it can enforce its deadline.
    faulthandler.dump_traceback_later(
        2 * request.pop("seconds"), exit=True, file=os.open(os.devnull, os.O_WRONLY)
    )
    print(json.dumps(run_spec(**request)))
