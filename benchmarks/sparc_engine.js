// Times the JavaScript Witness engine for sparc_solver.py: node sparc_engine.js ENGINE_FOLDER < records.jsonl
const fs = require("fs");
const path = require("path");
const vm = require("vm");

// The engine expects a page. It gets only what solving reads.
Object.assign(globalThis, { window: globalThis, namespace: (code) => code() });
Object.assign(globalThis, { LINE_NONE: 0, LINE_BLACK: 1, LINE_BLUE: 2, LINE_YELLOW: 3 });
Object.assign(globalThis, { DOT_NONE: 0, DOT_BLACK: 1, DOT_BLUE: 2, DOT_YELLOW: 3, GAP_NONE: 0, GAP_BREAK: 1, GAP_FULL: 2 });
// Its log statements are cut from the source, so that not even their arguments are computed.
const LOG_STATEMENT = /^\s*console\.(log|debug|spam|info|group|groupEnd)\(.*\)\s*$/gm;
for (const name of ["puzzle", "polyominos", "validate", "solve"]) {
  const source = fs.readFileSync(path.join(process.argv[2], "engine", `${name}.js`), "utf8");
  vm.runInThisContext(source.replace(LOG_STATEMENT, ";"));
}
for (const level of ["log", "debug", "spam", "info", "group", "groupEnd"]) console[level] = () => {};

const MARKS = { "+": {}, S: { start: true }, E: { end: "top" }, ".": { dot: DOT_BLACK }, G: { gap: GAP_BREAK } };
const TYPES = { o: "square", "*": "star", P: "poly", Y: "ylop" };

function symbol(token) {
  const [kind, color, shape] = token.split("-");
  if (kind === "N") return null;
  if (!TYPES[kind]) return { type: "triangle", color, count: "ABCD".indexOf(kind) + 1 };
  return shape ? { type: TYPES[kind], color, polyshape: shape & 0xffff } : { type: TYPES[kind], color };
}

function build(record) {
  const puzzle = new Puzzle(record.grid_size.width, record.grid_size.height);
  record.puzzle_array.forEach((row, y) =>
    row.forEach((token, x) => {
      if (x & y & 1) puzzle.grid[x][y] = symbol(token);
      else Object.assign(puzzle.grid[x][y], MARKS[token]);
    }),
  );
  return puzzle;
}

async function main() {
  const puzzles = fs.readFileSync(0, "utf8").trim().split("\n").map((line) => build(JSON.parse(line)));
  const counts = [];
  const before = process.cpuUsage();
  for (const puzzle of puzzles) counts.push((await new Promise((done) => solve(puzzle, null, done))).length);
  const { user, system } = process.cpuUsage(before);
  process.stdout.write(JSON.stringify({ seconds: (user + system) / 1e6, counts }));
}

main();
