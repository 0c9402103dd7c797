"""Reasoning that a server leaves in a reply's text. It imports no provider's library."""

import re

# DeepSeek, Qwen, GLM and most others; Seed; Magistral; Kimi.
_OPENING = re.compile(r"<think>|<seed:think>|\[THINK\]|◁think▷")
_CLOSING = re.compile(r"</think>|</seed:think>|\[/THINK\]|◁/think▷")


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning and the answer. Text without a tag is all answer, and comes back as it is.

    A thought has no opening tag when the chat template wrote it, and no closing tag when it was cut short.
    """
    *closed, rest = _CLOSING.split(text)
    answer, *thoughts = _OPENING.split(rest)
    if not closed and not thoughts:
        return "", text
    earlier_answers, earlier_thoughts = [], []
    for piece in closed:
        *before, thought = _OPENING.split(piece, maxsplit=1)
        earlier_answers += before
        earlier_thoughts.append(thought)
    return _joined([*earlier_thoughts, *thoughts]), _joined([*earlier_answers, answer])


def starts_inside_a_thought(text: str) -> bool:
    """Whether a thought ends that the text never opened."""
    closing = _CLOSING.search(text)
    return closing is not None and not _OPENING.search(text, 0, closing.start())


def _joined(pieces: list[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, pieces)))
