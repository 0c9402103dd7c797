"""The two ways to play: the whole line in one reply, or a step a reply."""

from typing import Annotated, Any

import attrs

from wbench import IllegalSolution, Observation, Puzzle, Session, tool
from wbench_sparc.formats.records import board_of
from wbench_sparc.formats.reply import ReplyFormat, read_action
from wbench_sparc.model.board import Line
from wbench_sparc.model.walk import Ending, MarkedGrid, Walk
from wbench_sparc.play.prompts import Prompt, grid_text, refusal_text, turn_text
from wbench_sparc.sim.verify import verify


class _BoardSession(Session[Line]):
    def __init__(self, puzzle: Puzzle, prompt: Prompt) -> None:
        super().__init__()
        self._puzzle, self._prompt, self._board = puzzle, prompt, board_of(puzzle)

    def instructions(self) -> str:
        return self._prompt.instructions(self._puzzle)

    def finish(self) -> None:
        self.record("prompt", self._prompt.name)

    def _grid_data(self) -> dict[str, Any]:
        return {} if self._prompt.picture else {"grid": [list(row) for row in self._board.grid]}

    def _hand_in(self, line: Line, walked_to_exit: bool = False) -> str:
        verdict = verify(self._board, line, walked_to_exit=walked_to_exit)
        self.save(line, verdict)
        if verdict.counts:
            return "Solved."
        self.record("failure", verdict.reason)
        return f"Not solved. {verdict.message}"


class SingleShot(_BoardSession):
    def briefing(self) -> Observation:
        question, images = self._prompt.question(self._puzzle), self._prompt.images(self._puzzle)
        return Observation(question, images, self._grid_data())

    @tool
    def reply(self, text: Annotated[str, "Ends with #### and the line's (x, y) positions."]) -> str:
        """Give your one answer. This ends the puzzle."""
        self.end("answered")
        try:
            return self._hand_in(ReplyFormat().read(text, self._puzzle))
        except IllegalSolution as refusal:
            self.record("failure", refusal.reason)
            return f"Not solved. {refusal}"


class Stepwise(_BoardSession):
    def __init__(self, puzzle: Puzzle, prompt: Prompt) -> None:
        super().__init__(puzzle, prompt)
        self._walk = Walk(self._board, backtracking=prompt.backtracking, max_steps=prompt.max_steps)
        self._grid = MarkedGrid(self._board, grid_text)

    def briefing(self) -> Observation:
        return attrs.evolve(self._turn(), data=self._grid_data() | self._state())

    @tool
    def reply(self, text: Annotated[str, "Ends with `Final: <action>`."]) -> Observation:
        """Take one step: 0 right, 1 up, 2 left or 3 down."""
        walk, action = self._walk, read_action(text)
        if growth := walk.step(action):
            self._grid.move(walk.spot, growth)
        if walk.ending:
            self.end(walk.ending.value)
            outcome = self._hand_in(tuple(walk.line), walk.ending is Ending.EXIT)
            return Observation(outcome, (), self._state() | {"solved": self.saved[-1].verdict.counts})
        turn = self._turn()
        if growth:
            return turn
        # A model sees no history, so even a refusal comes with the whole state.
        refusal = refusal_text(self._board, walk.line, action)
        return attrs.evolve(turn, text=f"{refusal}\n\n{turn.text}", is_error=True)

    def finish(self) -> None:
        super().finish()
        if not self.saved and self._walk.steps:
            self._hand_in(tuple(self._walk.line))

    def _state(self) -> dict[str, Any]:
        walk = self._walk
        return {"steps": walk.steps, "position": [*walk.line[-1]], "legal_actions": [*walk.legal]}

    def _turn(self) -> Observation:
        walk, pictured = self._walk, self._prompt.picture
        grid = None if pictured else self._grid.text.decode()
        text = turn_text(walk.steps + 1, walk.line[-1], walk.legal, grid)
        return Observation(
            text, self._prompt.images(self._puzzle, walk.line) if pictured else (), self._state()
        )
