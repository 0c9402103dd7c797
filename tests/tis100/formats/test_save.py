import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tis100.programs import AMPLIFIER, DOUBLER, PUZZLES
from wbench import IllegalSolution, Verdict, verify
from wbench_tis100 import Tis100
from wbench_tis100.formats.save import SaveFormat

FORMAT = SaveFormat()


def read(text):
    return FORMAT.read(text, AMPLIFIER)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        str.lower,
        lambda text: f"```\n{text}```\n",
        lambda text: f"Hi @sam, try this:\r\n```asm\r\n{text}```\r\nIt takes 160 cycles: nice.\n```\nls\n```",
        lambda text: f"```{text}```",
        lambda text: f"```{text.strip()}```",
        lambda text: f"```\r\n{text.strip()}``` Thanks, @sam!",
        lambda text: "~~~\n" + text.replace("@5\n", "~~~\nAnd the rest:\n~~~\n@5\n") + "~~~",
        lambda text: re.sub(r"(@\d+)", r"\1 \t", text),
        lambda text: re.sub(r"(@\d+)", r"\1 # the next node", text),
        lambda text: text.replace("\n", " " * 20 + "\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: "My solution\n\n" + text + "\n@40\n\n",
    ],
)
def test_a_save_as_people_type_it_exports_like_the_clean_one(respell):
    assert FORMAT.write(read(respell(DOUBLER)), AMPLIFIER) == FORMAT.write(read(DOUBLER), AMPLIFIER)


def test_a_post_is_found_by_its_name_and_backticks_in_a_plain_save_are_no_fence(tmp_path):
    (tmp_path / "10981.post.md").write_text(f"Mine:\n```\n{DOUBLER}```\n")
    (tmp_path / "README.md").write_text("My posts.")
    assert [each.verdict.status for each in verify(tmp_path, quick=True)] == ["passed"]
    assert read("@1\nNOP # ```\nNEG").nodes[1].lines[-1] == "NEG"


def test_an_export_has_every_section_as_the_game_writes_it():
    text = FORMAT.write(read("@1\nl: mov up, acc #hi\njmp L"), AMPLIFIER)
    assert text.startswith("@0\n\n\n@1\nL: MOV UP, ACC #HI\nJMP L\n\n@2\n\n\n")
    assert text.endswith("@9\n\n\n")


def test_labels_that_differ_only_in_case_stay_apart():
    node = read("@0\na:nop\nA:jmp a\njez A").nodes[0]
    assert node.lines == ("a:NOP", "A:JMP a", "JEZ A")
    assert [instruction.number for instruction in node.instructions] == [0, 0, 1]


@pytest.mark.parametrize(
    ("line", "clamped"),
    [
        ("MOV 1000 ACC", "MOV 999 ACC"),
        ("sub,-4294967297", "SUB,-999"),
        ("1000:JRO 1000#1000", "1000:JRO 999#1000"),
        ("!ADD +01000 #A:B", "!ADD 999 #A:B"),
        ("1000:JMP 1000", "1000:JMP 1000"),
    ],
)
def test_a_literal_is_clamped_as_in_the_game(line, clamped):
    program = read(f"@0\n{line}")
    assert (program, program.nodes[0].lines) == (read(f"@0\n{clamped}"), (clamped,))


def test_the_key_ignores_all_that_the_machine_does():
    def key(text):
        return Tis100().solution_key(AMPLIFIER, read(text))

    plain = key("@0\nA:ADD 1\nNOP\nJMP A")
    assert key("@0\n#HI\nTOP:\n\n !add,+1 #ONE\nB:NOP\nJMP  TOP\n@1\n#EMPTY") == plain
    others = ["@1\nA:ADD 1\nNOP\nJMP A", "@0\nADD 1\nA:NOP\nJMP A", "@0\nA:ADD 2\nNOP\nJMP A"]
    assert len({plain, *map(key, others)}) == 4


def test_a_label_after_the_last_instruction_names_the_first():
    assert read("@0\nNOP\nJMP END\nEND:").nodes[0].instructions[1].number == 0


@pytest.mark.parametrize(
    ("code", "line", "cause"),
    [
        ("NOP\n" * 16, 16, "limit is 15"),
        ("NOP\nMOV UP ACC #5678901", 2, "limit is 18"),
        ("MUL 2", 1, "MUL is no instruction"),
        ("NOP\n\nMOV UP", 3, "takes a source and a destination"),
        ("NEG 1", 1, "takes no operand, but has 1 operand here"),
        ("MOV BAK ACC", 1, "SAV and SWP"),
        ("MOV ACC 1", 1, "1 is no destination"),
        ("ADD 1.5", 1, "1.5 is no source"),
        ("JMP X", 1, "X is not defined"),
        ("A:NOP\nA:NOP", 2, "defined twice"),
        ("A:B:NOP", 1, "one label"),
        ("A :NOP", 1, "colon"),
        ("ADD \u22121", 1, r"'\u2212'"),
        ("NOP #\x1b[2J", 1, r"'\x1b'"),
    ],
)
def test_a_parse_error_gives_node_line_and_cause(code, line, cause):
    with pytest.raises(IllegalSolution, match=f"Node @3, line {line}") as refusal:
        read(f"@0\nNOP\n\n@3\n{code}")
    assert cause in str(refusal.value)
    assert str(refusal.value).isprintable()
    assert refusal.value.details == {"node": 3, "line": line}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("@0\nNOP\n@0\n", "Line 3 .* second section"),
        ("@10\nNOP", "@0 to @9"),
        ("@0\nNOP #ME@HOME", "Line 2 .* even in a comment"),
        ("@" + "9" * 5000, "no header"),
        ("@0\n" + " " * 70_000, "limit of 65,536"),
    ],
)
def test_bad_sections_are_refused(text, cause):
    with pytest.raises(IllegalSolution, match=cause):
        read(text)


WORDS = "@ @0 @1 @9 MOV mov ADD JRO JMP jez SWP UP any LAST ACC 0 -7 999 a A a: A: : # ! , é \x00"
PIECES = [*WORDS.split(" "), *" " * 8, *"\n" * 4, "\r", "\t"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_refused_or_survives_a_round_trip(text):
    try:
        program = read(f"@2\n{text}")
    except IllegalSolution as refusal:
        assert "ine " in str(refusal)
    else:
        assert read(FORMAT.write(program, AMPLIFIER)) == program


def test_saves_are_told_from_other_text():
    assert FORMAT.recognises("@0\r\nNONSENSE")
    assert not FORMAT.recognises("# Solutions\nWrite to me@0.example")


def test_file_names_are_the_archives():
    verdict = Verdict("passed", {"cycles": 100_001, "nodes": 8, "instructions": 12}, ("a", "c"))
    assert FORMAT.file_name(PUZZLES["00150"], verdict) == "00150.100001-8-12-ac.txt"
