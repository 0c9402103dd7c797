"""Cost limits on runs and sweeps."""

import logging
from pathlib import Path

import attrs

from wbench._episode.ledger import Bill
from wbench._store.folder import RunFolder, resume_command


@attrs.define(eq=False)
class Budget:
    """A cost limit on a run or a sweep, whose folder is `path`."""

    scope: str
    path: Path
    limit: float | None
    spent: float = 0.0

    @property
    def is_spent(self) -> bool:
        return self.limit is not None and self.spent >= self.limit

    def announce_stop(self) -> None:
        message = "Stopped at the %s's cost limit of $%g. To go on, raise it: %s --max-cost USD"
        logging.getLogger("wbench").warning(message, self.scope, self.limit, resume_command(self.path))


def spent_usd(folder: RunFolder) -> float:
    """What a run's episodes so far are charged against a cost limit."""
    exact = {
        episode: result.usage.cost_usd
        for episode, result in folder.results().items()
        if result.is_finished and result.usage.cost_usd is not None
    }
    from_logs = (Bill(folder.events(episode)) for episode in folder.logged_episodes() - exact.keys())
    return sum(exact.values()) + sum(bill.total_usd for bill in from_logs)
