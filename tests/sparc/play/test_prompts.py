"""The official prompts, against the `sparc-puzzle` package."""

import io

import pytest
from PIL import Image

from tests.sparc.boards import episode, read_lines
from wbench import Episode, EpisodeSpec
from wbench_sparc import Sparc
from wbench_sparc.formats.records import read_record

pytestmark = pytest.mark.full
prompts = pytest.importorskip("sparc.prompts")

MODES = [{}, {"mode": "step"}, {"mode": "step", "backtracking": True}]
SETTINGS = [
    mode | {"picture": picture, "prompt": prompt}
    for mode in MODES
    for picture in ("none", "labelled")
    for prompt in ("official", "paper")
] + [{"picture": "plain", "prompt": "prompt_engineering"}]


def prompt_name(played):
    return played.judge().result.records["prompt"][0]


def test_every_official_prompt_can_be_chosen():
    assert sorted(prompt_name(episode(**options)) for options in SETTINGS) == sorted(
        prompts.AVAILABLE_PROMPTS
    )


@pytest.mark.parametrize("style", ["plain", "marked", "coordinates", "labelled"])
def test_official_pictures_show_the_line(style):
    played = episode(mode="step", picture=style, prompt="official")
    before, after = played.briefing.images[0].data, played.reply("right").images[0].data
    assert Image.open(io.BytesIO(after)).format == "PNG"
    assert before != after


@pytest.mark.parametrize("options", SETTINGS)
def test_real_puzzles_get_the_packages_own_words(shared, options):
    for entry in read_lines(shared / "sparc/puzzles-test.jsonl")[:10]:
        played = Episode(EpisodeSpec(Sparc.configure(options), read_record(entry)))
        expected = prompts.get_prompt(prompt_name(played), entry)
        assert played.instructions == expected["system"]
        assert expected["user"] in (None, played.briefing.text)
