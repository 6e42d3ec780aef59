// The colour and the mark of each run, and of each cause of a stall.
const RUN_COLOURS = [
  "#1660a8", "#e08a1e", "#2a9d8f", "#8e5ab5", "#7a7f87", "#c2569a", "#6b8e23", "#56b4e9", "#8c564b", "#1c2430",
];
const LIMIT_COLOUR = "#b91f24";
const CAUSES = {
  drive: { symbol: "triangle-down", color: "#b91f24" },
  host: { symbol: "square", color: "#5b6675" },
  unknown: { symbol: "diamond", color: "#8f5c00" },
};
// Other runs have larger, open marks, so that they show around this run's dots where the values agree.
const OPEN_MARKS = [
  ["circle-open", "○"], ["square-open", "□"], ["diamond-open", "◇"], ["triangle-up-open", "△"],
  ["triangle-down-open", "▽"], ["x-thin-open", "×"], ["cross-thin-open", "+"],
];

const colour = (run) => RUN_COLOURS[run] ?? `hsl(${Math.round((run * 137.5) % 360)}, 65%, ${run % 2 ? 35 : 55}%)`;
const markOf = (run) => (run ? OPEN_MARKS[(run - 1) % OPEN_MARKS.length] : ["circle", "●"]);
const runName = (run) => (run ? `Run ${run + 1}` : "This run");

function marker(run, points) {
  const size = points > 300 ? 3 : 5;
  return { color: colour(run), symbol: markOf(run)[0], size: run ? size + 3 + Math.min(run, 9) / 2 : size };
}

