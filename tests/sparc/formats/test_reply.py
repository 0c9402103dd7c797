import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sparc.boards import STONES_SOLUTION, puzzle, read_lines
from wbench import load_suite, verify_text
from wbench_sparc import Sparc
from wbench_sparc.formats.reply import MAX_REPLY_LENGTH, read_action
from wbench_sparc.model.walk import NO_ACTION

FORMAT = Sparc.format


@pytest.mark.parametrize(
    ("reply", "points"),
    [
        ("(9,9) #### (8,8) #### (0,0), (1,\n 0)", ((0, 0), (1, 0))),
        ("(0,0) then (1,0)", ((0, 0), (1, 0))),
        ("#### [0,0] ( 1,0) (-1,0) (1 ,0) (2,0)", ((2, 0),)),
        ("#### (3,2) (4,2) (4,1)", ((3, 2), (4, 2))),
        ("#### (0,0)\n#### Notes", ()),
    ],
)
def test_extraction(reply, points):
    assert FORMAT.read(reply, puzzle()) == points


def test_a_written_line_reads_back_and_is_recognised():
    text = FORMAT.write(STONES_SOLUTION, puzzle())
    assert FORMAT.read(text, puzzle()) == STONES_SOLUTION
    assert FORMAT.recognises(text)
    assert not FORMAT.recognises("#### Notes\nThe corner is (0, 0).")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("", "no point"),
        ("x" * (MAX_REPLY_LENGTH + 1), "limit of 1,000,000 characters"),
        ("(0,0)" * 10_001, "limit of 10,000 points"),
        (f"(0,{'9' * 5000})", "limit of 20 digits"),
    ],
    ids=["empty", "long", "many points", "many digits"],
)
def test_an_unusable_reply_is_illegal_with_all_flags_false(reply, message):
    verdict = verify_text(Sparc(), puzzle(), reply)
    assert (verdict.status, verdict.details["fully_valid_path"]) == ("illegal", False)
    assert message in verdict.message


POINTS = st.tuples(st.integers(-1, 5) | st.integers(), st.integers(-1, 3)).map(str)


@settings(max_examples=200)
@given(st.lists(POINTS | st.text(max_size=4) | st.sampled_from(["####", "(0, 0)", "Final:"])).map("".join))
def test_any_reply_gets_a_verdict_an_action_and_a_picture(reply):
    verdict = verify_text(Sparc(), puzzle(), reply)
    assert verdict.counts or verdict.message
    assert read_action(reply) in (NO_ACTION, 0, 1, 2, 3)
    if verdict.reason != "limit":
        assert Sparc().draw(puzzle(), FORMAT.read(reply, puzzle()))[0].data.endswith(b"</svg>")


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("Final: left. No wait. final:3", 3),
        ("FINAL:  Up\nso 0", 1),
        ("<think>Final: 0</think> I go down\n", 3),
        ("<|channel>thought\nFinal: 0<channel|>Final: 2", 2),
        ("I choose 2 ", 2),
        ("Final: 12", NO_ACTION),
        ("upright", NO_ACTION),
        ("Final: r\u0131ght", NO_ACTION),
        ("", NO_ACTION),
    ],
)
def test_actions(reply, action):
    assert read_action(reply) == action


def test_real_replies_get_the_reference_path_flags_and_verdict(shared):
    puzzles = {entry.id: entry for entry in load_suite(Sparc(), shared / "sparc/puzzles-test.jsonl")}
    for answer in read_lines(shared / "sparc/answers.jsonl"):
        subject = puzzles[answer["id"]]
        verdict = verify_text(Sparc(), subject, answer["reply"])
        assert list(map(list, FORMAT.read(answer["reply"], subject))) == (answer["path"] or [])
        assert verdict.counts == answer["solved"]
        assert answer["analysis"].items() <= verdict.details.items()
