"""Exported conversations in the form that Transformers' chat templates take."""

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wbench
from wbench_adapters.models.dialects import NO_PICTURE

if TYPE_CHECKING:
    import datasets


def sft_dataset(path: str | Path, *, vision: bool = False) -> "datasets.Dataset":
    """A file of `wbench export --messages`, for `SFTTrainer`.

    With `vision`, pictures go into the column `images`. Without it, a sentence stands for each.
    """
    wbench.require_extra("trl", "datasets")
    import datasets

    # The library keeps a data set under its fingerprint, and would not notice that the file has changed.
    digest = hashlib.sha256()
    for row in sft_rows(Path(path), vision):
        digest.update(ascii(row).encode())
    columns = {
        "messages": datasets.List(datasets.Json()),
        "tools": datasets.Value("string"),
        "reward": datasets.Value("float64"),
    }
    if vision:
        columns["images"] = datasets.List(datasets.Image())
    return datasets.Dataset.from_generator(
        sft_rows,
        datasets.Features(columns),
        gen_kwargs={"path": Path(path), "vision": vision},
        fingerprint=digest.hexdigest()[:32],
    )


def sft_rows(path: Path, vision: bool) -> Iterator[dict[str, Any]]:
    is_empty = True
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, start=1):
                if not line.isspace():
                    is_empty = False
                    yield _row(line, vision, place=f"{path}, line {number}")
    except UnicodeDecodeError:
        raise wbench.UsageError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except OSError as error:
        raise wbench.UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if is_empty:
        raise wbench.UsageError(f"{path} holds no conversations.")


def _row(line: str, vision: bool, place: str) -> dict[str, Any]:
    try:
        exported = json.loads(line)
        row = {
            "messages": [_message(message, vision) for message in exported["messages"]],
            "tools": json.dumps(exported["tools"]),
            "reward": float(exported["reward"]),
        }
        return row | {"images": list(_pictures(exported["messages"]))} if vision else row
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise wbench.UsageError(f"{place}: it is no line of wbench export --messages.") from None


def _message(exported: Mapping[str, Any], vision: bool) -> dict[str, Any]:
    message: dict[str, Any] = dict(exported, content=exported["content"] or "")
    if "reasoning" in message:
        message["reasoning_content"] = message.pop("reasoning")
    if isinstance(parts := message["content"], list):
        if vision:
            message["content"] = [part if part["type"] == "text" else {"type": "image"} for part in parts]
        else:
            message["content"] = "\n\n".join(part.get("text", NO_PICTURE) for part in parts)
    if calls := message.get("tool_calls"):
        message["tool_calls"] = [_with_parsed_arguments(call) for call in calls]
    return message


def _with_parsed_arguments(call: Mapping[str, Any]) -> dict[str, Any]:
    """A template would quote the API's JSON text, and so teach a model to quote its arguments."""
    function = call["function"]
    return dict(call, function=dict(function, arguments=json.loads(function["arguments"])))


def _pictures(messages: list[dict[str, Any]]) -> Iterator[dict[str, bytes]]:
    for message in messages:
        for part in message["content"] if isinstance(message["content"], list) else ():
            if part["type"] != "text":
                yield {"bytes": base64.b64decode(part["image_url"]["url"].split(";base64,")[1])}
