"""Play: the briefing, and the tools to build, run and debug a solution."""

from collections.abc import Sequence
from typing import Annotated, Literal

from attrs import evolve

import wbench
from wbench import BadMove, Image, Observation, tool
from wbench.kit import SearchSession
from wbench_spacechem.drawing import pictures
from wbench_spacechem.formats import exports
from wbench_spacechem.formats.files import read_legal
from wbench_spacechem.formats.puzzles import level_of
from wbench_spacechem.model.legality import blank
from wbench_spacechem.model.solution import OBJECTIVES, Solution, Waldo
from wbench_spacechem.play import editing, run_views, views
from wbench_spacechem.play.briefing import describe_manual, describe_puzzle
from wbench_spacechem.play.editing import Draft
from wbench_spacechem.play.notation import read_cell
from wbench_spacechem.sim import playback
from wbench_spacechem.sim.records import Failure
from wbench_spacechem.sim.verify import Judgement, judge

_MAP_TOOLS = ("place_reactor", "move_reactor", "remove_reactor")
_REACTOR_TOOLS = ("set_reactor", "set_cell", "clear_cell", "move_feature")
_CYCLES_SEARCHED = 100
_CYCLES_LISTED = 60
_PRECOGNITIVE_TITLE = "/P"  # The community's leaderboard requires it at the start of the title.

_Colour = Literal["red", "blue"]
_Cell = Annotated[str, "A cell of the reactor as x,y, such as 3,1."]
_Site = Annotated[str, "The map cell of the reactor's top left corner, as x,y."]
_Reactor = Annotated[str | None, "Only where there are several reactors: this one's map cell, as x,y."]
_Run = Annotated[bool, "Also run the draft after this edit."]

_INSTRUCTIONS = """\
You are playing SpaceChem. In a reactor two waldos, red and blue, follow tracks that you lay, and turn input \
molecules into output molecules. First solve the puzzle, then use the remaining time to optimise.

A solution that passes is scored on cycles, reactors and symbols; lower is better in each. Every solution \
that passes `run` is saved, and all of them count together: your result is your Pareto frontier. So look for \
the fastest solution, the one with the fewest symbols, the one with the fewest reactors, and the trade-offs \
between them. A risky edit loses nothing.

Where an input is random, a solution must cope with other sequences too. One that relies on the sequence is \
precognitive and earns nothing.

Call read_manual before you build: it has the exact rules, and worked examples of the tools."""


class SpaceChemSession(SearchSession[Solution]):
    """`records` is the reference frontier in assisted mode, and None otherwise."""

    def __init__(
        self,
        game: wbench.Game[Solution],
        puzzle: wbench.Puzzle,
        seed: int,
        *,
        offers_search: bool,
        max_cycles: int,
        pictures: Literal["never", "on_request", "always"],
        records: Sequence[wbench.Score] | None,
    ) -> None:
        super().__init__(game, puzzle, seed, offers_search)
        level = level_of(puzzle)
        self._level, self._max_cycles = level, max_cycles
        self._pictures, self._records = pictures, records
        self._records_name = (
            "The frontier that a short search reached" if puzzle.reference else "The community's frontier"
        )
        self._draft = Draft.of(level, blank(level))
        self._cycle = 0  # Where `step` and `inspect` stand.

    def instructions(self) -> str:
        return _INSTRUCTIONS

    def briefing(self) -> Observation:
        text = f"{self.read_puzzle()}\n\n{self.view()}"
        return Observation(text, self.view_picture().images if self._pictures == "always" else ())

    def recap(self) -> str:
        return f"Current draft:\n{self.view()}\n\n{self.describe_saved()}"

    def offers(self, tool: str) -> bool:
        offered = {
            "profile": self._records is not None,
            "view_picture": self._pictures != "never",
            "lay_pipe": not self._level.is_research,
            **dict.fromkeys(_MAP_TOOLS, bool(self._level.offered)),
            **dict.fromkeys(_REACTOR_TOOLS, bool(self._level.offered or self._draft.factory.reactors)),
        }
        return offered.get(tool, True) and super().offers(tool)

    def finish(self) -> None:
        if any(saved.solution.components == self._draft.solution.components for saved in self.saved):
            return
        judgement = judge(self._draft.factory, self._max_cycles)
        if judgement.outcome.score:
            self._keep_draft(judgement)
        elif not self.saved and self._draft.solution != Draft.of(self._level, blank(self._level)).solution:
            text = exports.write(self._draft.solution)
            self.record("last_try", {"text": text, "message": judgement.verdict().message})

    def restore(self, solution: Solution) -> str:
        self._set_draft(Draft.of(self._level, solution))
        return self.view()

    def describe_score(self, verdict: wbench.Verdict) -> str:
        text = _score_text(verdict.score or {})
        return text if verdict.counts else f"{text}/P (precognitive: earns nothing)"

    @tool
    def read_puzzle(self) -> str:
        """Show the task again: inputs, outputs, buildings, features and commands."""
        text = describe_puzzle(self._level)
        text += f"\n\nA run must finish within the limit of {self._max_cycles:,} cycles."
        if self._records is not None:
            scores = " ".join(map(_score_text, self._records)) or "none on record"
            text += f"\n\nAssisted mode. {self._records_name}, as cycles/reactors/symbols: {scores}"
        return text

    @tool
    def read_manual(self) -> str:
        """Show the manual: commands, timing, collisions, pipes, scoring, and how to write tracks."""
        return describe_manual(self._level)

    @tool
    def set_reactor(
        self,
        red: Annotated[str | None, "Red's whole program. Empty clears it; leave out to keep it."] = None,
        blue: Annotated[str | None, "Blue's whole program. Empty clears it; leave out to keep it."] = None,
        features: Annotated[
            str | None,
            "Such as: 4,3 bonder; 5,3 bonder; 1,1 sensor. To move a kind, list every feature of that kind, "
            "in order of priority. Other kinds stay.",
        ] = None,
        reactor: _Reactor = None,
        run: _Run = False,
    ) -> Observation:
        """Program a reactor: lay each waldo's track by waypoints with its commands, and place the features.

        A track is waypoints `x,y` or `x,y command`, separated by semicolons. It begins with the start,
        which takes no other command. Each waypoint shares a row or column with the one before, and the
        arrows are placed for you. To close a loop, end on a cell that the track has passed:
        `4,7; 3,7 input_beta; 2,7 grab; 2,3; 8,3 drop; 8,4 output_psi; 8,7; 4,7`
        After a `|` comes a branch, which begins on a `sense ELEMENT` or a `flip_flop` of an earlier track.
        """
        if red is None and blue is None and features is None:
            raise BadMove("Give at least one of red, blue and features.")
        programs = {waldo: text for waldo, text in zip(Waldo, (red, blue), strict=True) if text is not None}
        unit = self._draft.find_reactor(reactor)
        return self._edit_reactor(editing.set_reactor(self._draft, unit, programs, features), unit, run)

    @tool
    def set_cell(
        self,
        waldo: _Colour,
        cell: _Cell,
        command: Annotated[
            str | None, "Such as grab, sense H up, flip_flop left, or start down to move the start; or none."
        ] = None,
        arrow: Literal["right", "down", "left", "up", "none"] | None = None,
        reactor: _Reactor = None,
        run: _Run = False,
    ) -> Observation:
        """Set a waldo's command, its arrow or both in one cell. What you leave out stays; none removes."""
        if command is None and arrow is None:
            raise BadMove("Give a command, an arrow or both.")
        unit = self._draft.find_reactor(reactor)
        draft = editing.set_cell(self._draft, unit, Waldo[waldo.upper()], read_cell(cell), command, arrow)
        return self._edit_reactor(draft, unit, run)

    @tool
    def clear_cell(
        self,
        cell: _Cell,
        waldo: Annotated[_Colour | None, "Leave out for both waldos."] = None,
        reactor: _Reactor = None,
        run: _Run = False,
    ) -> Observation:
        """Remove the arrows and commands from one cell. Starts and features stay."""
        unit = self._draft.find_reactor(reactor)
        waldos = [Waldo[waldo.upper()]] if waldo else list(Waldo)
        return self._edit_reactor(editing.clear_cell(self._draft, unit, waldos, read_cell(cell)), unit, run)

    @tool
    def move_feature(
        self,
        cell: Annotated[str, "Where the feature is, as x,y."],
        to: Annotated[str, "Where it goes, as x,y. For a fuser or splitter, its left cell."],
        reactor: _Reactor = None,
        run: _Run = False,
    ) -> Observation:
        """Move a bonder, sensor, fuser, splitter or tunnel. It trades places with a feature that is there."""
        unit = self._draft.find_reactor(reactor)
        draft = editing.move_feature(self._draft, unit, read_cell(cell), read_cell(to))
        return self._edit_reactor(draft, unit, run)

    @tool
    def place_reactor(
        self,
        type: Annotated[str, "One of the types on offer, such as starter."],
        cell: _Site,
        copy_of: Annotated[
            str | None, "The map cell of a reactor whose program and features to copy."
        ] = None,
        run: _Run = False,
    ) -> Observation:
        """Add a 4 x 4 reactor to the map. The cells right of its out-ports must be free too."""
        original = self._draft.find_reactor(copy_of) if copy_of else None
        return self._edit_map(editing.place_reactor(self._draft, type, read_cell(cell), original), run)

    @tool
    def move_reactor(self, to: _Site, reactor: _Reactor = None, run: _Run = False) -> Observation:
        """Move a reactor with its program. Its own pipes shrink to their first cells."""
        unit = self._draft.find_reactor(reactor)
        return self._edit_map(editing.move_reactor(self._draft, unit, read_cell(to)), run)

    @tool
    def remove_reactor(self, reactor: _Reactor = None, run: _Run = False) -> Observation:
        """Remove a reactor with its program and its own pipes."""
        return self._edit_map(editing.remove_reactor(self._draft, self._draft.find_reactor(reactor)), run)

    @tool
    def lay_pipe(
        self,
        path: Annotated[str, "Each pipe's map cells from first to last, such as: 6,5; 9,5; 9,8 | 6,6; 8,6"],
        run: _Run = False,
    ) -> Observation:
        """Lay one pipe, or several separated by `|`. Each replaces the pipe that begins in its first cell.

        Each waypoint shares a row or column with the one before. A pipe feeds an in-port if it ends in the
        cell directly left of that port. To remove a pipe, give only its first cell.
        """
        return self._edit_map(editing.lay_pipes(self._draft, path), run)

    @tool
    def load_solution(
        self, export: Annotated[str, "Text in the form that export_solution gives."], run: _Run = False
    ) -> Observation:
        """Replace the whole draft with a solution in the game's export format."""
        # JSON can carry half of a surrogate pair, which no file of the saved solution could hold.
        solution = read_legal(self._level, export.encode(errors="replace").decode())
        return self._answer_edit(self.restore(solution), run)

    @tool
    def export_solution(self) -> str:
        """Show the draft in the game's export format, with its score if it passes. This saves nothing."""
        return exports.write(self._with_header(judge(self._draft.factory, self._max_cycles)))

    @tool
    def view(self) -> str:
        """Show the draft: the map, and each reactor's tracks and features in the form set_reactor takes."""
        return views.describe_draft(self._draft.factory)

    @tool
    def view_picture(
        self, reactor: Annotated[str | None, "A reactor's map cell, as x,y. Leave out for the map."] = None
    ) -> Observation:
        """Show a picture of the reactor or the map, at the cycle where step or a failed run left it.

        Only for models that can see images. `view` and `inspect` say the same in text.
        """
        unit = self._draft.find_reactor(reactor) if reactor or self._level.is_research else None
        picture = pictures.for_model(self._draft.factory, unit, self._cycle)
        return Observation(picture.caption, (picture,))

    @tool
    def run(self) -> Observation:
        """Run the draft. A pass is scored and saved; a failure shows its cause and the board just before."""
        judgement = judge(self._draft.factory, self._max_cycles)
        verdict = judgement.verdict()
        data = {
            "status": verdict.status,
            "score": verdict.score,
            "flags": list(verdict.flags),
            "reason": verdict.reason,
            **verdict.details,
        }
        if failure := judgement.outcome.failure:
            self.record("failure", verdict.reason)
            return evolve(self._show_failure(failure), data=data)
        self._cycle = 0
        return Observation(self._describe_pass(judgement, self._keep_draft(judgement)), data=data)

    @tool
    def step(
        self,
        cycles: Annotated[int, "How many cycles to run."] = 1,
        from_cycle: Annotated[
            int | None, "Go to this cycle first: 0 is the start. Leave out to go on."
        ] = None,
        reactor: Annotated[str | None, "A reactor's map cell, as x,y, to show no other."] = None,
    ) -> Observation:
        """Run the draft for some cycles, list what the waldos did, and show the state.

        It starts at cycle 0 after an edit or a pass, and just before the failure after a failed run.
        The list has the last 60 cycles at most, shared among the reactors shown.
        """
        first = self._cycle if from_cycle is None else from_cycle
        if first < 0 or cycles < 0 or first + cycles > self._max_cycles:
            raise BadMove(f"Steps go forwards, from cycle 0 to the limit of {self._max_cycles:,} cycles.")
        units = self._shown(reactor)
        listed = _CYCLES_LISTED // max(len(units), 1)
        clip = playback.clip(self._draft.factory, first + cycles, min(cycles, listed))
        self._cycle = clip.last.cycle
        lead = "State"
        if clip.outcome and clip.outcome.failure:
            lead = f"Stopped. {clip.outcome.failure.message}\nJust before,"
        elif clip.outcome:
            lead = "Every output is complete: call run to score and save the draft.\nState"
        text = f"{lead} {run_views.describe_state(self._draft.factory, clip, units)}"
        return Observation(text, self._unasked_picture(units), {"cycle": self._cycle})

    @tool
    def inspect(
        self, reactor: Annotated[str | None, "A reactor's map cell, as x,y, to show no other."] = None
    ) -> Observation:
        """Show the waldos, molecules and pipes at the cycle where step or a failed run left them."""
        return self.step(0, reactor=reactor)

    @tool
    def profile(self) -> str:
        """Run the draft, and show each waldo's stalls by cause and each pipe's load."""
        factory = self._draft.factory
        return run_views.describe_profile(factory, playback.profile(factory, self._max_cycles))

    def _set_draft(self, draft: Draft) -> None:
        self._draft, self._cycle = draft, 0

    def _edit_reactor(self, draft: Draft, unit: int, run: bool) -> Observation:
        self._set_draft(draft)
        text = f"{views.describe_reactor(draft.factory, unit)}\n{views.describe_size(draft.factory)}"
        return self._answer_edit(text, run)

    def _edit_map(self, draft: Draft, run: bool) -> Observation:
        """Answer with the lines of the layout that are new, and with what is still to connect."""
        known = set(views.layout_lines(self._draft.factory))
        self._set_draft(draft)
        changes = [line for line in views.layout_lines(draft.factory) if line not in known]
        lines = [*changes, *views.unfed_lines(draft.factory), views.describe_size(draft.factory)]
        return self._answer_edit("\n".join(lines), run)

    def _answer_edit(self, text: str, run: bool) -> Observation:
        if not run:
            return Observation(text)
        ran = self.run()
        return evolve(ran, text=f"{ran.text}\n\nAfter the edit:\n{text}")

    def _shown(self, reactor: str | None) -> list[int]:
        return [self._draft.find_reactor(reactor)] if reactor else self._draft.factory.reactor_units

    def _keep_draft(self, judgement: Judgement) -> str:
        return self.keep(self._with_header(judgement), judgement.verdict())

    def _with_header(self, judgement: Judgement) -> Solution:
        check = judgement.precognition
        title = _PRECOGNITIVE_TITLE if check and check.is_precognitive else ""
        return evolve(self._draft.solution, claimed=judgement.outcome.score, title=title)

    def _show_failure(self, failure: Failure) -> Observation:
        factory = self._draft.factory
        before = playback.clip(factory, failure.cycle - 1, _CYCLES_SEARCHED)
        self._cycle = before.last.cycle
        images = self._unasked_picture(run_views.reactors_involved(factory, failure))
        return Observation(run_views.describe_failure(factory, failure, before), images)

    def _unasked_picture(self, units: Sequence[int]) -> tuple[Image, ...]:
        """The one reactor in question, or else the map."""
        if self._pictures != "always":
            return ()
        return (pictures.for_model(self._draft.factory, units[0] if len(units) == 1 else None, self._cycle),)

    def _describe_pass(self, judgement: Judgement, where_saved: str) -> str:
        score, check = judgement.outcome.score, judgement.precognition
        assert score
        lines = [f"PASSED: cycles {score.cycles}, reactors {score.reactors}, symbols {score.symbols}."]
        if check:
            lines.append(check.message)
        lines.append(where_saved)
        if check and check.is_precognitive:
            lines.append(
                "A precognitive solution EARNS NOTHING. Make it work for any order of the random input."
            )
        return "\n".join(lines)


def _score_text(score: wbench.Score) -> str:
    return "/".join(f"{score[objective.name]:.0f}" for objective in OBJECTIVES)
