"""Whatever an agent sends, a call is answered or refused, and a refusal changes nothing."""

import json
import random

import pytest

from tests.spacechem.playing import SOLUTIONS, Player, built
from wbench_spacechem.formats import puzzles
from wbench_spacechem.play.notation import COMMANDS, DIRECTIONS

ODDITIES = [
    *(None, True, -1, 0, 2**70, -(2**70), 1.5, [], [1, 2], {}, "", " ", "|", ";", ",", "none", "left", "\0"),
    *("\ud800", "٣,٣", "1e3,2", "9" * 5000 + ",1", "(" * 3000, " " * 9000 + "x", "0,0;" * 5000, "<b>&"),
]


class Monkey:
    """Sends arguments that are mostly well formed, so that drafts grow and runs get somewhere."""

    def __init__(self, player, seed):
        self.player, self.random = player, random.Random(seed)

    def cell(self, width=10, height=8):
        return f"{self.random.randint(-1, width)},{self.random.randint(-1, height)}"

    def command(self):
        name = self.random.choice([*COMMANDS, "input_alpha", "input_beta", "grab"])
        element = f" {self.random.choice(['H', 'O', 'Ω', 0, 109, 204, 255])}" * (name == "sense")
        direction = f" {self.random.choice([*DIRECTIONS])}" * (name in ("sense", "flip_flop", "start"))
        return name + element + direction

    def walk(self, start, width, height, words):
        cell, waypoints = list(start), ["{},{}".format(*start)]
        for turn in range(self.random.randint(1, 8)):
            cell[turn % 2] = self.random.randrange((width, height)[turn % 2])
            waypoints.append("{},{} ".format(*cell) + words())
        return "; ".join(waypoints)

    def track(self):
        start = self.random.randrange(10), self.random.randrange(8)
        return f"{self.walk(start, 10, 8, self.command)}; {self.random.choice([*DIRECTIONS])}"

    def export(self):
        text = self.player.export_solution().text
        at = self.random.randrange(len(text))
        return text[:at] + self.random.choice(["", "7", "-", "99", "\n", "'", "\ud800"]) + text[at + 1 :]

    def argument(self, tool, name):
        if self.random.random() < 0.06:
            return self.random.choice(ODDITIES)
        blocks, choice = self.player.solution().components, self.random.choice
        block = choice(blocks) if blocks else None
        level = puzzles.level_of(self.player.puzzle)
        match name:
            case "red" | "blue":
                return self.track()
            case "features" if block:
                return "; ".join(f"{self.cell(8, 6)} {feature.kind}" for feature in block.features)
            case "reactor" | "copy_of" if block:
                return f"{block.x},{block.y}"
            case "cell" if tool == "move_feature" and block and block.features:
                return "{1},{2}".format(*choice(block.features))
            case "cell" | "to":
                return self.cell(32, 22) if tool.endswith("_reactor") else self.cell()
            case "path" if block and block.pipes:
                return self.walk(choice(block.pipes)[0], 32, 22, str)
            case "command":
                return self.command()
            case "export":
                return self.export()
        simple = {
            "waldo": ["red", "blue"],
            "arrow": [*DIRECTIONS, "none"],
            "run": [True, False],
            "type": [kind.name for kind in level.offered],
        }
        return choice(simple.get(name) or [0, 1, 7, 300])

    def call(self):
        tools = [tool for tool in self.player.episode.tools if tool.name != "view_picture"]
        tool = self.random.choice(self.player.episode.tools if self.random.random() < 0.1 else tools)
        required = tool.parameters.get("required", ())
        names = [
            name for name in tool.parameters["properties"] if name in required or self.random.random() < 0.6
        ]
        return tool.name, {name: self.argument(tool.name, name) for name in names}


def fuzz(level, calls, seed=0):
    """The share of calls that were accepted."""
    player = (built if level in SOLUTIONS else Player)(level, assisted=True, play_cycles=2000)
    monkey, accepted = Monkey(player, seed), 0
    for _ in range(calls):
        tool, arguments = monkey.call()
        before = player.export_solution().text
        observation = player.episode.call(tool, arguments)
        assert observation.text.encode()
        json.dumps(observation.data, allow_nan=False)
        assert not observation.is_error or player.export_solution().text == before
        accepted += not observation.is_error
    assert player.episode.judge().result.error is None
    return accepted / calls


@pytest.mark.parametrize("level", ["sensing_3", "fusion_1", "quantum_1", "sensing_4", "quantum_4"])
def test_random_calls_never_crash(level):
    assert 0.4 < fuzz(level, 250) < 0.95


@pytest.mark.full
def test_random_calls_never_crash_on_any_level():
    accepted = [fuzz(puzzle.id, 60, seed) for seed, puzzle in enumerate(puzzles.suite("all"))]
    assert sum(accepted) / len(accepted) > 0.4
