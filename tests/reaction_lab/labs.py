"""Episodes and small tables for the tests."""

import random

import wbench
from wbench_reaction_lab import ReactionLab

TABLE_OPTIONS = {"reaction": "amine", "conditions": "activator,base"}
TABLE_FLAGS = ["-o", "reaction=amine", "-o", "conditions=activator,base"]


def start(game=None, suite=None, repeat=0, **extra):
    game = game or ReactionLab()
    return wbench.Episode(wbench.EpisodeSpec(game, wbench.load_suite(game, suite)[0], repeat), **extra)


def wells(episode, cells):
    """Tool arguments for pairs of positions on the sheet."""
    sheet = episode.briefing.data["sheet"]
    return [{"reaction": sheet["reactions"][r]["id"], "condition": sheet["conditions"][c]} for r, c in cells]


def run_plate(episode, cells):
    readings = episode.call("run_plate", {"wells": wells(episode, cells)}).data["readings"]
    return [reading["yield"] for reading in readings]


def nominate(episode, cells):
    episode.call("nominate", {"nominations": wells(episode, cells)})
    [verdict] = episode.judge().result.verdicts
    return verdict


def table_rows(reactions=3):
    """A header, and twenty conditions for each reaction."""
    generator = random.Random(reactions)
    return [
        ["amine", "activator", "base", "yield"],
        *(
            [f"amine {amine}", f"A{activator}", base, f"{generator.uniform(2, 98):.1f}"]
            for amine in range(reactions)
            for activator in range(10)
            for base in ("NMM", "2,6-lutidine")
        ),
    ]


def as_text(rows, delimiter=","):
    lines = (delimiter.join(f'"{cell}"' if delimiter in cell else cell for cell in row) for row in rows)
    return "\n".join(lines) + "\n"


def save(folder, content):
    path = folder / "screen.csv"
    path.write_bytes((content if isinstance(content, str) else as_text(content)).encode())
    return path


def table_game(**options):
    return ReactionLab.configure(TABLE_OPTIONS | options)


def load(folder, content, **options):
    [puzzle] = wbench.load_suite(table_game(**options), save(folder, content))
    return puzzle
