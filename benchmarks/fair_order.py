"""Choose the order of the two benchmarks' puzzles from the published points, and measure what it predicts.

`--write` renews the shipped orders. The figures leave each model out of both the choice and the fit.
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np

import wbench
from wbench._scoring.estimating import from_published

GAMES = ("tis100", "spacechem")
COUNTS = (5, 10, 15, 25)


def published_scores(game):
    """Each model's main score by puzzle, and each puzzle's difficulty."""
    [table] = wbench.leaderboard(game).tables
    difficulties = {puzzle.id: puzzle.groups[table.game.spread_by] for puzzle in table.puzzles}
    return [entry.table.by_puzzle(table.main.name) for entry in table.entries], difficulties


def choose_order(models, difficulties):
    """Add the puzzle that brings the models' plain means nearest to their whole scores, again and again.

    The first puzzles are one of each difficulty.
    """
    columns = {puzzle: np.array([model[puzzle] for model in models]) for puzzle in difficulties}
    whole = np.mean(list(columns.values()), axis=0)
    order, total = [], np.zeros(len(models))
    while left := [puzzle for puzzle in columns if puzzle not in order]:
        taken = {difficulties[puzzle] for puzzle in order}
        candidates = [puzzle for puzzle in left if difficulties[puzzle] not in taken] or left
        errors = [np.square((total + columns[p]) / (len(order) + 1) - whole).sum() for p in candidates]
        order.append(candidates[np.argmin(errors)])
        total += columns[order[-1]]
    return order


def left_out(models, difficulties, counts):
    """By the number of puzzles: each model's whole score, its plain mean and its estimate."""
    trials = {count: [] for count in counts}
    for model in models:
        others = [other for other in models if other is not model]
        order = choose_order(others, difficulties)
        for count, found in trials.items():
            scores = {puzzle: model[puzzle] for puzzle in order[:count]}
            found.append((fmean(model.values()), fmean(scores.values()), from_published(others, scores)))
    return trials


def figures(trials):
    """The mean errors of the plain mean and the estimate, half the interval's width, and its coverage."""
    return (
        fmean(abs(plain - whole) for whole, plain, _ in trials),
        fmean(abs(found.mean - whole) for whole, _, found in trials),
        fmean(found.high - found.mean for _, _, found in trials),
        fmean(found.low <= whole <= found.high for whole, _, found in trials),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="Renew the shipped orders.")
    should_write = parser.parse_args().write
    print("game       puzzles  plain mean  estimate  interval  covered")
    for game in GAMES:
        models, difficulties = published_scores(game)
        if should_write:
            file = Path(__file__).parents[1] / "plugins" / game / f"wbench_{game}" / "data" / "order.txt"
            file.write_text("\n".join(choose_order(models, difficulties)) + "\n", encoding="utf-8")
        trials = left_out(models, difficulties, range(1, len(difficulties)))
        rows = {count: trials[count] for count in COUNTS} | {
            "any": [trial for each in trials.values() for trial in each]
        }
        for count, each in rows.items():
            print("{:10} {:>7} {:11.1f} {:9.1f} {:9.1f} {:8.0%}".format(game, count, *figures(each)))


if __name__ == "__main__":
    main()
