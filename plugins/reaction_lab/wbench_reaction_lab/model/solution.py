"""A campaign: the plates that were run, and the nominations."""

import attrs


@attrs.frozen
class Well:
    """A reaction's id, and a condition as one level of each factor."""

    reaction: str
    condition: tuple[str, ...]


@attrs.frozen
class Campaign:
    """`seed` is the episode's. It fixes the noise and, for a table, which reactions are played."""

    seed: int
    plates: tuple[tuple[Well, ...], ...] = ()
    nominations: tuple[Well, ...] = ()
