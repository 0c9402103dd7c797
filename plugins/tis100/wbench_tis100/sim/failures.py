"""Why a test failed: in words, and as plain values for a verdict's details."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from wbench.kit import plural
from wbench_tis100.model.rules import Kind, MachineOutcome
from wbench_tis100.sim.machine import Machine

_CAUSES = {"wrong_output": "gave a wrong value", "hcf": "ran HCF", "timeout": "deadlocked or ran too long"}


def describe_outcome(machine: Machine) -> str:
    cycle = f"cycle {machine.cycle:,}"
    match machine.outcome:
        case MachineOutcome.PASSED:
            return f"passed in {cycle}."
        case MachineOutcome.WRONG_OUTPUT:
            wrong = failure_details(machine)
            value = f"value {wrong['index'] + 1} of {wrong['stream']}"
            return f"in {cycle}, {value} was {wrong['got']}, but {wrong['expected']} was expected."
        case MachineOutcome.HCF:
            return f"node @{machine.failed_at} ran HCF in {cycle}."
        case MachineOutcome.DEADLOCK:
            return f"deadlock in {cycle}: nothing can move any more, and {_unfinished(machine)}."
        case MachineOutcome.TIMEOUT:
            return f"after the limit of {machine.cycle:,} cycles, {_unfinished(machine)}."
    return f"at a breakpoint after {cycle}." if machine.at_breakpoint else f"after {cycle}."


def describe_random_tests(ran: int, passed: int, failures: Mapping[str, int]) -> str:
    causes = ", ".join(f"{count:,} {_CAUSES[cause]}" for cause, count in failures.items())
    return f"Passed {passed:,} of {plural(ran, 'random test')}{f' ({causes})' if causes else ''}."


def describe_values(values: Sequence[int]) -> str:
    return " ".join(map(str, values)) or "none"


def failure_details(machine: Machine) -> dict[str, Any]:
    """The node that ran HCF, or the wrong value with its place."""
    if machine.outcome == MachineOutcome.HCF:
        return {"node": machine.failed_at}
    if machine.outcome != MachineOutcome.WRONG_OUTPUT:
        return {}
    stream, state = machine.board.streams[machine.failed_at], machine.streams()[machine.failed_at]
    index = len(state.done) - 1
    place = {"stream": stream.name, "column": stream.column, "index": index}
    return place | {"got": state.done[index], "expected": state.values[index]}


def stream_details(machine: Machine) -> dict[str, dict[str, list[int]]]:
    """The test's `inputs`, and its `expected` and `actual` outputs, each by the stream's name."""
    details: dict[str, dict[str, list[int]]] = {"inputs": {}, "expected": {}, "actual": {}}
    for stream, state in zip(machine.board.streams, machine.streams(), strict=True):
        if stream.kind == Kind.INPUT:
            details["inputs"][stream.name] = state.values
        else:
            details["expected"][stream.name], details["actual"][stream.name] = state.values, state.done
    return details


def describe_streams(machine: Machine) -> Iterator[str]:
    """The same as lines of text. An image is summed up."""
    for stream, state in zip(machine.board.streams, machine.streams(), strict=True):
        if stream.kind == Kind.INPUT:
            yield f"{stream.name}: {describe_values(state.values)}"
        elif stream.kind == Kind.OUTPUT:
            yield f"{stream.name} expected: {describe_values(state.values)}"
            yield f"{stream.name} actual:   {describe_values(state.done)}"
        else:
            yield f"{stream.name}: {plural(state.missing, 'wrong pixel')}"


def _unfinished(machine: Machine) -> str:
    return " and ".join(
        f"{stream.name} differs in {plural(state.missing, 'pixel')}"
        if stream.kind == Kind.IMAGE
        else f"{stream.name} has {len(state.done)} of {plural(len(state.values), 'value')}"
        for stream, state in zip(machine.board.streams, machine.streams(), strict=True)
        if state.missing
    )
