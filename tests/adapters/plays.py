"""Plays recorded from a native run, which every bridge must carry to the same score."""

import re

import attrs
import pytest

import wbench
from tests.processes import ROOT
from wbench_adapters.bridging.secret_options import concealed

SEED = 3
OVERFLOWS = [
    (400, "This model's maximum prompt length is 8 but the request contains 9 tokens."),
    (400, "The decoder prompt (length 9) is longer than the maximum model length of 8."),
    (500, "Context size has been exceeded."),
    (429, "Request too large for mock on tokens per min (TPM): Limit 8, Requested 9."),
]


@attrs.frozen
class Recipe:
    game: str
    agent: str | None
    puzzle: str | None = None
    options: dict = attrs.field(factory=dict)


RECIPES = {
    "sums": Recipe("sums", "halves", "p.2"),
    "sparc": Recipe("sparc", "solver"),
    "sparc-step": Recipe("sparc", "solver", options={"mode": "step"}),
    "tis100": Recipe("tis100", "replay", "10981"),
    "spacechem": Recipe("spacechem", "replay", "production_tutorial_1"),
    "reaction_lab": Recipe("reaction_lab", "greedy", options={"secret": True}),
}


def every_play(*light):
    """Parametrises `name`. If some are named as light, only `.ci/full` runs the others."""
    marks = {name: [pytest.mark.full] if light and name not in light else [] for name in RECIPES}
    return pytest.mark.parametrize("name", [pytest.param(name, marks=marks[name]) for name in RECIPES])


@attrs.frozen
class Play:
    game: wbench.Game
    puzzle: str
    calls: list
    result: wbench.Result
    metrics: dict

    @property
    def options(self):
        return {key: value for key, value in self.game.options().items() if value not in (None, [])}

    @property
    def loggable_options(self):
        return {key: value for key, value in concealed(self.game).items() if key in self.options}

    @property
    def flags(self):
        options = [word for key, value in self.options.items() for word in ("-o", f"{key}={value}")]
        return ["--game", self.game.name, "--puzzle", self.puzzle, "--seed", str(SEED), *options]

    def assert_same(self, result):
        assert result.error is None
        assert result.calls == self.result.calls
        assert [(v.status, v.score) for v in result.verdicts] == [
            (v.status, v.score) for v in self.result.verdicts
        ]
        assert result.reward == self.result.reward
        assert self.result.metrics.items() <= result.metrics.items() <= self.metrics.items()


def record(name, folder, **options):
    recipe = RECIPES[name]
    choice = {"puzzles": [recipe.puzzle]} if recipe.puzzle else {"limit": 1}
    run = wbench.evaluate(
        recipe.game,
        recipe.agent,
        game_options=recipe.options | options,
        seed=SEED,
        out=folder / "native",
        **choice,
    )
    [result] = run.results
    assert result.reward > run.game.reward_range[0]
    events = [event.data for event in run.events(result.episode) if event.kind == "call"]
    calls = [(data["tool"], data["arguments"]) for data in events]
    metrics = {name: row[result.puzzle][0] for name, row in run.table.values.items() if row}
    return Play(run.game, result.puzzle, calls, result, metrics)


def documented(word):
    """The Python example in docs/bridges.md that holds this word."""
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "bridges.md").read_text(), re.DOTALL)
    return next(example for example in examples if word in example)
