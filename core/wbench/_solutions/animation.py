"""A game's trace as an animated GIF."""

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING

from wbench._contract.errors import UsageError
from wbench._contract.records import Image, Trace

if TYPE_CHECKING:
    from PIL.Image import Image as Bitmap

MAX_FRAMES = 1_000
_MAX_SIDE_PIXELS = 1_400  # Pillow holds every frame until it writes the file.
_FRAME_MS, _LAST_FRAME_MS = 120, 2_000
_FRAMES_SAMPLED_FOR_COLOURS = 4
# resvg knows one font for each generic family, and draws no text if that one is missing.
_FAMILIES = {
    "monospace": "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', 'Noto Sans Mono', 'Courier New'",
    "sans-serif": "Arial, Helvetica, 'Liberation Sans', 'DejaVu Sans', 'Noto Sans'",
    "serif": "'Times New Roman', 'Liberation Serif', 'DejaVu Serif', 'Noto Serif'",
}
_ANY_FONT = f"{_FAMILIES['sans-serif']}, {_FAMILIES['monospace']}"
_FONT_STYLES = f"svg {{font-family: {_ANY_FONT}}}" + "".join(
    f'[font-family="{generic}"] {{font-family: {fonts}, {_ANY_FONT}}}' for generic, fonts in _FAMILIES.items()
)
_ONE_LETTER = b'<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"><text y="15">A</text></svg>'


def gif(trace: Trace) -> bytes:
    """The frames over their board, in a loop that rests on the last."""
    from PIL import Image as Pillow

    if (
        trace.board.media_type == "image/svg+xml"
        and not _bitmap(Image(_ONE_LETTER, "image/svg+xml")).getbbox()
    ):
        raise UsageError(
            "No font was found for the picture's text. Install DejaVu, Liberation or Noto fonts."
        )
    board = _bitmap(trace.board)
    board = Pillow.alpha_composite(Pillow.new("RGBA", board.size, "white"), board)

    def scene(frame: Image) -> "Bitmap":
        whole = Pillow.alpha_composite(board, _bitmap(frame).resize(board.size)).convert("RGB")
        whole.thumbnail((_MAX_SIDE_PIXELS, _MAX_SIDE_PIXELS))
        return whole

    # With one palette and no dithering, what stands still neither flickers nor adds to the file.
    stride = max(1, len(trace.frames) // _FRAMES_SAMPLED_FOR_COLOURS)
    palette = _palette_of([scene(frame) for frame in trace.frames[::-stride]])
    scenes: Iterator[Bitmap] = (
        scene(frame).quantize(palette=palette, dither=Pillow.Dither.NONE) for frame in trace.frames
    )
    durations = [_FRAME_MS] * (len(trace.frames) - 1) + [_LAST_FRAME_MS]
    file = io.BytesIO()
    next(scenes).save(file, "GIF", save_all=True, append_images=scenes, duration=durations, loop=0)
    return file.getvalue()


def _bitmap(image: Image) -> "Bitmap":
    import resvg_py
    from PIL import Image as Pillow

    data = image.data
    if image.media_type == "image/svg+xml":
        data = resvg_py.svg_to_bytes(data.decode(), style_sheet=_FONT_STYLES)
    return Pillow.open(io.BytesIO(data)).convert("RGBA")


def _palette_of(scenes: list["Bitmap"]) -> "Bitmap":
    from PIL import Image as Pillow

    width, height = scenes[0].size
    sheet = Pillow.new("RGB", (width, height * len(scenes)))
    for row, scene in enumerate(scenes):
        sheet.paste(scene, (0, row * height))
    return sheet.quantize(method=Pillow.Quantize.FASTOCTREE)
