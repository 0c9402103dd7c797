"""What an agent is shown: in our words and pictures, or in those of the `sparc-puzzle` package."""

import importlib
import io
from collections.abc import Sequence
from typing import Any, Literal

import attrs

from wbench import Image, Puzzle, UsageError
from wbench_sparc.drawing import Style, board_png
from wbench_sparc.formats.records import board_of, write_record
from wbench_sparc.model.board import Point
from wbench_sparc.play import views

Wording = Literal["wbench", "official", "paper", "prompt_engineering"]

_PLOT_TYPES = {
    "plain": "original",
    "marked": "start_end_marked",
    "coordinates": "coordinate_grid_and_start_end_marked",
    "labelled": "path_cell_annotated",
}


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
            return views.step_instructions(board_of(puzzle), self.picture, self.backtracking, self.max_steps)
        return views.single_shot_instructions(self.picture)

    def question(self, puzzle: Puzzle) -> str:
        """The user message of single-shot play."""
        if self.wording != "wbench":
            return self._official_messages(puzzle)["user"]
        return views.puzzle_text(board_of(puzzle), self.picture)

    def images(self, puzzle: Puzzle, line: Sequence[Point] = ()) -> tuple[Image, ...]:
        if self.picture is None:
            return ()
        if self.wording == "wbench":
            return (board_png(board_of(puzzle), self.picture, line),)
        plot, png = _official("sparc_visualization.plot"), io.BytesIO()
        path = [{"x": x, "y": y} for x, y in line] or None
        plot.get_puzzle_image(write_record(puzzle), _PLOT_TYPES[self.picture], path=path).save(png, "PNG")
        return (Image(png.getvalue()),)

    def _official_messages(self, puzzle: Puzzle) -> dict[str, str]:
        return dict(_official("sparc.prompts").get_prompt(self.name, write_record(puzzle)))


def _official(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        # Its prompts need none of its dependencies, and it asks for an older rich than wbench runs on.
        raise UsageError(
            "The official prompts need two packages. Install them: "
            "pip install --no-deps sparc-puzzle==0.7.0 sparc-visualization==0.2.2"
        ) from None
