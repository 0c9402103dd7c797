"""Making an episode's logged calls again, to see what they really do."""

from collections.abc import Sequence

import attrs

from wbench._episode.episode import Episode
from wbench._episode.events import Event
from wbench._episode.spec import EpisodeSpec, Limits


def play_again(spec: EpisodeSpec, calls: Sequence[Event], and_end: bool = False) -> list[Event]:
    """The log that the calls give with no limit, on a clock that stands still. The rules may end it early."""
    events: list[Event] = []
    episode = Episode(attrs.evolve(spec, limits=Limits()), events.append, clock=lambda: 0.0)
    for call in calls:
        if episode.over:
            break
        episode.call(call.data["tool"], call.data["arguments"])
    if and_end:
        episode.end()
    return events


def saved_texts(spec: EpisodeSpec, event: Event) -> list[str]:
    """What an event saved, as today's format writes it."""
    format, puzzle = spec.game.format, spec.puzzle
    return [format.write(format.read(saved["text"], puzzle), puzzle) for saved in event.data.get("saved", ())]
