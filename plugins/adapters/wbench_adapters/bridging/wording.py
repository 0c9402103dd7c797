"""What a bridge adds to a game's own words."""

import base64

import attrs

from wbench import Image, Observation, Seat
from wbench_adapters.llm.prompts import clock_line, paragraphs


def status(seat: Seat) -> str:
    """The ending, else the clock, if there is one."""
    return f"The episode is over: {seat.ending}." if seat.over else clock_line(seat)


def followed_by(observation: Observation, *texts: str) -> Observation:
    return attrs.evolve(observation, text=paragraphs(observation.text, *texts))


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"


async def overview(seat: Seat) -> Observation:
    """All that a player needs to start, or to go on after losing its place."""
    shown, progress = seat.briefing, ""
    if seat.game.style.history == "fresh":
        shown = seat.observation
    elif seat.observation is not seat.briefing:
        progress = await seat.recap()
    text = paragraphs(seat.instructions, shown.text, progress)
    return Observation(text, shown.images, shown.data)
