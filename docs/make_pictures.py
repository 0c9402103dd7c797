"""Draws the games and the report into docs/pictures, with wbench's own commands.

Usage: python docs/make_pictures.py. It needs chromium on PATH.
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import resvg_py
from PIL import Image, ImageOps

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "docs" / "pictures"
TILE, MARGIN = (560, 380), 12
FONT = "svg, text {font-family: 'DejaVu Sans', Arial}"
CHROMIUM_FLAGS = (
    "--headless",
    "--no-sandbox",  # It cannot run as root otherwise, and opens only our own page.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-background-networking",
    "--hide-scrollbars",
    "--virtual-time-budget=5000",
    "--window-size=1240,1000",
)
ABOVE_THE_NOTES = (0, 0, 1240, 960)
# Shipped solutions, which are shown in motion.
EXAMPLES = {
    "tis100": ROOT / "plugins/tis100/wbench_tis100/data/examples/21340.txt",
    "spacechem": ROOT / "plugins/spacechem/wbench_spacechem/data/examples/sensing_3.txt",
}
# A baseline plays these, and its solution is drawn.
PLAYED = {
    "sparc": ("--agent", "solver", "--limit", "4"),
    "reaction_lab": ("--agent", "bayes", "--limit", "1"),
}


def wbench(*arguments: object) -> None:
    subprocess.run(
        [sys.executable, "-m", "wbench", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL
    )


def draw(game: str, scratch: Path) -> Path:
    if game in EXAMPLES:
        wbench("show", EXAMPLES[game], "--frames", 60, "--out", scratch / f"{game}.gif")
        return scratch / f"{game}.gif"
    wbench("eval", "--game", game, *PLAYED[game], "--out", scratch / game)
    solution = max(path for path in (scratch / game / "solutions").rglob("*") if path.is_file())
    wbench(
        "show", solution, "--game", game, "--puzzle", solution.parent.name, "--out", scratch / f"{game}.svg"
    )
    return scratch / f"{game}.svg"


def side_by_side(pictures: list[Path]) -> Image.Image:
    width, height = (side + MARGIN for side in TILE)
    sheet = Image.new("RGB", (2 * width + MARGIN, 2 * height + MARGIN), "white")
    for place, path in enumerate(pictures):
        data = path.read_bytes()
        if path.suffix == ".svg":
            data = resvg_py.svg_to_bytes(data.decode(), zoom=2, background="white", style_sheet=FONT)
        with Image.open(io.BytesIO(data)) as picture:
            picture.seek(getattr(picture, "n_frames", 1) // 5)
            tile = ImageOps.pad(picture.convert("RGB"), TILE, Image.Resampling.LANCZOS, color="white")
        row, column = divmod(place, 2)
        sheet.paste(tile, (MARGIN + column * width, MARGIN + row * height))
    return sheet.quantize(dither=Image.Dither.NONE)


def photograph_report(scratch: Path) -> Image.Image:
    """The Pareto explorer, on a search from a shipped example."""
    wbench("eval", "--game", "tis100", "--puzzle", 21340, "--out", scratch / "example")
    wbench("improve", scratch / "example", "--steps", 200_000, "--out", scratch / "better")
    page, picture = scratch / "report.html", scratch / "report.png"
    wbench("report", scratch / "better", "--out", page)
    flags = (*CHROMIUM_FLAGS, f"--user-data-dir={scratch / 'chromium'}", f"--screenshot={picture}")
    subprocess.run(["chromium", *flags, f"{page.as_uri()}#view=pareto"], check=True, capture_output=True)
    with Image.open(picture) as taken:
        return taken.crop(ABOVE_THE_NOTES).convert("RGB").quantize(dither=Image.Dither.NONE)


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        drawn = [draw(game, Path(scratch)) for game in (*EXAMPLES, *PLAYED)]
        for path in drawn:
            (PICTURES / path.name).write_bytes(path.read_bytes())
        side_by_side(drawn).save(PICTURES / "games.png", optimize=True)
        photograph_report(Path(scratch)).save(PICTURES / "report.png", optimize=True)


if __name__ == "__main__":
    main()
