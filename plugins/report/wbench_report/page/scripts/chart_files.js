// A chart as a file. The page's key and the runs' marks are HTML, so the file gets them as text of its own.

import { button, download, failure, h } from "report/dom.js";
import { plain } from "report/format.js";

const WIDTH = 900;
const LINE_HEIGHT = 18;
const TITLE_HEIGHT = 44;
const AXIS_HEIGHT = 62;
const SIDE_MARGIN = 70;
const PNG_SCALE = 2;
const LONGEST_LINE = /\S.{0,119}(?=\s|$)|\S{120}/g;

export function fileButtons(element, description, keys) {
  const name = description
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "")
    .toLowerCase()
    .slice(0, 80);
  const save = async (format) => {
    const figure = standalone(element, description, keys);
    const { width, height } = figure.layout;
    const scale = format === "png" ? PNG_SCALE : 1;
    const image = await Plotly.toImage(figure, { format, width, height, scale, imageDataOnly: true });
    download(
      `${name}.${format}`,
      format === "png" ? Uint8Array.from(atob(image), (c) => c.charCodeAt(0)) : image,
    );
  };
  const buttons = ["svg", "png"].map((format) => {
    const saving = button(format.toUpperCase(), () =>
      save(format).catch((error) => element.after(failure(error))),
    );
    return Object.assign(saving, { ariaLabel: `Download as ${format.toUpperCase()}: ${description}` });
  });
  return h("div.chart-files", {}, buttons);
}

function standalone(element, description, keys) {
  const marks = [...element.closest(".view").querySelectorAll(".marks li")];
  const lines = [
    ...keys.map(([glyph, color, label]) => `<span style="color:${color}">${glyph}</span> ${plain(label)}`),
    ...marks.flatMap((mark) => mark.textContent.match(LONGEST_LINE).map(plain)),
  ];
  const place = {
    xref: "paper",
    yref: "paper",
    x: 0,
    y: 0,
    xanchor: "left",
    yanchor: "top",
    showarrow: false,
  };
  const below = lines.map((text, row) => ({ ...place, text, yshift: -AXIS_HEIGHT - row * LINE_HEIGHT }));
  const footer = lines.length * LINE_HEIGHT + LINE_HEIGHT;
  const { layout } = element;
  return {
    data: element.data,
    layout: {
      ...layout,
      width: WIDTH,
      height: layout.height + TITLE_HEIGHT + footer,
      title: { text: plain(description), font: { size: 15 } },
      margin: { l: SIDE_MARGIN, r: SIDE_MARGIN, t: TITLE_HEIGHT, b: AXIS_HEIGHT + footer },
      paper_bgcolor: getComputedStyle(document.body).backgroundColor,
      annotations: [...(layout.annotations ?? []), ...below],
    },
  };
}
