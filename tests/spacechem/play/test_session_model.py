"""A scripted model plays over loopback HTTP."""

import json

import pytest

from tests.adapters.mock_provider import WIRES, MockProvider, Reply, call
from tests.spacechem.playing import SOLUTIONS

pytest.importorskip("pydantic_ai")

FLAGS = ("eval", "--game", "spacechem", "--jobs", 1, "--json")


@pytest.mark.parametrize(
    "wire", [WIRES[0], *(pytest.param(wire, marks=pytest.mark.full) for wire in WIRES[1:])]
)
def test_a_model_fails_looks_mends_and_passes(cli, wire):
    script = [
        call("set_reactor", red="3,1; 2,1 input_alpha; 1,2"),
        Reply(calls=(("set_reactor", {"red": "3,1; 0,1 input_alpha; left"}), ("run", {}))),
        call("view_picture"),
        Reply(calls=(*SOLUTIONS["sensing_1"], ("run", {}))),
        "That is my best.",
    ]
    with MockProvider(script, wire) as provider:
        [row] = cli(*FLAGS, "--puzzle", "sensing_1", *provider.flags()).rows
    opening, refused, failed, pictured, passed = provider.requests[:5]
    assert "Ar (Argon)" in opening.briefing
    assert {"set_reactor", "run", "get_best"} <= set(opening.tools)
    assert "share no row or column" in refused.last
    assert "FAILED (collision)" in failed.last
    assert "iVBORw0KGg" in json.dumps(pictured.body)  # How a PNG begins in base64.
    assert "PASSED: cycles 316" in passed.last
    assert (row["errors"], row["metrics"]["solved"]["mean"]) == (0, 100)


def test_a_models_script_builds_a_production_level(cli):
    lines = [f"{tool}(**{arguments!r})" for tool, arguments in SOLUTIONS["production_tutorial_2"]]
    script = [call("run_script", code="\n".join([*lines, "print(run())"])), "Done."]
    with MockProvider(script) as provider:
        [row] = cli(*FLAGS, "--puzzle", "production_tutorial_2", *provider.flags()).rows
    assert "PASSED: cycles 655" in provider.requests[1].last
    assert row["metrics"]["solved"]["mean"] == 100
