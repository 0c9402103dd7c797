"""The kinds of trouble, kept apart. Any other exception is a bug."""

import difflib
import importlib.util
from collections.abc import Iterable


class UsageError(Exception):
    """A user's mistake, as one line that holds the fix. It stops a run, which can then be resumed."""


class BadMove(Exception):
    """A tool call that the game refuses. The message goes to the agent and play goes on."""


class IllegalSolution(BadMove):
    """A solution refused before running. Verification turns it into an `illegal` verdict."""

    def __init__(self, message: str, reason: str = "malformed", **details: object) -> None:
        super().__init__(message)
        self.reason = reason
        self.details = details


class ProviderFault(Exception):
    """A provider still fails after retries. The episode keeps what it saved and can be resumed."""


class RequestRejected(ProviderFault):
    """A provider refuses this very request, so sending it again does not help.

    The other episodes are played. If no request of the run is ever answered, the run stops as it does for a
    `UsageError`. A rejection that repeats on resuming, while others were answered, ends its episode for good.
    """


class EpisodeOver(Exception):
    """A move came after the episode's end. An agent may let it propagate."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Word the refusal of an unknown name, with the closest match or else the choices."""
    choices = {choice.lower(): choice for choice in known}
    refusal = f"Unknown {kind} {name[:80]!r}."
    if close := difflib.get_close_matches(name[:80].lower(), choices, n=1):
        return f"{refusal} Did you mean {choices[close[0]]!r}?"
    listed = ", ".join(list(choices.values())[:12]) + (", ..." if len(choices) > 12 else "")
    return f"{refusal} Choose from: {listed}." if choices else f"{refusal} There are none."


def require_extra(extra: str, module: str) -> None:
    """Refuse with the install command unless the top-level `module`, which the extra brings, is there."""
    if importlib.util.find_spec(module) is None:
        raise UsageError(
            f"This needs the extra {extra!r}. Install it: pip install 'wbench[{extra}]' "
            f"(in a clone: pip install '.[{extra}]')"
        )
