import logging
from statistics import fmean

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wbench
from tests.reaction_lab.labs import as_text, load, nominate, run_plate, save, start, table_game, table_rows
from wbench_reaction_lab import ReactionLab
from wbench_reaction_lab.sim.lab import open_lab

HEADER, *BODY = ROWS = table_rows()
CLEAN = as_text(ROWS)


def with_yields(change):
    return [HEADER, *([*row[:3], change(row[3])] for row in BODY)]


def with_first_yield(text):
    return [HEADER, [*BODY[0][:3], text], *BODY[1:]]


DECIMAL_COMMAS = with_yields(lambda text: text.replace(".", ","))
FRACTIONS = with_yields(lambda text: f"{float(text) / 100:.3f}")
MERGED = [HEADER, *(["" if index % 20 else row[0], *row[1:]] for index, row in enumerate(BODY))]
SPREADSHEET_FORMS = {
    "semicolons": as_text(DECIMAL_COMMAS, ";"),
    "quoted decimal commas": as_text(DECIMAL_COMMAS),
    "tabs": as_text(ROWS, "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Amide screen, plate 4, by amine, May, run 2\nyield\n\n" + CLEAN,
    "separator hint": "sep=;\n" + as_text(ROWS, ";"),
    "spaces": as_text([[f" {cell}\xa0" for cell in row] for row in ROWS], ";"),
    "full-width characters": CLEAN.replace("NMM", "\uff2eMM", 1).replace("4", "\uff14"),
    "header case": as_text([[name.upper() for name in HEADER], *BODY]),
    "percent signs": as_text(with_yields(lambda text: f"{text} %")),
    "other columns": as_text([["", *row[::-1], "two,\nlines", ""] for row in ROWS]),
    "repeated header": as_text([*ROWS[:9], HEADER, *ROWS[9:]]),
    "row of types": as_text([HEADER, ["DATA"] * 4, *BODY[:9], HEADER, ["DATA"] * 4, *BODY[9:]]),
    "row of other types": as_text([HEADER, ["<chr>", "category", "str", "float64"], *BODY]),
    "row of units": as_text([HEADER, ["", "", "", "(%)"], *BODY]),
}


@pytest.mark.parametrize("form", SPREADSHEET_FORMS)
def test_spreadsheet_forms_give_the_same_puzzle(tmp_path, form):
    assert load(tmp_path, SPREADSHEET_FORMS[form]) == load(tmp_path, CLEAN)


def test_scales(tmp_path):
    assert load(tmp_path, FRACTIONS, scale="fraction") == load(tmp_path, CLEAN, scale="percent")
    assert load(tmp_path, SPREADSHEET_FORMS["percent signs"], scale="fraction") == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (CLEAN, {"yield": "area"}, "no column 'area'. Its columns: amine, activator, base, yield."),
        (SPREADSHEET_FORMS["title"], {"reaction": "acid"}, "Its columns: amine, activator, base, yield."),
        (as_text(ROWS, ";"), {"conditions": ""}, "-o conditions=COLS. Its columns: amine, activator"),
        (as_text(BODY), {}, "Line 1 holds amine 0, A0, NMM, "),
        (as_text(BODY), {"reaction": "1", "conditions": "2,3", "yield": "4"}, "the table has no header"),
        (as_text(BODY), {"conditions": ""}, "the table has no header"),
        (CLEAN, {"conditions": "base,amine"}, "one column twice"),
        (FRACTIONS, {}, "between 0 and 1. Give -o scale=fraction"),
        (CLEAN, {"scale": "fraction"}, "no fractions"),
        (with_first_yield("trace"), {}, "line 2: The yield 'trace' is not a number"),
        (CLEAN + "amine 0,A1,NMM,data\n", {}, "line 62: The yield 'data' is not a number"),
        (with_first_yield("nan"), {}, "not a number"),
        (with_first_yield("1e999"), {}, "not a number"),
        (CLEAN + "x,A1,NMM,4,5\n", {}, "line 62: There are 5 cells under 4 column names"),
        (CLEAN + "amine 0,,,2958\n", {}, "line 62: A yield has no condition"),
        (MERGED, {}, "line 3: This yield and 56 more have no reaction"),
        (with_yields(lambda text: f"{float(text) * 1000:.0f}"), {}, "on a scale of 0 to 100"),
        (with_yields(lambda text: f"{float(text) * 1000:,.0f}"), {}, "may mark thousands"),
        (
            with_yields(lambda text: f"{float(text) * 1.8:.0f}"),
            {"scale": "percent"},
            "on a scale of 0 to 100",
        ),
        (CLEAN, {"reaction": ""}, "Give -o reaction=COLS if these are different reactions"),
        (CLEAN, {"sheet": "Data"}, "is for a workbook"),
        (as_text([row for row in ROWS if "," not in row[2]]).replace("A3", '"A3', 1), {}, "line 5: A quote"),
        ([[*row, row[3]] for row in ROWS], {}, "2 columns named 'yield'"),
        (CLEAN.replace("A3", "A" * 1001), {}, "limit of 1,000 characters"),
        (with_yields(lambda text: "50"), {}, "needs a gap of 1"),
        (ROWS[:7], {}, "such as -o wells=3"),
        (ROWS[:1], {}, "has no yields"),
        ("", {}, "It is empty"),
        (CLEAN, {"secret": True}, "for the simulator"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 70 else "",
)
def test_refusals_name_the_cause(tmp_path, content, options, words):
    with pytest.raises(wbench.UsageError) as refusal:
        load(tmp_path, content, **options)
    assert words in str(refusal.value)


def test_table_options_need_a_table():
    with pytest.raises(wbench.UsageError, match=r"--suite FILE\.csv"):
        wbench.load_suite(table_game())


def test_an_empty_yield_is_a_missing_cell(tmp_path):
    episode = start(table_game(), save(tmp_path, with_first_yield("")))
    assert "Unavailable for R1:\nA0 | NMM" in episode.briefing.text
    well = [{"reaction": "R1", "condition": ["A0", "NMM"]}]
    for tool, arguments in (("run_plate", {"wells": well}), ("nominate", {"nominations": well})):
        assert "unavailable for R1" in episode.call(tool, arguments).text
    without_row, as_zero = (load(tmp_path, rows) for rows in ([HEADER, *BODY[1:]], with_first_yield("0")))
    assert open_lab(as_zero, 0).baseline < open_lab(without_row, 0).baseline
    assert episode.spec.puzzle == without_row


@pytest.fixture
def log(caplog, monkeypatch):
    """The command line, which other tests run, keeps the logger's messages to itself."""
    monkeypatch.setattr(logging.getLogger("wbench"), "propagate", True)
    caplog.set_level(logging.INFO, "wbench")
    return caplog


def test_clipping_and_duplicates_are_counted(tmp_path, log):
    rows = [*with_first_yield("\N{MINUS SIGN}3"), [*BODY[0][:3], "120"]]
    episode = start(table_game(), save(tmp_path, rows))
    assert "clipped to 0-100: 2; duplicate cells averaged: 1" in log.text
    assert run_plate(episode, [(0, 0), (0, 0), (0, 1)]) == [50, 50, float(BODY[1][3])]


@pytest.mark.parametrize("substrate", ["", "NA", "none"])
def test_control_wells_are_left_out_and_counted(tmp_path, log, substrate):
    controls = [[substrate, "A0", "NMM", "0.4"], [substrate, "A99", "NMM", "n.d."], [substrate, "", "", "0"]]
    assert load(tmp_path, [HEADER, *controls, *BODY]) == load(tmp_path, CLEAN)
    assert "control wells left out: 3" in log.text


def test_a_reaction_that_lacks_a_part_is_a_control_only_if_it_gives_nothing(tmp_path, log):
    rows = [
        [*HEADER, "additive"],
        *([*row, ""] for row in BODY),
        *(["", *r[1:3], "0", "x"] for r in BODY[:20]),
    ]
    assert len(load(tmp_path, rows, reaction="amine,additive").data["table"]["yields"]) == 3
    assert "control wells left out: 20" in log.text


@pytest.mark.parametrize("agent", ["bayes", "greedy", "random"])
def test_a_table_of_one_reaction_is_played_and_drawn(tmp_path, agent):
    suite, game = save(tmp_path, [row[1:] for row in ROWS[:21]]), table_game(reaction="", plates=3, wells=3)
    run = wbench.evaluate(game, agent, suite=suite, out=tmp_path / "run")
    [result], [puzzle] = run.results, run.puzzles
    assert (result.ending, result.verdicts[0].score["wells"]) == ("nominated", 9)
    assert result.verdicts[0].details["oracle"] == max(float(row[3]) for row in BODY[:20])
    assert len(game.draw(puzzle, game.format.read(run.solution_text(result.submissions[0]), puzzle))) == 3


def test_replicates_of_one_reaction_are_averaged(tmp_path):
    stated = load(tmp_path, CLEAN, reaction="", replicates=True)
    assert stated == load(tmp_path, [row[1:] for row in ROWS], reaction="")
    assert stated.data["table"]["yields"][0][0] == pytest.approx(fmean(float(row[3]) for row in BODY[::20]))


def load_workbook(folder, sheets, merged=(), **options):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append([float(cell) if cell.replace(".", "").isdecimal() else cell for cell in row])
    for cells in merged:
        sheet.merge_cells(cells)
    workbook.save(folder / "screen.xlsx")
    [puzzle] = wbench.load_suite(table_game(**options), folder / "screen.xlsx")
    return puzzle


def test_a_workbook_gives_the_same_puzzle(tmp_path):
    numbered = [[cell.replace("A", "") for cell in row] for row in ROWS]
    sheets = {"Notes": [["yield", "by HPLC"]], "Data": [["Screen 4"], [], *(["", *row] for row in numbered)]}
    assert load_workbook(tmp_path, sheets) == load(tmp_path, numbered)
    assert load_workbook(tmp_path, {"Data": MERGED}, ["A2:A21", "A22:A41", "A42:A61"]) == load(
        tmp_path, CLEAN
    )


def test_a_workbook_s_refusals_name_the_cause(tmp_path):
    sheets = {"Old": with_first_yield("trace"), "New": ROWS}
    assert load_workbook(tmp_path, sheets, sheet="New") == load(tmp_path, CLEAN)
    for options, words in [
        ({}, "sheets 'Old', 'New'. Choose one with -o sheet=NAME"),
        ({"sheet": "Old"}, "line 2: The yield 'trace'"),
        ({"sheet": "new"}, "Did you mean 'New'"),
        ({"yield": "area"}, "no column 'area'. Its columns: amine"),
    ]:
        with pytest.raises(wbench.UsageError, match=words):
            load_workbook(tmp_path, sheets, **options)
    with pytest.raises(wbench.UsageError, match="cannot be read as a workbook"):
        wbench.load_suite(table_game(), save(tmp_path, CLEAN).replace(tmp_path / "screen.xlsx"))


def test_names_that_differ_in_case_alone_get_a_warning(tmp_path, log):
    load(tmp_path, CLEAN.replace("NMM", "nmm", 1))
    assert "'nmm' and 'NMM' in the column 'base' count as different" in log.text


def test_a_small_table_has_a_plate_for_each_reaction_and_exact_scores(tmp_path):
    episode = start(table_game(), save(tmp_path, [*ROWS, ["rare", "A0", "NMM", "99"]]))
    assert episode.briefing.data["sheet"]["plates"] == 3
    yields = [[float(row[3]) for row in BODY[first : first + 20]] for first in (0, 20, 40)]
    verdict = nominate(episode, [(reaction, row.index(max(row))) for reaction, row in enumerate(yields)])
    assert (verdict.details["score"], verdict.details["menu_size"]) == (100, 20)
    assert verdict.score["mean_yield"] == pytest.approx(fmean(map(max, yields)), abs=1e-3)


def test_repeats_draw_other_reactions_with_a_gap(tmp_path):
    flat = [[f"flat {number}", *row[1:3], "50"] for number in range(24) for row in BODY[:20]]
    puzzle = load(tmp_path, table_rows(4) + flat)
    labs = [open_lab(puzzle, seed) for seed in range(30)]
    assert len({tuple(lab.sheet.reactions) for lab in labs}) == 30
    assert all(len(lab.yields) == 12 and lab.oracle - lab.baseline >= 1 for lab in labs)


def test_noise_is_an_option(tmp_path):
    path = save(tmp_path, ROWS)
    assert len(set(run_plate(start(table_game(noise=True), path), [(0, 0)] * 8))) > 4
    assert (table_game(noise=False).variant, table_game(noise=True).variant) == ("", "noise")


def test_costs_and_labels(tmp_path):
    extra = ([*row, str(int(row[1][1]) + 1), f"{row[0]} SMILES", row[2].lower()] for row in BODY)
    rows = [[*HEADER, "price", "structure", "short"], *extra]
    episode = start(table_game(cost="price", labels="structure,short"), save(tmp_path, rows))
    assert all(words in episode.briefing.text for words in ("| amine 0 SMILES", "NMM | nmm", "A9 | NMM | 10"))
    assert nominate(episode, [(0, 0), (1, 2)]).score["recipe_cost"] == pytest.approx(
        (1 + 2 + 10) / 3, abs=1e-3
    )
    with pytest.raises(wbench.UsageError, match="is no label"):
        load(tmp_path, [[*row, f"{row[3]} id"] for row in ROWS], labels="yield id")
    rows[1][4] = "1,250"
    with pytest.raises(wbench.UsageError, match="thousands or decimals"):
        load(tmp_path, rows, cost="price")


def test_levels_may_be_numbers_or_differ_in_case_alone(tmp_path):
    text = CLEAN.replace(",A", ",").replace("NMM", "c1ccccc1").replace('"2,6-lutidine"', "C1CCCCC1")
    episode = start(table_game(), save(tmp_path, text))
    plate = [{"reaction": "R1", "condition": [0, solvent]} for solvent in ("c1ccccc1", "C1CCCCC1")]
    readings = episode.call("run_plate", {"wells": plate}).data["readings"]
    assert [reading["yield"] for reading in readings] == [float(row[3]) for row in BODY[:2]]


@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.text(',;"\n\0%-e9 x', max_size=3)), max_size=3))
def test_any_edit_is_refused_or_playable(tmp_path_factory, edits):
    text = CLEAN
    for position, edit in edits:
        text = text[:position] + edit + text[position + 1 :]
    try:
        episode = start(table_game(), save(tmp_path_factory.getbasetemp(), text))
    except wbench.UsageError as refusal:
        assert "screen.csv" in str(refusal)
    else:
        assert nominate(episode, []).details["score"] < 0


@pytest.mark.parametrize(
    ("name", "reaction", "conditions", "baseline", "oracle"),
    [
        ("amide_anilines", "nucleophile_name", "activator_name,base_name,solvent_name", 41.285, 57.322),
        (
            "suzuki",
            "electrophile_smiles,nucleophile_smiles",
            "ligand_smiles,base_smiles,solvent_smiles",
            73.308,
            89.995,
        ),
    ],
)
def test_real_tables(shared, name, reaction, conditions, baseline, oracle):
    game = ReactionLab.configure({"reaction": reaction, "conditions": conditions})
    details = nominate(start(game, shared / "reaction_lab" / "data" / f"{name}.csv"), []).details
    assert (details["baseline"], details["oracle"]) == pytest.approx((baseline, oracle), abs=1e-3)


def test_the_real_table_of_six_recipes_needs_a_small_budget(shared, tmp_path):
    options = {"reaction": "sub_1_smiles,sub_2_smiles", "conditions": "condition_id", "scale": "fraction"}
    suite = shared / "reaction_lab" / "data" / "amide_six_recipes.csv"
    with pytest.raises(wbench.UsageError, match="-o wells=3"):
        wbench.load_suite(ReactionLab.configure(options), suite)
    options["wells"] = 3
    run = wbench.evaluate("reaction_lab", suite=suite, game_options=options, repeats=3, out=tmp_path / "run")
    assert [result.ending for result in run.results] == ["nominated"] * 3


@pytest.mark.parametrize("option", [{"noise": "false"}, {"noise": "true"}, {"yield": "purity"}])
def test_the_simulator_refuses_the_options_of_a_table(option):
    with pytest.raises(wbench.UsageError, match="A table's options need --suite FILE"):
        ReactionLab.configure(option).puzzles("broad")
