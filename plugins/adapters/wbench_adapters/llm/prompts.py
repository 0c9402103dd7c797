"""Everything that the agent itself tells a model. None of it is a hint about a puzzle."""

import wbench

MAX_REMINDERS = 10  # In a row. One more reply without a call ends the episode as idle.
REMINDER = "The episode is not over. Go on, using the tools."
CUT_OFF = "Your reply was cut off at the limit on its length."
BAD_JSON = "The arguments of this call are not valid JSON."
UNREADABLE_CALL = "Your call could not be read, and was not made."
_UNTIL_TIME_IS_UP = "The episode goes on until the time is up. You cannot end it early."
_CLOCK = "Each message ends with the time used and the time left. Your thinking and your tool calls count."


def system_prompt(seat: wbench.Seat, notes: str) -> str:
    protocol = ""
    if seat.seconds_allowed is not None and seat.game.style.ended_by == "clock":
        protocol = f"{_UNTIL_TIME_IS_UP} {_CLOCK}"
    return paragraphs(seat.instructions, protocol, notes)


def clock_line(seat: wbench.Seat) -> str:
    if seat.seconds_allowed is None:
        return ""
    used = round(seat.seconds_used)
    left = max(round(seat.seconds_allowed) - used, 0)
    return f"[Time used: {used // 60}:{used % 60:02}. Time left: {left // 60}:{left % 60:02}.]"


def shortened(recap: str) -> str:
    return paragraphs("[The oldest turns were dropped to fit your context window.]", recap)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
