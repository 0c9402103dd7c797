import pytest

from wbench import BadMove, Objective, Verdict
from wbench.kit import ParetoSession, plural


class Poems(ParetoSession[str]):
    noun = "poem"

    def __init__(self):
        super().__init__([Objective("beauty", higher_is_better=True), Objective("words")])

    def briefing(self):
        return ""

    def restore(self, solution):
        return solution.upper()

    def passes(self, poem, beauty, words, **more):
        return self.keep(poem, Verdict("passed", {"beauty": beauty, "words": words}, **more))


def test_a_pass_is_told_where_it_stands():
    poems = Poems()
    assert poems.passes("a", 5, 5) == "Saved as poem 1, which is on your frontier."
    assert poems.passes("b", 5, 5) == "Saved as poem 2, which ties poem 1 on your frontier."
    assert poems.passes("c", 4, 5) == "Saved as poem 3, which is not on your frontier."
    assert poems.passes("d", 4, 5) == "Saved as poem 4, which ties poem 3 and is not on your frontier."
    assert poems.passes("e", 9, 1, standing="void") == "Saved as poem 5, which earns nothing."
    assert poems.passes("a", 5, 5) == "Already saved as poem 1, which is on your frontier."


def test_a_failure_is_recorded_and_not_saved():
    poems = Poems()
    assert poems.keep("a", Verdict("failed", reason="no_rhyme")) == "It was not saved."
    assert (poems.saved, poems.records) == ([], [("failure", "no_rhyme")])


def test_a_clean_pass_displaces_the_tainted_one_that_it_ties():
    poems = Poems()
    poems.passes("a", 5, 5, standing="tainted")
    assert poems.passes("b", 5, 5) == "Saved as poem 2, which is on your frontier."


def test_get_best_lists_the_frontier_best_first_and_restores():
    poems = Poems()
    assert poems.get_best().text == "No poem has passed yet."
    poems.passes("a", 5, 5)
    poems.passes("b", 7, 1_234_567)
    poems.passes("c", 9, 1, standing="void", flags=("h",))
    listed = poems.get_best()
    assert listed.text.splitlines() == [
        "Your frontier, as number: beauty/words/flags",
        "  2: 7/1234567",
        "  1: 5/5",
        "Other saved poems",
        "  3: 9/1/h (earns nothing)",
    ]
    assert [each["number"] for each in listed.data["frontier"]] == [2, 1]
    assert poems.get_best(restore=2).text == "Poem 2 is the draft again:\nB"
    for number in (0, 4):
        with pytest.raises(BadMove, match="no such saved poem"):
            poems.get_best(restore=number)


def test_the_list_of_beaten_solutions_is_bounded():
    poems = Poems()
    for words in range(1, 100):
        poems.passes(str(words), 1, words)
    assert "the latest 20\n  80: 1/80\n" in poems.recap()


def test_plurals():
    assert [plural(count, "node") for count in (0, 1, 1200)] == ["0 nodes", "1 node", "1,200 nodes"]
    assert plural(2, "try", "tries") == "2 tries"
