// A chart as a file. The page's key and the runs' marks are HTML, so the file gets them as text of its own.

import { button, download, failure, h } from "report/dom.js";
import { plain } from "report/format.js";
import { bytesOf } from "report/packs.js";

const WIDTH = 900;
const LINE_HEIGHT = 18;
const TITLE_HEIGHT = 44;
const AXIS_HEIGHT = 62;
const SIDE_MARGIN = 70;
const PNG_SCALE = 2;
const LONGEST_LINE = /\S.{0,99}(?=\s|$)|\S{100}/g;
const COLOUR = /#[0-9a-f]{6}\b/g;
const SERIES = [0, 1, 2, 3, 4, 5, 6].map((index) => `series-${index}`);
const PALETTE = ["paper", "grid", "rule", "faint", "muted", "ink", "novel", ...SERIES];

export function fileButtons(element, description, keys, agents) {
  const save = async (format) => {
    const title = `${element.closest(".game").dataset.title}: ${description}`;
    const name = title
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "")
      .toLowerCase()
      .slice(0, 100);
    const figure = onWhite(standalone(element, title, keys, agents));
    const { width, height } = figure.layout;
    const scale = format === "png" ? PNG_SCALE : 1;
    const image = await Plotly.toImage(figure, { format, width, height, scale, imageDataOnly: true });
    download(`${name}.${format}`, format === "png" ? bytesOf(image) : image);
  };
  const buttons = ["svg", "png"].map((format) => {
    const saving = button(format.toUpperCase(), () =>
      save(format).catch((error) => element.after(failure(error))),
    );
    return Object.assign(saving, { ariaLabel: `Download as ${format.toUpperCase()}: ${description}` });
  });
  return h("div.chart-files", {}, buttons);
}

/** The figure in the light theme's colours on a white ground, whatever the page's theme. */
function onWhite(figure) {
  const probe = document.body.appendChild(h("div.on-white", { hidden: true }));
  const valueOf = (element, name) => getComputedStyle(element).getPropertyValue(`--${name}`);
  const light = new Map(PALETTE.map((name) => [valueOf(document.body, name), valueOf(probe, name)]));
  probe.remove();
  return JSON.parse(JSON.stringify(figure).replace(COLOUR, (colour) => light.get(colour) ?? colour));
}

function standalone(element, title, keys, agents) {
  const wrapped = (text) => text.match(LONGEST_LINE).map(plain);
  const marked = [...new Set(agents)].filter((agent) => agent.marks.length);
  const lines = [
    ...keys.flatMap(([glyph, color, label]) => {
      const [first, ...others] = wrapped(label);
      return [`<span style="color:${color}">${glyph}</span> ${first}`, ...others];
    }),
    ...marked.flatMap(({ name, marks }) => wrapped(`${name}: ${marks.join("; ")}`)),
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
      font: { ...layout.font, size: 13, color: getComputedStyle(document.body).getPropertyValue("--ink") },
      title: { text: plain(title), font: { size: 15 } },
      yaxis: { ...layout.yaxis, ticktext: layout.yaxis.wholeNames },
      margin: { l: SIDE_MARGIN, r: SIDE_MARGIN, t: TITLE_HEIGHT, b: AXIS_HEIGHT + footer },
      paper_bgcolor: "#ffffff",
      annotations: [...(layout.annotations ?? []), ...below],
    },
  };
}
