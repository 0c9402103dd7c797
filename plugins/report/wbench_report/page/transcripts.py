"""An episode's events as entries for a reader. An agent's opaque state stays out."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from wbench import Event, Usage
from wbench_report.page.packs import usage_json
from wbench_report.study import Attempt

_SHORT_ARGUMENTS = 100
_TEXT_ROLES = {"start": "briefing", "turn": "text", "call": "result"}


def transcript(attempt: Attempt) -> list[dict[str, Any]]:
    """Each entry has a `kind`, a `title`, its time, and `parts`: pairs of a role and a text."""
    assert attempt.run is not None
    files = {attempt.text(submission): submission.file for submission in attempt.result.submissions}
    entries, said = [], None
    for event in attempt.run.events(attempt.result.episode):
        if event.kind == "checkpoint":
            continue
        data = event.data
        entry = {
            "kind": event.kind,
            "seconds": event.seconds,
            "title": _title(data),
            "parts": [(role, text) for role, text in _parts(attempt, event, said) if text],
        }
        if event.kind == "turn":
            said = data["text"]
            entry["is_truncated"] = data.get("truncated", False)
        if event.kind in ("turn", "spend"):
            entry |= usage_json(Usage(**data["usage"]))
        if images := data.get("images"):
            entry["images"] = [
                {"png": image["data"], "caption": image.get("caption", "")} for image in images
            ]
        if saved := [files[each["text"]] for each in data.get("saved", ()) if each["text"] in files]:
            entry["saved"] = saved
        if attempt.last_try and event == attempt.last_try_event:
            entry["tried"] = attempt.last_try.file
        if tallies := _tallies(event):
            entry["tallies"] = tallies
        entries.append(attempt.shared(entry))
    return entries


def _tallies(event: Event) -> dict[str, list[str]]:
    """The bars of How agents played that count this event, under the keys of an episode's `tallies`."""
    tools = [event.data["tool"]] if event.kind == "call" else []
    tallies = {
        "calls": tools,
        "refused": tools if event.data.get("is_error") else [],
        "failures": [str(cause) for name, cause in event.data.get("records", ()) if name == "failure"],
    }
    return {key: kinds for key, kinds in tallies.items() if kinds}


def _title(data: Mapping[str, Any]) -> str:
    answered_by = " at ".join(data[key] for key in ("model", "host") if key in data)
    return data.get("tool") or data.get("topic") or data.get("ending") or answered_by


def _parts(attempt: Attempt, event: Event, said: str | None) -> Iterator[tuple[str, str | None]]:
    data = event.data
    yield "instructions", data.get("instructions")
    yield "reasoning", data.get("reasoning")
    # In a game played by text, the call only repeats the model's turn.
    if event.kind == "call" and data["arguments"] not in ({}, {"text": said}):
        yield "arguments", _spelled_out(data["arguments"])
    yield "refusal" if data.get("is_error") else _TEXT_ROLES.get(event.kind, "note"), data.get("text")
    if problem := data.get("traceback") or data.get("error") or data.get("cause"):
        yield "error", attempt.shared_problem(problem)


def _spelled_out(arguments: object) -> str:
    """One argument a line, and text as it was written, so that a program reads as a program."""
    if not isinstance(arguments, Mapping):
        return _plain(arguments)
    lines = []
    for name, value in arguments.items():
        text = _plain(value)
        lines.append(
            f"{name}:\n{text}" if "\n" in text or len(text) > _SHORT_ARGUMENTS else f"{name}: {text}"
        )
    return "\n".join(lines)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
