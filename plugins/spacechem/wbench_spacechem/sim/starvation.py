"""Why an output gets nothing: the pipes are followed from it to the first thing that is wrong."""

from collections.abc import Collection, Sequence

from wbench_spacechem.model.buildings import Role
from wbench_spacechem.model.level import Factory, Link
from wbench_spacechem.model.naming import IN_ZONES, OUT_ZONES, at, name_of
from wbench_spacechem.model.solution import INPUT_OPS, OUTPUT_OPS, Op
from wbench_spacechem.sim.records import Stall, Wait

WAITS = {
    Wait.INPUT: "waits for an input",
    Wait.OUTPUT: "waits for room in an output pipe",
    Wait.SYNC: "waits at a sync",
    Wait.WALL: "stands against a wall",
}


def describe_stall(factory: Factory, stall: Stall) -> str:
    text = f"{stall.waldo.name.lower()} {WAITS[stall.reason]} at {at((stall.x, stall.y))}"
    if factory.level.is_research:
        return text
    return f"{text} in {name_of(factory.level, factory.units[stall.unit].building)}"


class Starvation:
    """Explains starved outputs from what happened in an endless loop, or else in the whole run.

    `tried` has the (unit, out-port) pairs whose output command a waldo performed, and `flowing` the pipes
    that took a molecule. `named` gathers the stalls that the explanations mention, and `suspects` their
    reactors.
    """

    def __init__(
        self,
        factory: Factory,
        stalls: Sequence[Stall],
        tried: Collection[tuple[int, int]],
        flowing: Collection[Link],
    ) -> None:
        self._factory, self._stalls, self._tried, self._flowing = factory, stalls, tried, flowing
        self.named: set[Stall] = set()
        self.suspects: set[int] = set()

    def why(self, unit: int, port: int = 0) -> str:
        """Why nothing arrives at an in-port."""
        passed = set()
        while (unit, port) not in passed:
            passed.add((unit, port))
            link = next((it for it in self._factory.links if (it.sink, it.in_port) == (unit, port)), None)
            if link is None:
                return self._unfed(unit, port)
            source = self._factory.units[link.source].building
            if link in self._flowing or source.type.role is Role.INPUT:
                return f"the next molecule from {self._name(link.source)} has not arrived"
            if source.type.role is Role.REACTOR:
                return self._silent(link.source, link.out_port)
            exits = [building.exit for building, _ in self._factory.units]
            is_teleporter = source.type.role is Role.TELEPORTER_OUT
            unit, port = exits.index((source.x, source.y)) if is_teleporter else link.source, 0
        return f"the pipes through {self._name(unit)} run in a circle"

    def _unfed(self, unit: int, port: int) -> str:
        building = self._factory.units[unit].building
        if self._factory.level.is_research:
            return f"this puzzle has no input {IN_ZONES[port]}"
        if port >= len(building.inlets):
            return f"{self._name(unit)} has no {IN_ZONES[port]}"
        fed = "it" if building.target else self._name(unit)
        if building.type.role is Role.REACTOR:
            fed = f"its {IN_ZONES[port]}"
        return f"no pipe ends at {at(building.inlets[port])} to feed {fed}"

    def _silent(self, unit: int, port: int) -> str:
        """Why a reactor sends nothing from an out-port."""
        self.suspects.add(unit)
        op, name = OUTPUT_OPS[port], self._name(unit)
        senders = {it.waldo for it in self._factory.units[unit].component.instructions if it.op is op}
        if not senders:
            return f"{name} has no {op} command"
        stalls = [stall for stall in self._stalls if stall.unit == unit]
        if (unit, port) in self._tried:
            text = f"{op} finds no dropped molecule wholly in {OUT_ZONES[port]} of {name}"
        else:
            text = f"no waldo gets to an {op} of {name}"
        # A waldo without symbols that has run into a wall is to blame only if the other waits for it.
        is_awaited = any(stall.reason is Wait.SYNC for stall in stalls)
        for stall in stalls:
            if stall not in self.named and (is_awaited or self._has_symbols(stall)):
                self.named.add(stall)
                text += f"; {describe_stall(self._factory, stall)}{self._because(stall)}"
        return text

    def _because(self, stall: Stall) -> str:
        if stall.reason is Wait.INPUT:
            return f", because {self.why(stall.unit, INPUT_OPS.index(self._command(stall)))}"
        if stall.reason is not Wait.OUTPUT:
            return ""
        outlet = stall.unit, OUTPUT_OPS.index(self._command(stall))
        link = next(link for link in self._factory.links if (link.source, link.out_port) == outlet)
        if link.sink is None:
            return f", because the pipe from {at(link.cells[0])} leads nowhere"
        if link in self._flowing:
            return ""
        if self._factory.units[link.sink].building.type.role is Role.REACTOR:
            self.suspects.add(link.sink)
        return f", because the pipe to {self._name(link.sink)} is full"

    def _command(self, stall: Stall) -> Op:
        place = stall.waldo, stall.x, stall.y
        instructions = self._factory.units[stall.unit].component.instructions
        return next(it.op for it in instructions if (it.waldo, it.x, it.y) == place and it.op is not Op.ARROW)

    def _has_symbols(self, stall: Stall) -> bool:
        instructions = self._factory.units[stall.unit].component.instructions
        return any(it.waldo is stall.waldo and it.op is not Op.START for it in instructions)

    def _name(self, unit: int) -> str:
        return name_of(self._factory.level, self._factory.units[unit].building)
