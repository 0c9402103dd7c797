"""Handing a resumed agent its logged results, also where parts of it run at once.

Tasks that run at once meet their results in another order on resuming. So each task is a branch with a queue
of its own. A branch is named by where its parent stood when it began, which does not depend on timing.
"""

import asyncio
import contextlib
import contextvars
import itertools
from collections import deque
from collections.abc import Iterator, Sequence

import attrs

from wbench._episode.events import Event

_REPLAYED = ("call", "turn", "checkpoint")


@attrs.frozen
class _Position:
    """A branch after some moves. Tasks that start from here inherit it through their context."""

    branch: str
    moves: int
    task: object
    children: Iterator[int] = attrs.field(factory=itertools.count)


class History:
    """The calls, turns and checkpoints of a log that have not been handed back yet."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._has_branches = not (events and events[0].data.get("single_branch"))
        self._queues: dict[str, deque[Event]] = {}
        for event in events:
            if event.kind in _REPLAYED:
                self._queues.setdefault(event.data.get("branch", ""), deque()).append(event)
        self._origin = _Position("", 0, None)
        self._position = contextvars.ContextVar("position", default=self._origin)

    @property
    def is_empty(self) -> bool:
        return not any(self._queues.values())

    @property
    def is_replaying(self) -> bool:
        """Whether the caller's branch has logged moves ahead of it."""
        return bool(self._queues.get(self._position.get().branch))

    def next_move(self) -> str:
        """Count a move of the current task, and name its branch."""
        if not self._has_branches:
            return ""
        at, task = self._position.get(), asyncio.current_task()
        branch, moves = at.branch, at.moves
        if at.task is not task:
            child = next(at.children)
            is_first_of_all = at is self._origin and child == 0
            branch, moves = "" if is_first_of_all else f"{branch}/{moves}.{child}", 0
        self._position.set(_Position(branch, moves + 1, task))
        return branch

    @contextlib.contextmanager
    def inside_move(self) -> Iterator[None]:
        """Work within a turn or a checkpoint is a branch too, since resuming skips it once it is logged."""
        at = self._position.get()
        if self._has_branches:
            self._position.set(_Position(f"{at.branch}/{at.moves}", 0, at.task))
        try:
            yield
        finally:
            self._position.set(at)

    def take_call(self, branch: str, tool: str, arguments: object) -> Event | None:
        queue = self._queues.get(branch)
        if not queue or queue[0].kind != "call":
            return None
        logged = queue.popleft()
        if (logged.data["tool"], logged.data["arguments"]) == (tool, arguments):
            return logged
        # The agent has left its logged path. Its logged replies are still not to be asked for again.
        self._queues[branch] = deque(event for event in queue if event.kind != "call")
        return None

    def take(self, branch: str, kind: str) -> Event | None:
        """The branch's next turn or checkpoint. What was logged before it is passed over."""
        queue = self._queues.get(branch)
        if not queue or not any(event.kind == kind for event in queue):
            return None
        while (event := queue.popleft()).kind != kind:
            pass
        return event
