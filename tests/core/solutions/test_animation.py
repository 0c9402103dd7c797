import io

import pytest
from PIL import Image, ImageSequence

import wbench
from tests.report import drawn
from wbench._solutions import animation


@pytest.fixture
def solution(plugin, tmp_path):
    plugin(drawn.Hooks)
    (tmp_path / "sum.txt").write_text("SUM 12 = 3 + 4 + 5\n")
    return "sum.txt"


def frames_of(file):
    with Image.open(file) as gif:
        return [(frame.convert("RGB"), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]


def test_any_game_with_a_trace_gets_a_gif_that_rests_on_its_last_frame(cli, solution, tmp_path):
    result = cli("show", solution, "--out", "sum.GIF")
    assert (result.stdout, result.stderr) == ("Drew sum.GIF: 4 frames. Total 12\n", "")
    frames = frames_of(tmp_path / "sum.GIF")
    assert [duration for _, duration in frames] == [120, 120, 120, 2000]
    assert len({frame.tobytes() for frame, _ in frames}) == 4  # They differ only in their text.
    assert "File exists" in cli("show", solution, "--out", "sum.GIF").stderr


def test_a_gif_that_is_cut_short_says_so(cli, solution, tmp_path):
    assert "The run goes on" in cli("show", solution, "--out", "sum.gif", "--frames", 3).stderr
    assert len(frames_of(tmp_path / "sum.gif")) == 3


def test_png_frames_lie_over_their_board_one_at_a_time():
    def png(background, dot=None):
        picture, file = Image.new("RGBA", (2, 1), background), io.BytesIO()
        if dot is not None:
            picture.putpixel((dot, 0), (255, 0, 0, 255))
        picture.save(file, "PNG")
        return wbench.Image(file.getvalue())

    gif = animation.gif(wbench.Trace(png("blue"), (png(0, dot=0), png(0, dot=1))))
    pixels = [[frame.getpixel((x, 0)) for x in (0, 1)] for frame, _ in frames_of(io.BytesIO(gif))]
    assert pixels == [[(255, 0, 0), (0, 0, 255)], [(0, 0, 255), (255, 0, 0)]]


def test_without_a_font_no_gif_is_written_that_lacks_its_text(cli, solution, tmp_path, monkeypatch):
    import resvg_py

    render = resvg_py.svg_to_bytes
    monkeypatch.setattr(
        resvg_py, "svg_to_bytes", lambda svg, **more: render(svg, **more, skip_system_fonts=True)
    )
    assert "No font was found" in cli("show", solution, "--out", "sum.gif").stderr
    assert not (tmp_path / "sum.gif").exists()


def test_only_a_solution_of_a_game_with_a_trace_is_animated(sums, cli, tmp_path):
    (tmp_path / "sum.txt").write_text("SUM 12 = 12\n")
    assert "records no trace" in cli("show", "sum.txt", "--out", "a.gif").stderr
    assert "there is no file p.1" in cli("show", "p.1", "--game", "sums", "--out", "a.gif").stderr


@pytest.mark.full
@pytest.mark.parametrize(("game", "file"), [("tis100", "00150.txt"), ("spacechem", "sensing_3.txt")])
def test_the_bundled_games_are_animated(cli, tmp_path, game, file):
    cli("show", wbench.registry().game(game).examples / file, "--out", "a.gif", "--frames", 8)
    assert len({frame.tobytes() for frame, _ in frames_of(tmp_path / "a.gif")}) == 8
