// Values as a reader sees them.

const formats = new Map();

/** Rounds as Python does at the terminal: the exact binary value, with a tie going to the even digit. */
function rounded(value, least, most) {
  const key = `${least}-${most}`;
  if (!formats.has(key)) {
    const digits = { minimumFractionDigits: least, maximumFractionDigits: most };
    formats.set(
      key,
      new Intl.NumberFormat("en-US", { ...digits, roundingMode: "halfEven", signDisplay: "negative" }),
    );
  }
  return formats.get(key).format(value.toFixed(100));
}

export const number = (value, decimals = 1) => (value == null ? "" : rounded(value, 0, decimals));
export const fixed = (value, decimals = 1) => (value == null ? "" : rounded(value, decimals, decimals));

/** With two significant digits at least, so that a small value is not shown as zero. */
export function significant(value) {
  const decimals = value ? 1 - Math.floor(Math.log10(Math.abs(value))) : 1;
  return fixed(value, Math.min(Math.max(decimals, 1), 12));
}

/** Plotly reads tags and entities in its labels. */
export const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export function interval({ low, high }) {
  return low == null ? "" : `${fixed(low)} to ${fixed(high)}`;
}

export function withInterval(estimate) {
  return fixed(estimate.mean) + (estimate.low == null ? "" : ` (${interval(estimate)})`);
}

/** A published cost is known only to the cent. */
function dollars(value, isPublished) {
  return `$${fixed(value, value >= 1 || isPublished ? 2 : 4)}`;
}

/** A cost that is partly unknown shows as a lower bound. */
export function price({ cost, least_cost, is_published }, unknown = "unknown") {
  if (cost != null) return dollars(cost, is_published);
  return least_cost ? `at least ${dollars(least_cost)}` : unknown;
}

/** A failed request may be billed without any count of tokens. */
export const isBilled = ({ tokens, cost }) => tokens > 0 || cost !== 0;

export function clock(seconds) {
  if (seconds < 60) return `${number(seconds, seconds < 1 ? 2 : 1)} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

export function score(values) {
  return values ? values.map((value) => number(value).replaceAll(",", "")).join("/") : "no score";
}

export function puzzleTitle(puzzle) {
  return puzzle.name ? `${puzzle.name} (${puzzle.id})` : puzzle.id;
}
