"""Reasoning that a server leaves in a reply's text. It is here so that every bridge and game can share it."""

import re


def _tags(opening: str, closing: str) -> tuple[str, str]:
    return re.escape(opening), re.escape(closing)


def _channel(names: str) -> str:
    """The head of one of gpt-oss's messages, with the end of the message before it."""
    before = r"(?:<\|end\|>\s*)?(?:<\|start\|>assistant)?"
    return before + rf"<\|channel\|>(?:{names})(?:[^<\n]*(?:<\|constrain\|>[^<\n]*)?<\|message\|>)?"


# A pattern for what opens a thought, and one for what closes it.
_MARKERS = (
    _tags("<think>", "</think>"),  # DeepSeek, Qwen, GLM and most others
    _tags("<seed:think>", "</seed:think>"),  # Seed
    _tags("[THINK]", "[/THINK]"),  # Magistral
    _tags("◁think▷", "◁/think▷"),  # Kimi
    _tags("<|START_THINKING|>", "<|END_THINKING|>"),  # Command
    _tags("<|channel>thought", "<channel|>"),  # Gemma
    (_channel("analysis|commentary"), _channel("final")),  # gpt-oss
    (r"\Aanalysis(?=[A-Z])", "assistantfinal"),  # gpt-oss, on a server that drops special tokens
)
_OPENING = re.compile("|".join(opening for opening, _ in _MARKERS))
_CLOSING = re.compile("|".join(closing for _, closing in _MARKERS))
_LAST_TOKENS = ("<|return|>", "<|end|>")


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning and the answer. Text without a marker is all answer, and comes back as it is.

    A thought has no opening marker when the chat template wrote it, and no closing one when it was cut short.
    """
    *closed, rest = _CLOSING.split(text)
    if not closed and not _OPENING.search(rest):
        return "", text
    answers, thoughts = [], []
    for piece in closed:
        first, *later = _OPENING.split(piece)
        answers += [first] if later else []
        thoughts += later or [first]
    last_answer, *unclosed = _OPENING.split(rest)
    return _joined([*thoughts, *unclosed]), _joined([*answers, last_answer])


def _joined(pieces: list[str]) -> str:
    for token in _LAST_TOKENS:
        pieces = [piece.strip().removesuffix(token) for piece in pieces]
    return "\n\n".join(filter(None, map(str.strip, pieces)))
