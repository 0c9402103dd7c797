"""What the test generators share: stream lengths, sorting and painting."""

from wbench.kit import inlined
from wbench_tis100.kernel.types import Values
from wbench_tis100.model.rules import BLACK, PIXELS, STREAM_LENGTH, WIDTH

LENGTH = STREAM_LENGTH  # Values in most streams.


@inlined
def sort(values: Values) -> None:
    for i in range(1, len(values)):
        value = values[i]
        while i > 0 and values[i - 1] > value:
            values[i] = values[i - 1]
            i -= 1
        values[i] = value


@inlined
def copy_values(target: Values, source: Values, count: int) -> None:
    for i in range(count):
        target[i] = source[i]


@inlined
def contains(values: Values, wanted: int) -> bool:
    found = False
    for value in values:
        found |= value == wanted
    return found


@inlined
def blank(image: Values) -> None:
    image[:PIXELS] = BLACK


@inlined
def paint(image: Values, x0: int, y0: int, x1: int, y1: int, colour: int) -> None:
    """Fill the rectangle with these two corners, both included."""
    for y in range(min(y0, y1), max(y0, y1) + 1):
        for x in range(min(x0, x1), max(x0, x1) + 1):
            image[y * WIDTH + x] = colour
