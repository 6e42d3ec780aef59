// Draws each plot of the trend when it comes into view.
"use strict";

const DATA = JSON.parse(document.getElementById("plot-data").textContent);
const COLOURS = { dot: "#1660a8", level: "#5b6675", pass: "#1a7336", fail: "#b91f24", other: "#8f5c00" };
const MOST_TICKS = 12;
const MOST_LETTERS = 18;

// Plotly reads markup in every text.
const plain = (text) => text.replace(/[&<>%]/g, (letter) => `&#${letter.charCodeAt(0)};`);
const short = (text) => (text.length > MOST_LETTERS ? `…${text.slice(1 - MOST_LETTERS)}` : text);
const NAMES = DATA.builds.map(plain);
const every = Math.ceil(NAMES.length / MOST_TICKS);
const ticks = [...NAMES.keys()].filter((build) => (NAMES.length - 1 - build) % every === 0);

function dots(builds, y, extra) {
  const text = builds.map((build) => NAMES[build]);
  return { x: builds, y, text, mode: "markers", hovertemplate: "%{text}: %{y}<extra></extra>", ...extra };
}

function ofValue({ values, levels, unit, outliers, moves }) {
  const builds = [...values.keys()].filter((build) => values[build] !== null);
  const symbol = builds.map((build) => (outliers.includes(build) ? "x" : "circle"));
  const marker = { color: COLOURS.dot, symbol, size: builds.length > 100 ? 3 : 7 };
  const line = { y: levels, mode: "lines", connectgaps: true, hoverinfo: "skip", line: { color: COLOURS.level, width: 1 } };
  const shapes = moves.map((move) => ({
    type: "rect",
    layer: "below",
    x0: move.build - 0.5,
    x1: move.last_build + 0.5,
    yref: "paper",
    y0: 0,
    y1: 1,
    fillcolor: move.worse ? COLOURS.fail : COLOURS.pass,
    opacity: 0.12,
    line: { width: 0 },
  }));
  const formats = { fraction: { tickformat: ".3~%" }, IOPS: { tickformat: ",.0f" }, "": {} };
  const yaxis = formats[unit] ?? { tickformat: ".3~s", ticksuffix: plain(unit) };
  return [[line, dots(builds, builds.map((build) => values[build]), { marker })], { yaxis, shapes }];
}

function ofTest(outcomes) {
  const builds = [...outcomes.keys()].filter((build) => outcomes[build]);
  const y = builds.map((build) => outcomes[build]);
  const marker = { color: y.map((outcome) => COLOURS[outcome] ?? COLOURS.other), size: 8 };
  return [[dots(builds, y, { marker })], { yaxis: { type: "category", categoryorder: "category ascending" } }];
}

function ofWear(which) {
  const percent = {
    counter: (wear) => wear.wear_used_percent,
    written: (wear) => wear.written_bytes.map((bytes) => wear.rated_bytes && (100 * bytes) / wear.rated_bytes),
  }[which];
  const lines = DATA.wear.map((wear) => dots(wear.builds, percent(wear), { mode: "lines+markers", name: plain(wear.serial) }));
  return [lines, { yaxis: { rangemode: "tozero", ticksuffix: " %" }, showlegend: lines.length <= 8 }];
}

const KINDS = { values: (at) => ofValue(DATA.values[at]), tests: (at) => ofTest(DATA.tests[at]), wear: ofWear };

function draw(element) {
  if (element.data) return;
  const [kind, which] = element.dataset.plot.split("-");
  const [lines, layout] = KINDS[kind](which);
  const ticktext = ticks.map((build) => plain(short(DATA.builds[build])));
  const xaxis = { tickvals: ticks, ticktext, range: [-0.6, NAMES.length - 0.4], zeroline: false, automargin: true };
  const common = { xaxis, showlegend: false, margin: { t: 8, r: 56, b: 30, l: 60 }, font: { size: 11 } };
  Plotly.newPlot(element, lines, { ...common, ...layout }, { responsive: true, displayModeBar: false });
}

const observer = new IntersectionObserver((seen) => seen.forEach((each) => each.isIntersecting && draw(each.target)));
document.querySelectorAll(".plot").forEach((element) => observer.observe(element));
const unfolded = () => [...document.querySelectorAll(".plot")].filter((it) => !it.closest("details:not([open])"));
window.addEventListener("beforeprint", () => unfolded().forEach(draw));
unfolded().slice(0, 8).forEach(draw);
