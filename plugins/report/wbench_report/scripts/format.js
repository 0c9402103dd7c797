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

export function dollars(value) {
  return value == null ? "unknown" : `$${value.toFixed(value >= 0.1 || value === 0 ? 2 : 4)}`;
}

export function clock(seconds) {
  if (seconds < 60) return `${number(seconds, seconds < 1 ? 2 : 1)} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function score(values) {
  return values ? values.map((value) => +value.toFixed(2)).join("/") : "no score";
}

export function puzzleTitle(puzzle) {
  return puzzle.name ? `${puzzle.name} (${puzzle.id})` : puzzle.id;
}
