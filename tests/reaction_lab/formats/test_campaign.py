from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wbench
from tests.reaction_lab.labs import nominate, run_plate, save, start, table_game, table_rows
from wbench_reaction_lab import ReactionLab


def played(game=None, suite=None):
    episode = start(game, suite)
    run_plate(episode, [(0, 0), (1, 5), (1, 5)])
    verdict = nominate(episode, [(0, 0), (2, 7)])
    [text] = episode.judge().files.values()
    return text, verdict, episode.spec.puzzle


def verify(folder, text, **flags):
    path = folder / "mine.toml"
    path.write_bytes(text.encode())
    [verified] = wbench.verify(path, **flags)
    return verified.verdict


@pytest.mark.parametrize(
    "game", [ReactionLab(), ReactionLab(plates=3, wells=4), ReactionLab(secret=True).settled()]
)
@pytest.mark.parametrize("suite", ReactionLab.suites)
def test_a_file_alone_gives_the_same_verdict(tmp_path, game, suite):
    text, verdict, _ = played(game, suite)
    assert verify(tmp_path, text) == verdict
    assert verify(tmp_path, "\ufeff# Mine\n" + text.replace("\n", " \r\n")) == verdict


def test_a_shared_file_verifies_only_with_its_secret_seed(tmp_path):
    game = ReactionLab(secret_seed=8_675_309_123)
    text, verdict, puzzle = played(game)
    shared = game.redact(puzzle, text)
    assert str(puzzle.data["seed"]) not in shared
    assert verify(tmp_path, shared, game=game) == verdict
    for flags in ({}, {"game": ReactionLab(secret_seed=1)}):
        assert "with the secret_seed in its run.json" in verify(tmp_path, shared, **flags).message


def test_a_typed_file_needs_only_the_game_the_puzzle_and_a_seed(tmp_path):
    verdict = verify(tmp_path, "game='reaction_lab'\npuzzle='anilines-40'\nseed=1\n")
    assert (verdict.status, verdict.details["unassigned"]) == ("passed", 12)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("wells = 8", "wells = 2", "Plate 1: 3 wells are past the limit of 2"),
        ("plates = 12", "plates = 1000", "limit of 960"),
        ("plates = 12", "plates = true", "plates must be a whole number"),
        ("\nseed = ", "\nseed = -", "seed must be a whole number"),
        ("\nseed = ", "\n# ", "seed is missing"),
        ("\nseed = ", "\ninstance_seed = 1\nseed = ", "no other puzzle has it"),
        ("broad-01", "broad-secret-01", "needs the key instance_seed"),
        ("broad-01", "narrow-01", "Unknown puzzle"),
        ("nominations", "nomination", "Did you mean 'nominations'"),
        ('"R3"', '"R1"', "R1 is nominated twice"),
        ('"R2"', '"R99"', "Plate 1: Well 2: The sheet has no reaction"),
        ('"R2"', "2", "Plate 1, entry 2"),
        ('"R2"', "R2", "line 16"),
        ("[[plate]]", "[plate]", "[[plate]]"),
        pytest.param("wells = [", "wells = " + "[" * 5000, "nested", id="deep"),
    ],
)
def test_a_broken_file_is_illegal(tmp_path, old, new, words):
    verdict = verify(tmp_path, played()[0].replace(old, new))
    assert verdict.status == "illegal" and words in verdict.message


def test_a_file_is_not_scored_on_another_puzzle(tmp_path):
    verdict = verify(tmp_path, played()[0], game="reaction_lab", puzzle="broad-02")
    assert verdict.reason == "other_puzzle"


def test_a_table_campaign_needs_its_table(tmp_path):
    rows = table_rows(20)
    suite = save(tmp_path, rows)
    text, verdict, _ = played(table_game(), suite)
    assert "--suite FILE.csv" in verify(tmp_path, text).message
    assert verify(tmp_path, text, game=table_game(), suite=suite) == verdict
    rows[1][3] = "1.5"
    assert verify(tmp_path, text, game=table_game(), suite=save(tmp_path, rows)).reason == "other_puzzle"


@given(st.data())
def test_any_edit_gives_a_verdict(data):
    text, _, puzzle = played()
    first = data.draw(st.integers(0, len(text)))
    edit = data.draw(st.text('[]{}",=.\n\\-09aR', max_size=4) | st.text(max_size=3))
    text = text[:first] + edit + text[first + data.draw(st.integers(0, 30)) :]
    assert wbench.verify_text(ReactionLab(), puzzle, text).status in ("passed", "illegal")


def words_drawn(game, puzzle, text):
    images = game.draw(puzzle, text and game.format.read(text, puzzle))
    return ["|".join(ElementTree.fromstring(image.data).itertext()) for image in images]


def test_pictures_show_the_plates_the_score_and_the_nominations():
    text, verdict, puzzle = played()
    plates, by_wells, by_cost, nominations = words_drawn(ReactionLab(), puzzle, text)
    assert plates.count("|R2|") == 2
    assert "Wells" in by_wells and "Recipe cost" in by_cost
    assert all(f"Nominations: {verdict.details['score']:.1f}" in chart for chart in (by_wells, by_cost))
    assert nominations.count("not nominated") == 10
    assert "R12" in words_drawn(ReactionLab(), puzzle, None)[0]


def test_a_table_s_names_stay_text(tmp_path):
    name = "</text><script>\"\\&'é\U0001f9ea"
    rows = [
        [cell.replace("NMM", name + "\x1b\uffff").replace("amine ", name) for cell in row]
        for row in table_rows()
    ]
    text, verdict, puzzle = played(table_game(), save(tmp_path, rows))
    assert verdict.status == "passed"
    assert all(name in words for words in words_drawn(table_game(), puzzle, text)[::2])
