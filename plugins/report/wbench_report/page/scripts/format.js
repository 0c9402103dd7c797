// Values as a reader sees them.

export function number(value, decimals = 1) {
  return value == null ? "" : value.toLocaleString("en-US", { maximumFractionDigits: decimals });
}

export function fixed(value) {
  return value.toLocaleString("en-US", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
}

export function interval({ low, high }) {
  return low == null ? "" : `${fixed(low)} to ${fixed(high)}`;
}

export function withInterval(estimate) {
  return fixed(estimate.mean) + (estimate.low == null ? "" : ` (${interval(estimate)})`);
}

function dollars(value) {
  return `$${value.toFixed(value >= 0.1 || value === 0 ? 2 : 4)}`;
}

/** A cost that is partly unknown shows as a lower bound. */
export function price({ cost, least_cost }, unknown = "unknown") {
  if (cost != null) return dollars(cost);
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
  return values ? values.map((value) => +value.toFixed(2)).join("/") : "no score";
}

export function puzzleTitle(puzzle) {
  return puzzle.name ? `${puzzle.name} (${puzzle.id})` : puzzle.id;
}
