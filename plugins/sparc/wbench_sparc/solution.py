"""What an agent hands in, and what can be wrong with it."""

import attrs

from .board import Point


@attrs.frozen
class Fault:
    """A broken rule. `region` lists the cells of the region that it concerns, if any."""

    reason: str
    message: str
    place: Point | None = None
    region: tuple[Point, ...] = ()
