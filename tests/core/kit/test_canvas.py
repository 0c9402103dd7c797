import io
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from wbench.kit import Box, Canvas, Group, Label, Line, Polygon, RawSvg, disc

RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)
SHAPES = [
    Group(10, 10, [Box(0, 0, 10, 10, "#ff0000")]),
    disc((50, 50), 10, "#00ff00"),
    Line([(0, 90), (99, 90)], "#0000ff", 4),
    Polygon([(70, 0), (99, 0), (99, 30)], "#ffffff80"),
]


@pytest.mark.parametrize("oversampling", [1, 2])
def test_a_png_has_each_shape_in_its_place(oversampling):
    picture = Image.open(io.BytesIO(Canvas(100, 100, SHAPES, "#000000").png("", oversampling).data))
    expected = {(10, 10): RED, (19, 19): RED, (20, 20): BLACK, (50, 50): GREEN, (41, 41): BLACK}
    expected |= {(5, 90): BLUE, (95, 5): (128, 128, 128)}
    assert picture.size == (100, 100)
    assert {point: picture.getpixel(point) for point in expected} == expected


def test_an_svg_has_an_element_for_each_shape():
    root = ElementTree.fromstring(Canvas(100, 80, [*SHAPES, RawSvg("<circle/>")]).svg("", zoom=0.5).data)
    tags = [element.tag.partition("}")[2] for element in root]
    assert tags == ["title", "style", "g", "rect", "polyline", "polygon", "circle"]
    assert (root.get("width"), root.get("viewBox")) == ("50", "0 0 100 80")


def test_any_text_stays_text():
    text = "</text><script>&\x00\ud800\uffff"
    canvas = Canvas(50, 50, [Label(5, 5, text)])
    title, _, label = ElementTree.fromstring(canvas.svg(text).data)
    assert title.text == label.text == "</text><script>&\\x00\\ud800"
    assert canvas.png(text).data != Canvas(50, 50, []).png(text).data


def test_raw_svg_is_not_silently_left_out_of_a_png():
    with pytest.raises(TypeError, match="RawSvg"):
        Canvas(9, 9, [RawSvg("<circle/>")]).png("")


def test_importing_the_kit_loads_nothing_heavy():
    script = "import sys, wbench.kit; print({'numba', 'numpy', 'PIL', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
