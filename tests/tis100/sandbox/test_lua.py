import pytest

import wbench
from tests.tis100.programs import DOUBLER, ECHO, ECHO_STREAMS, PUZZLES, spec
from wbench_tis100 import Tis100
from wbench_tis100.model.puzzles import Board
from wbench_tis100.sandbox import lua
from wbench_tis100.testgen.generate import generate, values_of


@pytest.fixture
def load(tmp_path):
    def load_spec(source, name="123.lua"):
        (tmp_path / name).write_text(source, newline="")
        [puzzle] = wbench.load_suite(Tis100(), tmp_path / name)
        return puzzle

    return load_spec


def one_output(values):
    return spec(f'return {{{{STREAM_OUTPUT, "OUT", 0, {{{values}}}}}}}')


def test_a_folder_of_specs_is_a_suite(cli, tmp_path):
    (tmp_path / "specs").mkdir()
    for name in ("7.lua", "mine.lua"):
        (tmp_path / "specs" / name).write_text(
            "\ufeff" + spec(ECHO_STREAMS), encoding="utf-8", newline="\r\n"
        )
    (tmp_path / "SPEC7.0.txt").write_text(ECHO)
    [row] = cli("verify", "--game=tis100", "--suite=specs", "SPEC7.0.txt", "-o", "seeds=1..50", "--json").rows
    assert (row["puzzle"], row["score"]["cycles"], row["details"]["random_passed"]) == ("SPEC7", 81, 50)
    boards = [Board.of(puzzle) for puzzle in wbench.load_suite(Tis100(), "specs")]
    assert [board.fixed_seeds for board in boards] == [[700, 701, 702], [0, 1, 2]]
    assert boards[0].task == "READ IN\nWRITE OUT"


def test_not_equal_is_lua_outside_strings_and_comments(load):
    prelude = "-- don't != [[\n--[==[ ]] \" ]==]"
    sizes = [r'("!=\"!="):byte(4)', r"('\\' .. '!='):byte(2)", "([=[]]!=]=]):byte(3)", "1!=2 and 7 or 0"]
    puzzle = load(prelude + one_output(", ".join(sizes)))
    assert values_of(generate(Board.of(puzzle), [0])[0, 0]) == [ord("!")] * 3 + [7]
    assert puzzle.data["lua"].startswith(prelude)


@pytest.mark.parametrize(("length", "tests"), [(3, 10_000), (250, 2000)])
def test_the_final_check_is_bounded_by_the_size_of_a_test(load, length, tests):
    verdict = wbench.verify_text(Tis100(), load(spec(ECHO_STREAMS.replace("39", str(length)))), ECHO)
    assert verdict.message == f"Passed {tests:,} of {tests:,} random tests."


@pytest.mark.parametrize("arguments", [["game"], ["game/save"], ["game/save", "--suite=game/custom"]])
def test_the_games_folder_has_specs_beside_saves_and_sandbox_slots(cli, tmp_path, arguments):
    files = {
        "custom/7.lua": spec(ECHO_STREAMS),
        "save/SPEC7.0.txt": ECHO,
        "save/10981.0.txt": DOUBLER,
        "save/USEG0.0.txt": "@0\nADD 1",
    }
    for name, text in files.items():
        (tmp_path / "game" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "game" / name).write_text(text)
    result = cli("verify", *arguments, "--quick", "--json")
    assert {row["puzzle"]: row["score"]["cycles"] for row in result.rows} == {"10981": 160, "SPEC7": 81}
    assert result.exit_code == 0
    assert "Test 1: passed in cycle 81" in cli("tis100", "step", "game/save/SPEC7.0.txt").output


def test_math_random_is_the_built_in_generator(load):
    seeds = [0, 1, 5000, 161803399, 2**31 - 1, 2**31, 3141592653, 2**32 - 1]
    ours = generate(Board.of(load(spec(ECHO_STREAMS.replace("10, 99", "44")))), seeds)
    built_in = generate(Board.of(PUZZLES["NEXUS.01.874.8"]), seeds)
    assert (ours[:, 0, :39] == built_in[:, 0, :39]).all()


def test_values_are_cut_and_clamped_as_in_the_reference(load):
    values = "2.9, -2.9, -0.5, 5000, -1/0, math.random(4, 4), math.random(99.9, 10), math.random() * 100"
    [test] = generate(Board.of(load(one_output(values))), [0])
    assert values_of(test[0]) == [2, -2, 0, 999, -999, 4, 92, 25]


def test_a_larger_grid_with_an_image_and_a_repeated_name(load):
    streams = """local image = {}
    for i = 1, 540 do image[i] = i == 1 and 3 or 9 end
    return {{STREAM_IMAGE, "A", 4, image}, {STREAM_INPUT, "A", 4, {0, 0, 3}}}"""
    layout = "function get_layout_ext() local C = TILE_COMPUTE return {{C, C, TILE_JOURNAL, C, C}} end"
    puzzle = load(spec(streams, prelude=layout))
    assert [stream.name for stream in Board.of(puzzle).streams] == ["A", "A'"]
    assert wbench.verify_text(Tis100(seeds="0..3"), puzzle, "@3\nMOV UP DOWN").score["cycles"] == 7


def test_a_spec_sees_only_the_games_libraries(load):
    absent = "os, io, debug, require, load, dofile, pcall, setmetatable, rawget, python, package, string.dump"
    [test] = generate(Board.of(load(one_output(f"next({{{absent}}}) and 1 or 0, bit32.band(6, 3)"))), [0])
    assert values_of(test[0]) == [0, 2]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("function (", "line 1:"),
        ("", "get_layout must be a function"),
        (spec("error({})"), "get_streams raised an error"),
        (spec("math.randomseed(1)"), "must not call math.randomseed"),
        (spec(ECHO_STREAMS, layout="CCC"), "12 tiles, not 3"),
        (spec(ECHO_STREAMS.replace('"IN", 0', '"IN", 4')), "from 0 to 3"),
        (spec(ECHO_STREAMS.replace("STREAM_INPUT", "STREAM_OUTPUT")), "shares column 0"),
        (spec(ECHO_STREAMS.replace("STREAM_OUTPUT", "STREAM_IMAGE")), "540 pixels, not 39"),
        (spec(ECHO_STREAMS.replace("1, 39", "1, 1001")), "limit of 1000"),
        (spec(ECHO_STREAMS.replace('"IN", 0', '"IN", math.random(0, 3)')), "change from test to test"),
        (spec("return {}"), "no output"),
        (one_output('"five"'), "value 1 of stream OUT is no number"),
        ('local s = "x" while true do s = s .. s end', "limit of 64 MB"),
        (spec("local t = {} for i = 1, 1e9 do t[i] = i end"), "limit of 64 MB"),
        ("-" * 1_000_001, "limit of 1,000,000"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_broken_spec_is_refused_with_its_cause(load, source, cause):
    with pytest.raises(wbench.UsageError, match=r"123\.lua") as refusal:
        load(source)
    assert cause in str(refusal.value)


def test_an_endless_spec_is_stopped(load, monkeypatch):
    monkeypatch.setattr(lua, "SECONDS", 0.2)
    with pytest.raises(wbench.UsageError, match=r"limit of 0\.2\d* seconds"):
        load("while true do end")


def test_kept_tests_are_those_that_a_first_draw_gives(load):
    first, second = (Board.of(load(spec(ECHO_STREAMS), name)) for name in ("8.lua", "9.lua"))
    generate(first, [7, 3])
    assert (generate(first, [3, 4, 7]) == generate(second, [3, 4, 7])).all()
