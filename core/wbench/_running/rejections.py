"""Telling apart why a provider rejects requests: the run's settings, its own state, or one episode.

Wrong settings and a spending cap reject every request. So a rejection is put down to its episode only if the
provider answered another request afterwards, and it is final only once it has repeated.
"""

import re
from collections.abc import Iterator, Sequence

import attrs

from wbench._episode.events import Event

_REJECTIONS_TO_BLAME_SETTINGS = 10
_ANSWERED_AFTERWARDS = "answered_afterwards"
_VARYING_WORDS = re.compile(r"\S*\d\S*")  # Such as a request's id.


@attrs.frozen
class _Rejection:
    end: Event
    moment: int
    is_repeated: bool
    was_answered_afterwards: bool


class Rejections:
    """Follows the events of one run while it plays. Moments count those events."""

    def __init__(self, has_answers: bool) -> None:
        self._has_answers = has_answers
        self._moment = self._last_answer = self._newest_answered_request = 0
        self._asking_since: dict[str, int] = {}
        self._earlier: dict[str, list[Event]] = {}
        self._rejections: dict[str, _Rejection] = {}

    @property
    def blames_settings(self) -> bool:
        return not self._has_answers and len(self._rejections) >= _REJECTIONS_TO_BLAME_SETTINGS

    @property
    def cause_of_all(self) -> str | None:
        """The first rejection's cause, if no request of the run was ever answered."""
        causes = (rejection.end.data["error"] for rejection in self._rejections.values())
        return None if self._has_answers else next(causes, None)

    def begin(self, episode: str, past: Sequence[Event]) -> None:
        last_turn = max((index for index, event in enumerate(past) if event.kind == "turn"), default=-1)
        self._earlier[episode] = [event for event in past[last_turn + 1 :] if event.kind in ("end", "note")]

    def observe(self, episode: str, event: Event) -> None:
        self._moment += 1
        asked = self._asking_since.pop(episode, 0)
        if event.kind == "turn":
            self._has_answers, self._last_answer = True, self._moment
            self._newest_answered_request = max(self._newest_answered_request, asked)
            self._earlier.pop(episode, None)
        if event.kind != "end":
            self._asking_since[episode] = self._moment
            return
        earlier = self._earlier.pop(episode, [])
        if event.data.get("rejected"):
            same = [index for index, old in enumerate(earlier) if _is_same_rejection(old, event)]
            notes = [earlier[index + 1].data.get("topic") for index in same if index + 1 < len(earlier)]
            self._rejections[episode] = _Rejection(
                event, self._moment, bool(same), _ANSWERED_AFTERWARDS in notes
            )

    def conclusions(self) -> Iterator[tuple[str, Event]]:
        """For each episode that is itself the cause: its final `end`, or a note for the next try."""
        doubtful = {e for e, r in self._rejections.items() if r.moment > self._newest_answered_request}
        for episode, rejection in self._rejections.items():
            # A reply that was in flight proves less, since a cap lets those through. But a cap that does so
            # rejects more than one request.
            is_alone = doubtful == {episode} and self._last_answer > rejection.moment
            was_answered = episode not in doubtful or is_alone
            end = rejection.end
            if rejection.is_repeated and (was_answered or rejection.was_answered_afterwards):
                effects = {key: end.data[key] for key in ("saved", "records") if key in end.data}
                data = effects | {"ending": "rejected", "cause": end.data["error"]}
                yield episode, Event("end", end.seconds, data)
            elif was_answered:
                text = (
                    "The provider answered other requests afterwards. If this rejection repeats, it is final."
                )
                yield episode, Event("note", end.seconds, {"topic": _ANSWERED_AFTERWARDS, "text": text})


def _is_same_rejection(old: Event, new: Event) -> bool:
    if not old.data.get("rejected"):
        return False
    return _VARYING_WORDS.sub("", old.data["error"]) == _VARYING_WORDS.sub("", new.data["error"])
