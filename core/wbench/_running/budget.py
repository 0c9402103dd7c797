"""Cost limits on runs and sweeps."""

import logging
from pathlib import Path

import attrs

from wbench._store.folder import resume_command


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
