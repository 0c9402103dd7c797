"""One picture, as SVG for people and as PNG for models."""

from collections.abc import Sequence

import attrs

from wbench._contract.records import Image
from wbench.kit._shapes import Box, Shape, TextStyle
from wbench.kit._svg import elements, xml_text


@attrs.frozen
class Canvas:
    """Shapes, drawn in order. Units are pixels from the top left, and colours are `#rrggbb` or `#rrggbbaa`.

    Attributes:
        background: With None, an SVG is transparent, as a trace's frames must be, and a PNG is white.
    """

    width: float
    height: float
    shapes: Sequence[Shape]
    background: str | None = None
    text: TextStyle = TextStyle()

    def svg(self, caption: str, zoom: float = 1) -> Image:
        """The picture as SVG, shown at `zoom` times its size."""
        text = self.text
        markup = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width * zoom:g}" '
            f'height="{self.height * zoom:g}" viewBox="0 0 {self.width:g} {self.height:g}" '
            f'font-family="{text.font}" font-size="{text.size:g}" fill="{text.colour}" '
            f'text-anchor="{text.anchor}" stroke-linejoin="round"><title>{xml_text(caption)}</title>'
            f"<style>text{{white-space:pre}}</style>{elements(self._layers(), text)}</svg>"
        )
        return Image(markup.encode(), "image/svg+xml", caption)

    def png(self, caption: str, oversampling: int = 2) -> Image:
        """The picture as PNG. An `oversampling` of 1 is quicker, and leaves edges jagged."""
        from wbench.kit._png import paint

        data = paint(self.width, self.height, self._layers(), self.text, oversampling)
        return Image(data, "image/png", caption)

    def _layers(self) -> Sequence[Shape]:
        if self.background is None:
            return self.shapes
        return [Box(0, 0, self.width, self.height, self.background), *self.shapes]
