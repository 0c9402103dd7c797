"""An episode to make calls on, and solutions that are built through the tools from an empty board."""

import json

import wbench
from wbench_spacechem.formats import puzzles
from wbench_spacechem.game import SpaceChem


class Player:
    """`player.view()` makes a call that must succeed; `player.refused("view")` one that must not."""

    def __init__(self, level, **options):
        """`level` is an id, or a level's JSON."""
        is_id = isinstance(level, str)
        self.puzzle = puzzles.built_in(level) if is_id else puzzles.custom_puzzle("test", json.dumps(level))
        self.game, self.events = SpaceChem(**options), []
        self.spec = wbench.EpisodeSpec(self.game, self.puzzle)
        self.episode = wbench.Episode(self.spec, sink=self.events.append)

    def __getattr__(self, tool):
        def call(**arguments):
            observation = self.episode.call(tool, arguments)
            assert not observation.is_error, observation.text
            return observation

        return call

    def refused(self, tool, **arguments):
        """The refusal's text. The draft must be as it was."""
        before = self.export_solution().text
        observation = self.episode.call(tool, arguments)
        assert observation.is_error, observation.text
        assert self.export_solution().text == before
        return observation.text

    def solution(self):
        return self.game.format.read(self.export_solution().text, self.puzzle)

    def tools(self):
        return {tool.name for tool in self.episode.tools}


def built(level, **options):
    """A player who has made the edits of `SOLUTIONS[level]`."""
    player = Player(level, **options)
    for tool, arguments in SOLUTIONS[level]:
        getattr(player, tool)(**arguments)
    return player


def _reactor(**arguments):
    return "set_reactor", arguments


def _place(type, cell):
    return "place_reactor", {"type": type, "cell": cell}


def _pipes(*paths):
    return [("lay_pipe", {"path": path}) for path in paths]


FERRY = "3,1; 2,1 input_alpha; 1,1 grab; 1,2; 6,2 drop; 7,2 output_psi; 7,1; 3,1"
CRASH = "4,1; 3,1 input_alpha; 2,1 grab; left"
"""Pushes the O2 of research_example_1 into the wall in cycle 4."""
_PAIR = _reactor(
    red="3,1; 2,1 input_alpha; 1,1 grab; 1,3 input_beta; 1,4 bond_add; 6,4; 6,2 drop; 6,1 output_psi; 3,1",
    features="1,4 bonder; 1,5 bonder; 9,0 bonder; 9,7 bonder",
)
_SORTER = "2,0 input_alpha; 1,0; 1,1 grab; 1,2; 6,2 sense {}; 6,5 drop; 6,6 output_omega; 3,6; 3,0"
_PASS_ON = "6,2; 7,2; 7,1 drop; 7,0 output_psi; 6,0 sync; 5,0"

SOLUTIONS = {
    "research_example_1": [_reactor(red=FERRY)],
    "research_example_2": [_PAIR],
    "sensing_1": [
        _reactor(
            red="3,1; 2,1 input_alpha; 1,1 grab; 1,2; 6,2 sense Ar; 7,2 drop; 7,1 output_psi; 3,1"
            "| 6,2; 6,4 drop; 7,4 output_omega; 7,2",
            features="6,2 sensor",
        )
    ],
    "sensing_3": [
        _reactor(
            red="3,5; 2,5 input_beta; 1,5 grab; 1,4 input_alpha; 1,2 bond_add; 2,2 bond_add; 3,2 sense O;"
            "3,3 sense Ti; 7,3; 7,5 drop; 7,6 output_omega; 3,6; 3,5"
            "| 3,3; 3,4 rotate_cw; 2,4 rotate_cw; 1,4"
            "| 3,2; 8,2 drop; 8,3 output_psi; 8,6; 7,6",
            features="1,1 bonder; 1,2 bonder; 2,1 bonder; 2,2 bonder; 3,3 sensor",
        )
    ],
    "fusion_1": [
        _reactor(
            red="3,1; 2,1 input_alpha; 1,1 grab; 1,4; 0,4; 0,5 fuse; 1,5 grab;"
            "7,5; 7,2 drop; 7,1 output_psi; 3,1"
        ),
        ("set_cell", {"waldo": "red", "cell": "1,2", "command": "input_beta"}),
        ("move_feature", {"cell": "2,0", "to": "0,5"}),
    ],
    "quantum_1": [
        _reactor(
            red="3,0; 2,0 input_alpha; 1,0 swap; 2,0",
            blue="1,7; 0,7 output_omega; left",
            features="1,1 tunnel; 7,5 tunnel",
        )
    ],
    "production_tutorial_1": _pipes("14,6; 17,6; 17,13; 22,13", "13,14; 20,14; 20,7; 22,7"),
    "production_tutorial_2": [
        _place("starter", "14,3"),
        *_pipes("11,10; 11,4; 13,4", "12,18; 13,18; 13,5", "18,4; 22,4; 22,7"),
        _PAIR,
    ],
    "sensing_4": [
        _place("advanced", "12,17"),
        _place("advanced", "18,11"),
        _place("advanced", "17,1"),
        *_pipes("10,18; 11,18", "16,18; 17,18; 17,12", "16,19; 24,19; 24,17"),
        *_pipes("22,12; 22,9; 16,9; 16,2", "22,13; 24,13; 24,15", "21,2; 22,2; 22,3"),
        _reactor(
            reactor="12,17",
            red=f"3,0; {_SORTER.format('N')} | {_PASS_ON} sync; 3,0",
            blue=f"5,1; 5,0 sync; {_SORTER.format('O')} | {_PASS_ON}",
            features="6,2 sensor",
        ),
        _reactor(
            reactor="18,11",
            red="4,0; 3,0 input_alpha; 2,0 bond_remove; 1,0 bond_remove; 0,0 bond_remove; 0,1 sync; 1,1 grab;"
            "1,2; 7,2; 7,1 drop; 7,0 output_psi; 4,0",
            blue="4,3; 3,3 sync; 3,0; 2,0; 2,1 grab; 2,5; 7,5 drop; 7,4 output_omega; 7,3; 4,3",
            features="1,1 bonder; 2,1 bonder; 9,7 bonder; 0,7 bonder",
        ),
        _reactor(
            reactor="17,1",
            red="3,1; 2,1 input_alpha; 1,1 grab; 1,3 input_alpha; 0,3; 0,2; 1,2 bond_add; 2,2 bond_add;"
            "7,2 drop; 7,1 output_psi; 3,1",
            features="1,1 bonder; 2,1 bonder; 1,2 bonder; 2,2 bonder",
        ),
    ],
}
