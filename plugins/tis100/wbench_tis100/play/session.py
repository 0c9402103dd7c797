"""Play: the briefing, and the tools to write, run and debug a program."""

import re
from pathlib import Path
from typing import Annotated, Literal

import attrs

from wbench import BadMove, Game, Observation, Puzzle, Score, Verdict, tool
from wbench.kit import SearchSession, plural
from wbench_tis100.formats.assembler import assemble
from wbench_tis100.formats.save import SaveFormat
from wbench_tis100.model.program import Node, Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import CYCLE_LIMIT, MachineOutcome
from wbench_tis100.model.seeds import episode_plan
from wbench_tis100.play import views
from wbench_tis100.sim.failures import describe_outcome, describe_random_tests
from wbench_tis100.sim.machine import Machine
from wbench_tis100.sim.random_tests import MIN_LUA_TESTS, MIN_PASS_PERCENT, default_test_count
from wbench_tis100.sim.verify import run_fixed_tests, verdict_for
from wbench_tis100.testgen.generate import fixed_tests

# The random tests after a pass are cut short, so that `run` answers quickly.
_BUDGET = 10_000_000
_FENCE = re.compile(r"^```\w*[ \r]*$", re.MULTILINE)
_CODE_LINE = re.compile(r"^[ \t\ufeff]*[^#\s\ufeff]", re.MULTILINE)

_TestNumber = Literal[1, 2, 3]
_RunAfterEdit = Annotated[bool, "Also run the draft, as the tool run does."]
_HIDDEN_DETAILS = ("seeds_used", "first_failed_seed")
_INSTRUCTIONS = f"""\
You are programming the TIS-100, a grid of small nodes that run assembly code in parallel. First solve the \
puzzle, then use the remaining time to optimise.

A program that passes the three visible tests is scored on cycles, nodes and instructions; lower is better \
in each. Every program that passes is saved, and all of them count together: your result is your Pareto \
frontier. So look for the fastest program, the one with the fewest nodes, the one with the fewest \
instructions, and the trade-offs between them. A risky edit loses nothing.

Passing programs also run on many random tests, and must be right on all of them to earn full credit. One \
that passes under {MIN_PASS_PERCENT}% solves nothing and earns nothing. One that passes at least \
{MIN_PASS_PERCENT}% but not all solves the puzzle, but cannot beat a record, and earns only the least reward \
that a right program can.

Call read_manual before you write code: the limits are tight, and the timing rules decide the score."""


class Tis100Session(SearchSession[Program]):
    """`community` is the reference frontier in assisted mode, and None otherwise."""

    noun = "program"

    def __init__(
        self,
        game: Game[Program],
        puzzle: Puzzle,
        seed: int,
        community: tuple[Score, ...] | None,
        offers_search: bool,
    ) -> None:
        super().__init__(game, puzzle, seed, offers_search)
        self._puzzle, self._community = puzzle, community
        self._board = Board.of(puzzle)
        self._draft = Program((Node(),) * len(self._board.node_places))
        self._debugged: tuple[int, Machine] | None = None  # A test's number and the draft's machine in it.

    def instructions(self) -> str:
        return _INSTRUCTIONS

    def briefing(self) -> str:
        return "\n\n".join([self._describe_puzzle(tests=1), "read_puzzle shows all three visible tests."])

    def recap(self) -> str:
        return f"Current draft:\n{views.describe_program(self._draft)}\n\n{self.describe_saved()}"

    def offers(self, tool: str) -> bool:
        return super().offers(tool) and (tool != "profile" or self._community is not None)

    def finish(self) -> None:
        if self._draft.instructions and not any(saved.solution == self._draft for saved in self.saved):
            _, verdict = self._test_draft()
            if verdict.status == "passed":
                self.save(self._draft, verdict)
            elif not self.saved:
                text = SaveFormat().write(self._draft, self._puzzle)
                self.record("last_try", {"text": text, "message": verdict.message})

    def restore(self, solution: Program) -> str:
        self._set_draft(solution)
        return views.describe_program(solution)

    @tool
    def read_puzzle(self) -> str:
        """Show the task, the grid and the three visible tests."""
        return self._describe_puzzle(tests=3)

    @tool
    def read_manual(self) -> str:
        """Show the manual: instructions, ports, timing, stacks, images, limits and the program format."""
        return Path(__file__).with_name("manual.md").read_text(encoding="utf-8")

    @tool
    def read_program(self) -> str:
        """Show the current draft."""
        return views.describe_program(self._draft)

    @tool
    def edit_node(
        self,
        node: Annotated[int, "The compute node's number: 3 for @3."],
        code: Annotated[str, "All of the node's lines, without a header. Empty clears the node."],
        run: _RunAfterEdit = False,
    ) -> Observation:
        """Replace one node's code in the draft. Code with a syntax error is refused and changes nothing."""
        if not 0 <= node < len(self._draft.nodes):
            raise BadMove(f"There is no such node. The compute nodes are 0 to {len(self._draft.nodes) - 1}.")
        SaveFormat.check_size(code)
        return self._edit(self._draft.with_node(node, assemble(code, node)), run)

    @tool
    def load_program(
        self,
        program: Annotated[str, "For each node that has code, a line such as @3 and then the code."],
        run: _RunAfterEdit = False,
    ) -> Observation:
        """Replace the whole draft. A program with a syntax error is refused and changes nothing."""
        SaveFormat.check_size(program)
        program = _FENCE.sub("", program)
        # A save may start with any text, but here that would be code which silently goes missing.
        if _CODE_LINE.search(program.partition("@")[0]):
            raise BadMove("There is code before the first header. Start each node with a line such as @0.")
        # An agent hears of a literal out of range, where a player's save is clamped in silence.
        return self._edit(SaveFormat().parse(program, self._puzzle, clamps_literals=False), run)

    @tool
    def run(self) -> Observation:
        """Run the draft on the visible tests. A pass is scored and saved; a failure shows what happened."""
        machines, verdict = self._test_draft()
        data = {
            "status": verdict.status,
            "score": verdict.score,
            "flags": list(verdict.flags),
            **verdict.details,
        }
        if verdict.status != "passed":
            self.record("failure", verdict.reason)
            self._debugged = len(machines), machines[-1]
            text = f"FAILED. {verdict.message}\n{views.describe_state(machines[-1])}"
            return Observation(text, data=data | {"reason": verdict.reason})
        return Observation(f"{_describe_pass(verdict)}\n{self.keep(self._draft, verdict)}", data=data)

    @tool
    def step(
        self,
        cycles: Annotated[int, f"How many cycles to run, at most {CYCLE_LIMIT}."] = 1,
        test: Annotated[_TestNumber | None, "Start this visible test afresh. Leave out to go on."] = None,
    ) -> str:
        """Run the draft for some cycles, or to a line marked with !, and show the machine's state.

        After an edit, or once the test has ended, it starts from the beginning.
        """
        if not 1 <= cycles <= CYCLE_LIMIT:
            raise BadMove(f"cycles must be from 1 to the limit of {CYCLE_LIMIT}.")
        if test or not self._debugged or self._debugged[1].outcome != MachineOutcome.UNDECIDED:
            number = test or (self._debugged[0] if self._debugged else 1)
            self._debugged = number, self._machine(number)
        self._debugged[1].run(cycles, use_breakpoints=True)
        return self.inspect()

    @tool
    def inspect(self) -> str:
        """Show the machine's state again, where the last step or failed run left it."""
        number, machine = self._debugged or (1, self._machine(1))
        return f"Test {number}: {describe_outcome(machine)}\n{views.describe_state(machine)}"

    @tool
    def profile(self, test: Annotated[_TestNumber, "The visible test to run."] = 1) -> str:
        """Show each node's share of the draft's cycles: running, blocked reading and blocked writing."""
        machine = self._machine(test)
        machine.run()
        return f"Test {test}: {describe_outcome(machine)}\n{views.describe_profile(machine)}"

    def _machine(self, test: int) -> Machine:
        return Machine(self._board, self._draft, fixed_tests(self._board)[test - 1])

    def _edit(self, program: Program, run: bool) -> Observation:
        self._set_draft(program)
        size = f"{plural(program.nodes_used, 'node')} and {plural(len(program.instructions), 'instruction')}"
        if not run:
            return Observation(f"The draft now has {size}. Call run to test it.")
        result = self.run()
        return attrs.evolve(result, text=f"The draft now has {size}.\n{result.text}")

    def _set_draft(self, program: Program) -> None:
        self._draft = program
        if self._debugged:
            self._debugged = self._debugged[0], self._machine(self._debugged[0])

    def _test_draft(self) -> tuple[list[Machine], Verdict]:
        machines = run_fixed_tests(self._board, self._draft)
        plan = episode_plan(self._puzzle.id, self._board, default_test_count(self._board))
        if self._board.lua:
            plan = attrs.evolve(plan, ranges=plan.first(MIN_LUA_TESTS).ranges)
        verdict = verdict_for(self._puzzle, machines, attrs.evolve(plan, budget=_BUDGET))
        told = {name: value for name, value in verdict.details.items() if name not in _HIDDEN_DETAILS}
        return machines, attrs.evolve(verdict, details=told)

    def _describe_puzzle(self, tests: int) -> str:
        parts = [views.describe_puzzle(self._puzzle, self._board)]
        for number, test in enumerate(fixed_tests(self._board)[:tests], 1):
            repeats = number > 1 and (test == fixed_tests(self._board)[0]).all()
            parts.append(
                f"Test {number} is test 1 again."
                if repeats
                else views.describe_test(self._board, test, f"Test {number}")
            )
        if self._community is not None:
            scores = " ".join(map(views.describe_score, self._community)) or "none on record"
            whose = (
                "The frontier that the generator reached"
                if self._puzzle.reference
                else "The community's frontier"
            )
            parts.append(f"Assisted mode. {whose}, as cycles/nodes/instructions: {scores}")
        return "\n\n".join(parts)


def _describe_pass(verdict: Verdict) -> str:
    details = verdict.details
    score = ", ".join(f"{name} {value}" for name, value in (verdict.score or {}).items())
    counts = details["random_ran"], details["random_passed"], details["random_failures"]
    lines = [
        f"PASSED: {score}. Cycles per test: {', '.join(map(str, details['test_cycles']))}.",
        verdict.message if verdict.standing == "undecided" else describe_random_tests(*counts),
        *(_explain_flag(flag, verdict) for flag in verdict.flags),
    ]
    return "\n".join(lines)


def _explain_flag(flag: str, verdict: Verdict) -> str:
    if flag == "a":
        return "Flag a: it earns this puzzle's achievement."
    if flag == "h":
        return "Flag h: it is taken as hard-coded, so it solves nothing and earns nothing."
    if not verdict.counts:
        return f"Flag c: it passes under {MIN_PASS_PERCENT}%, so it solves nothing and earns nothing."
    return (
        f"Flag c: at {MIN_PASS_PERCENT}% or more it solves the puzzle, but it cannot beat a record, "
        "and earns only the least reward. Make it pass every test."
    )
