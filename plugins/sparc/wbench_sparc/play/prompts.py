"""What an agent is shown: in our words, with the rules of `manual.md`, or in those of `sparc-puzzle`."""

import functools
import importlib
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from wbench import Image, Puzzle, UsageError
from wbench.kit import plural
from wbench_sparc.drawing import Style, board_png
from wbench_sparc.formats.records import board_of, write_record
from wbench_sparc.model.board import COLOURS, Board, Point, shape_squares
from wbench_sparc.model.walk import DIRECTIONS, HEAD, NO_ACTION, OFFSETS, TRAIL

Wording = Literal["wbench", "official", "paper", "prompt_engineering"]

_PLOT_TYPES = {
    "plain": "original",
    "marked": "start_end_marked",
    "coordinates": "coordinate_grid_and_start_end_marked",
    "labelled": "path_cell_annotated",
}

_TOKENS = f"""
# The grid

The grid has one list per row, from y = 0 down, with one token per position, from x = 0 on.
- 'S': the start. 'E': the exit. '+': a free node or edge. '.': a dot. 'G': a gap. 'N': an empty cell.
- o-c: a stone of colour c. *-c: a star. A-c, B-c, C-c, D-c: 1, 2, 3 or 4 triangles.
- P-c-n: a poly of colour c with the shape n. Y-c-n: a ylop.
- In these tokens the first part is the kind and the second the colour: B-G is two green triangles.
- Shapes are drawn with # for a square and . for none, top row first.
- Colours: {", ".join(f"{letter} {name}" for letter, name in COLOURS.items())}.
"""
_PICTURE = """
# The picture

Lanes are dark grey and cells are beige. The start is the large disc. The exit is the position from which a \
stub sticks out of the border. A dot is a black hexagon and a gap is a break in a lane. A stone is a rounded \
square and a star has eight points. Triangles stand in a cell in groups of one to four. A poly is a group \
of small filled squares, and a ylop one of small hollow squares. Colours: {colours}.

The outer lanes are x = 0 on the left and y = 0 at the top, so lanes are numbered 0, 2, 4 and so on, and \
the cells between them 1, 3, 5. {labels}
"""
_LABELS = {
    "plain": "Nothing is labelled.",
    "marked": "S marks the start and E the exit.",
    "coordinates": "S marks the start and E the exit. x is numbered along the top and y down the left.",
    "labelled": "S marks the start and E the exit. Each position that the line may take is labelled x,y.",
}
_ANSWER = """
# Your answer

You have one attempt. Reason as long as you like, then end your reply with #### and every position of the \
line in order, nodes and edges alike, from the start to the exit. Write nothing after it. The form is:

#### [(0, 0), (1, 0), (2, 0), (2, 1)]
"""
_STEPS = """
# Play

You draw the line one step a turn, and each turn shows the whole state: {trail} The actions are 0 right \
(x+1), 1 up (y-1), 2 left (x-1) and 3 down (y+1). {backtracking} An illegal or unreadable action moves \
nothing and costs a step. Play ends when the line reaches the exit, whether or not it is right, when no \
action is legal, or after {steps}.
"""
_CLOSING = (
    "Reason if you wish, then close your reply with `Final: <action>`, "
    "where the action is 0=RIGHT, 1=UP, 2=LEFT or 3=DOWN, as a digit or as a word."
)


@attrs.frozen
class Prompt:
    wording: Wording
    stepwise: bool
    backtracking: bool
    max_steps: int
    picture: Style | None

    @property
    def name(self) -> str:
        """Official prompts go by their names in `sparc-puzzle`."""
        if self.stepwise:
            name = "gym_visual" if self.picture else "gym_step"
            if self.backtracking:
                name += "_traceback"
        else:
            name = "single_shot_visual" if self.picture else "single_shot"
        if self.wording == "wbench":
            return f"wbench_{name}"
        return name if self.wording == "official" else f"{name}_{self.wording}"

    def check(self) -> None:
        if self.wording != "wbench":
            _official("sparc.prompts")

    def instructions(self, puzzle: Puzzle) -> str:
        if self.wording != "wbench":
            return self._official_messages(puzzle)["system"]
        if self.stepwise:
            return step_instructions(board_of(puzzle), self.picture, self.backtracking, self.max_steps)
        return single_shot_instructions(self.picture)

    def question(self, puzzle: Puzzle) -> str:
        """The user message of single-shot play."""
        if self.wording != "wbench":
            return self._official_messages(puzzle)["user"]
        return puzzle_text(board_of(puzzle), self.picture)

    def images(self, puzzle: Puzzle, line: Sequence[Point] = ()) -> tuple[Image, ...]:
        if self.picture is None:
            return ()
        if self.wording == "wbench":
            return (board_png(board_of(puzzle), self.picture, line),)
        plot, png = _official("sparc_visualization.plot"), io.BytesIO()
        path = [{"x": x, "y": y} for x, y in line] or None
        plot.get_puzzle_image(_official_record(puzzle), _PLOT_TYPES[self.picture], path=path).save(png, "PNG")
        return (Image(png.getvalue()),)

    def _official_messages(self, puzzle: Puzzle) -> dict[str, str]:
        return dict(_official("sparc.prompts").get_prompt(self.name, _official_record(puzzle)))


def _official_record(puzzle: Puzzle) -> dict[str, Any]:
    """The packages require a record's solutions, and show none of them."""
    return write_record(puzzle) | {"solution_count": 0, "solutions": []}


def _official(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        # Its prompts need none of its dependencies, and it asks for an older rich than wbench runs on.
        raise UsageError(
            "The official prompts need two packages. Install them: "
            "pip install --no-deps sparc-puzzle==0.7.0 sparc-visualization==0.2.2"
        ) from None


@functools.cache
def rules(picture: Style | None) -> str:
    manual = (Path(__file__).parent / "manual.md").read_text(encoding="utf-8")
    if picture is None:
        return manual + _TOKENS
    return manual + _PICTURE.format(colours=", ".join(COLOURS.values()), labels=_LABELS[picture])


def single_shot_instructions(picture: Style | None) -> str:
    return rules(picture) + _ANSWER


@functools.lru_cache(maxsize=1024)
def step_instructions(board: Board, picture: Style | None, backtracking: bool, max_steps: int) -> str:
    trail = f"{HEAD} marks the head of the line and {TRAIL} the rest of it, over whatever was there."
    back = "Moving to the line's previous position takes the last step back, and costs a step."
    play = _STEPS.format(
        trail="the line so far is light blue." if picture else trail,
        backtracking=back if backtracking else "A step cannot be taken back.",
        steps=plural(max_steps, "step"),
    )
    return f"{rules(picture)}{play}\n# The puzzle\n\n{puzzle_text(board, picture)}"


def puzzle_text(board: Board, picture: Style | None) -> str:
    """With a picture, finding the start, the exit and the symbols is part of the task."""
    size = (
        f"The board is {plural(board.width, 'cell')} wide and {board.height} high, "
        f"so x runs from 0 to {2 * board.width} and y from 0 to {2 * board.height}."
    )
    if picture:
        return f"{size} It is shown in the picture."
    ends = f"The start is {board.start} and the exit is {board.exit}."
    shapes = (f"Shape {shape}:\n{_shape_text(shape)}" for shape in board.shape_ids)
    return "\n\n".join([f"{size} {ends}", grid_text(board), *shapes])


def grid_text(board: Board) -> str:
    return "\n".join(str(list(row)) for row in board.grid)


def turn_text(step: int, position: Point, legal: tuple[int, ...], grid: str | None) -> str:
    """The fields have the names by which the official prompts announce them."""
    if grid is None:
        return f"Step: {step}\n{_position_and_actions(position, legal)}\n\n{_CLOSING}"
    return f"Step: {step}\n{_position_and_actions(position, legal)}\n\nGrid State:\n{grid}\n\n{_CLOSING}"


def refusal_text(board: Board, line: Sequence[Point], action: int) -> str:
    """Why a step moved nothing."""
    if action == NO_ACTION:
        return "Your last reply named no action, and cost a step."
    x, y = line[-1][0] + OFFSETS[action][0], line[-1][1] + OFFSETS[action][1]
    if not (0 <= x <= 2 * board.width and 0 <= y <= 2 * board.height):
        cause = "off the board"
    elif (x, y) in line:
        cause = "on the line already"
    else:
        cause = "a cell" if x % 2 and y % 2 else "a gap"
    return f"Your last action, {DIRECTIONS[action]}, was not legal, and cost a step: {x, y} is {cause}."


@functools.cache
def _position_and_actions(position: Point, legal: tuple[int, ...]) -> str:
    actions = ", ".join(f"{action}={DIRECTIONS[action].upper()}" for action in legal)
    return f"Current Position: {position}\nLegal Actions: [{actions}]"


def _shape_text(shape: int) -> str:
    squares = shape_squares(shape)
    right, bottom = map(max, zip(*squares, strict=True))
    rows = (" ".join("#" if (x, y) in squares else "." for x in range(right + 1)) for y in range(bottom + 1))
    return "\n".join(rows)
