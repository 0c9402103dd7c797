import itertools
import random

import pytest

import wbench
from wbench_tis100 import Tis100
from wbench_tis100.generator.drafts import goal_draft
from wbench_tis100.generator.families import FAMILIES, judges
from wbench_tis100.generator.families.folding import Kind, find_chain
from wbench_tis100.generator.families.goal import formula
from wbench_tis100.generator.specs import save_spec
from wbench_tis100.model.puzzles import Board
from wbench_tis100.testgen.generate import generate, values_of


def drafts_of(family, level, count):
    rng = random.Random(level)
    goals = filter(None, (FAMILIES[family](rng, level) for _ in range(12 * count)))
    drafts = filter(None, (goal_draft(goal, family, level, rng) for goal in goals))
    return [next(drafts) for _ in range(count)]


def examples(puzzle):
    return [list(map(values_of, test)) for test in generate(Board.of(puzzle), range(40))]


@pytest.mark.parametrize("level", [4, pytest.param(5, marks=pytest.mark.full)])
@pytest.mark.parametrize("family", FAMILIES)
def test_each_witness_reaches_the_goal_as_its_spec_states_it(family, level, tmp_path):
    for draft in drafts_of(family, level, {"offers": 12, "lamps": 3}.get(family, 1)):
        for witness in draft.witnesses:
            verdict = Tis100(seeds="0..99").verify(draft.puzzle, witness, wbench.Checks())
            assert (verdict.status, verdict.flags) == ("passed", ()), draft.puzzle.data["task"]
        assert level == 4 or len(draft.witnesses[0].instructions) >= 8 * 3
        assert all(
            len(given) <= 39 and min(given + wanted) >= -99 for given, wanted in examples(draft.puzzle)
        )
    save_spec(draft.puzzle, tmp_path)
    [read] = wbench.load_suite(Tis100(), tmp_path)
    assert (read.id, Board.of(read)) == (draft.puzzle.id, Board.of(draft.puzzle))


def test_a_filters_tests_follow_from_its_statement():
    [draft] = drafts_of("filter", 4, 1)
    stated = draft.puzzle.data["task"].partition("write ")[2].partition(" to OUT")[0]
    for given, wanted in examples(draft.puzzle):
        history = [0] * 4 + given
        windows = ({f"x{age}": history[i + 4 - age] for age in range(5)} for i in range(39))
        assert wanted == [eval(stated, window) for window in windows]


@pytest.mark.parametrize("seed", range(8))
def test_the_answers_of_a_game_and_of_a_payment_follow_from_their_stories(seed):
    def numbers(text):
        return [int(word.strip(",.")) for word in text.split() if word[0].isdigit()]

    game, payment = judges._game(random.Random(seed), 80), judges._payment(random.Random(seed), 80)
    wins = []
    for heap in range(81):
        left = [heap - move for move in numbers(game.story) if move <= heap]
        wins.append(not all(wins[size] for size in left) if left else game.story.endswith("wins."))
    assert judges._answers(game, 80) == wins[1:]
    if "purse" in payment.story:
        (most, *coins), choose = numbers(payment.story), itertools.combinations
    else:
        (*coins, most), choose = numbers(payment.story), itertools.combinations_with_replacement
    paid = {sum(some) for count in range(most + 1) for some in choose(coins, count)}
    assert judges._answers(payment, 80) == [price in paid for price in range(1, 81)]


@pytest.mark.parametrize("seed", range(5))
def test_a_chain_of_folds_gives_every_answer(seed):
    table = random.Random(seed).choices((0, 1), k=40)
    folds, last = find_chain(table, beam=10, most_tail=10)

    def answer(value):
        for kind, side, offset, operand in folds:
            value += offset
            if kind == Kind.EXIT and (value > 0) - (value < 0) == side:
                return operand
            if kind == Kind.LOOP:
                value += operand
                while value * side > 0:
                    value += operand
            elif kind != Kind.EXIT and value * side >= 0:
                value = operand - value if kind == Kind.MIRROR else operand + value
        return last

    assert [answer(number) for number in range(1, 41)] == table


@pytest.mark.parametrize(
    ("terms", "text"),
    [({"x": -1, "y": 11, "": -1}, "-x + 11*y - 1"), ({"x": 1, "y": 0, "z": -2}, "x - 2*z"), ({"x": 0}, "0")],
)
def test_a_formula_reads_as_one_would_write_it(terms, text):
    assert formula(terms.items()) == text
