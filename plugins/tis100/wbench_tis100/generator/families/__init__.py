"""The puzzles of levels 4 and 5. Each family starts from a program, and states the goal that it reaches."""

import random
from collections.abc import Callable, Mapping

from wbench_tis100.generator.families import calculator, filters, judges, lamps, offers
from wbench_tis100.generator.families.goal import Goal

FAMILIES: Mapping[str, Callable[[random.Random, int], Goal | None]] = {
    "calculator": calculator.draw,
    "coins": judges.draw_payment,
    "filter": filters.draw,
    "game": judges.draw_game,
    "lamps": lamps.draw,
    "offers": offers.draw,
}
