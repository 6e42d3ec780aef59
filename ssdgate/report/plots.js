// Draws what plots.py gathered. Plotly interprets markup, so it gets only numbers and words of ours.
"use strict";

const GROUPS = JSON.parse(document.getElementById("plot-data").textContent);
const RUN_COLOURS = ["#1660a8", "#e08a1e", "#2a9d8f", "#8e5ab5", "#7a7f87", "#c2569a", "#6b8e23", "#56b4e9"];
const LIMIT_COLOUR = "#b91f24";
const CAUSES = {
  drive: { symbol: "triangle-down", color: "#b91f24" },
  host: { symbol: "square", color: "#5b6675" },
  unknown: { symbol: "diamond", color: "#8f5c00" },
};
const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};

const runBoxes = [...document.querySelectorAll("#runs input")];
const driveSwitch = document.querySelector("#drive select");
const ofChosenDrive = (each) => (each.drive ?? null) === null || each.drive === Number(driveSwitch?.value ?? 0);
const colour = (run) => RUN_COLOURS[run % RUN_COLOURS.length];
const runName = (run) => (run ? `Run ${run + 1}` : "This run");
const highest = (values, least) => values.reduce((a, b) => Math.max(a, b), least);
const lowest = (values, most) => values.reduce((a, b) => Math.min(a, b), most);
const count = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 1 });
const limitsOf = (series, kind) => series.flatMap((each) => each.limits[kind] ?? []);

function time(seconds) {
  const [factor, unit] = seconds < 1e-3 ? [1e6, "µs"] : seconds < 1 ? [1e3, "ms"] : [1, "s"];
  return `${Number((seconds * factor).toPrecision(3))} ${unit}`;
}

// A log axis has no zero, so zeros get a line of their own under the lowest decade.
function logScale(values, label, withZero) {
  const positive = values.filter((value) => value > 0);
  const top = Math.log10(highest(positive, positive[0] ?? 1));
  const bottom = Math.floor(Math.log10(lowest(positive, 10 ** top)) - 0.05);
  const zero = withZero ? 10 ** (bottom - 0.6) : null;
  const ticks = [];
  for (let power = bottom; power <= top + 0.3; power++) ticks.push(Number(`1e${power}`));
  if (ticks.length < 3) ticks.push(...ticks.flatMap((tick) => [2 * tick, 5 * tick]));
  return {
    place: (value) => (value > 0 ? value : zero),
    axis: {
      type: "log",
      range: [bottom - (withZero ? 0.8 : 0), top + Math.max(0.3, (top - bottom) / 8)],
      tickvals: withZero ? [zero, ...ticks] : ticks,
      ticktext: [...(withZero ? ["0"] : []), ...ticks.map(label)],
    },
  };
}

function linearScale(values) {
  const top = highest(values, 1);
  return { place: (value) => value, axis: { type: "linear", range: [-0.04 * top, 1.1 * top], tickformat: ",~f" } };
}

function dots(line, run, scale, label, extra = {}) {
  return {
    type: "scatter",
    mode: "markers",
    name: runName(run),
    x: line.x,
    y: line.y.map(scale.place),
    text: line.y.map(label),
    hovertemplate: "%{text} at %{x} s",
    marker: { color: colour(run), size: line.x.length > 300 ? 3 : 5 },
    ...extra,
  };
}

function plot(traces, xaxis, yaxis, { limits = [], shapes = [], empty = "Not measured" } = {}) {
  const grid = { gridcolor: "#e9ecf0", zeroline: false };
  const distinct = [...new Map(limits.filter(([value]) => value > 0))];
  const annotations = distinct.map(([value, text], index) => ({
    text,
    xref: "paper",
    x: index % 2,
    xanchor: index % 2 ? "right" : "left",
    y: yaxis.type === "log" ? Math.log10(value) : value,
    yanchor: "bottom",
    showarrow: false,
    bgcolor: "rgba(255,255,255,0.8)",
    font: { color: LIMIT_COLOUR },
  }));
  if (!traces.some((trace) => trace.x.length)) {
    annotations.push({ text: empty, xref: "paper", yref: "paper", x: 0.5, y: 0.4, showarrow: false });
  }
  const dashed = { color: LIMIT_COLOUR, width: 1, dash: "dash" };
  const lines = distinct.map(([y]) => ({ type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line: dashed }));
  const layout = {
    margin: { l: 62, r: 14, t: 8, b: 40 },
    font: { family: "system-ui, sans-serif", size: 11, color: "#5b6675" },
    showlegend: false,
    hovermode: "closest",
    // Plotly writes a zoom into the axis that it is given, and the scales are shared.
    xaxis: structuredClone({ ...grid, ...xaxis }),
    yaxis: structuredClone({ ...grid, ...yaxis }),
    shapes: [...shapes, ...lines],
    annotations,
  };
  if (traces.some((trace) => trace.yaxis === "y2")) {
    // A strip of their own, so that nobody reads the stalls as IOPS.
    layout.yaxis.domain = [0, 0.88];
    layout.yaxis2 = { ...grid, domain: [0.92, 1], range: [-1, 1], tickvals: [0], ticktext: ["stalls"], fixedrange: true };
  }
  return { traces, layout };
}

// `shown` is drawn; the scales come from `all`, so that a switch never moves them.
function tracePlots(shown, all) {
  const steadyOf = (each) => each.steady ?? each.whole;
  const values = (pick, kind) => [...all.flatMap(pick), ...limitsOf(all, kind).map(([value]) => value)];
  const rates = values((each) => each.whole.y, "iops");
  const log = logScale(rates, count, true);
  const linear = linearScale(values((each) => steadyOf(each).y, "iops"));
  const stall = logScale([0.05, ...values((each) => Object.values(each.stalls).flatMap((line) => line.y), "stall")], time);
  const latency = logScale(values((each) => [...each.latency.y, ...each.percentiles.y], "latency"), time);
  const end = highest(all.map((each) => each.duration), 1);
  const seconds = (from) => {
    const margin = (end - from) / 200;
    return { range: [from - margin, end + margin], title: { text: "seconds" }, tickformat: ",~f" };
  };
  const steadyAxis = seconds(lowest(all.map((each) => each.steadyFrom), end - 1));
  const iops = (pick, scale) => shown.map((each) => dots(pick(each), each.run, scale, (y) => `${count(y)} IOPS`));
  const stalls = (style) =>
    shown.flatMap((each) =>
      Object.entries(each.stalls)
        .filter(([, line]) => line.x.length)
        .map(([cause, line]) => dots(line, each.run, stall, (y) => `${time(y)} stall (${cause})`, style(each, cause, line))),
    );
  // With several runs, colour must tell the run; the shape still tells the cause.
  const marker = (each, cause) => ({ ...CAUSES[cause], size: 6, ...(runBoxes.length && { color: colour(each.run) }) });
  const stallMarks = stalls((each, cause, line) => ({
    yaxis: "y2",
    y: line.x.map(() => [0, -0.6, 0.6][each.run % 3]),
    marker: marker(each, cause),
  }));
  const lead = shown.slice(-1);
  const shaded = lead
    .filter((each) => each.steadyFrom)
    .map((each) => ({
      type: "rect", yref: "y domain", y0: 0, y1: 1, x0: each.steadyFrom, x1: each.duration,
      fillcolor: "rgba(22,96,168,0.06)", line: { width: 0 }, layer: "below",
    }));
  const ranks = [...new Set(all.flatMap((each) => each.percentiles.x))].sort((a, b) => a - b);
  const percentiles = shown.map((each) =>
    dots(each.percentiles, each.run, latency, time, {
      mode: "lines+markers",
      x: each.percentiles.x.map((rank) => ranks.indexOf(rank)),
      hovertemplate: "%{text}",
    }),
  );
  const rankAxis = {
    range: [-0.3, Math.max(1, ranks.length) - 0.7],
    tickvals: [...ranks.keys()],
    ticktext: ranks.map(String),
    title: { text: "percentile" },
  };
  const limits = limitsOf(lead, "iops");
  const degrees = { place: (value) => value };
  const heat = shown.map((each) => dots(each.heat, each.run, degrees, (y) => `${y} °C`, { mode: "lines+markers" }));
  const throttled = lead.flatMap((each) => each.throttled).map((x) => ({
    type: "line", yref: "paper", y0: 0, y1: 1, x0: x, x1: x, line: { color: LIMIT_COLOUR, width: 1 },
  }));
  return {
    heat: plot(heat, seconds(0), { rangemode: "tozero", ticksuffix: " °C" }, { shapes: throttled }),
    whole: plot([...iops((each) => each.whole, log), ...stallMarks], seconds(0), log.axis, { limits, shapes: shaded }),
    "steady-log": plot(iops(steadyOf, log), steadyAxis, log.axis, { limits }),
    "steady-linear": plot(iops(steadyOf, linear), steadyAxis, linear.axis, { limits }),
    stalls: plot(stalls((each, cause) => ({ marker: marker(each, cause) })), seconds(0), stall.axis, {
      limits: limitsOf(lead, "stall"),
      empty: shown.length ? "No stall of 50 ms or more" : "Not measured",
    }),
    latency: plot(shown.map((each) => dots(each.latency, each.run, latency, time)), seconds(0), latency.axis, {
      limits: limitsOf(lead, "latency"),
    }),
    percentiles: plot(percentiles, rankAxis, latency.axis),
  };
}

function trimPlots(shown, all) {
  const scale = { place: (rate) => rate / 1e6 };
  const line = (points, run, dash, name, color = colour(run)) =>
    dots(points, run, scale, (rate) => `${name}: ${count(rate / 1e6)} MB/s`, {
      mode: points.x.length > 1 ? "lines" : "markers",
      line: { color, dash, width: dash === "solid" ? 2 : 1.2 },
      hovertemplate: "%{text} at %{x} %",
    });
  const traces = shown.flatMap((each) => [
    line(each.fresh, each.run, "dot", "first"),
    line(each.later, each.run, "solid", "later"),
  ]);
  for (const { fresh, run, share } of shown.slice(-1).filter((each) => each.share)) {
    traces.push(line({ x: fresh.x, y: fresh.y.map((rate) => rate * share) }, run, "dash", "limit", LIMIT_COLOUR));
  }
  const rates = linearScale(all.flatMap((each) => [...each.fresh.y, ...each.later.y]).map(scale.place));
  const place = { range: [0, 100], ticksuffix: " %", title: { text: "place on the drive" } };
  return { lba: plot(traces, place, { ...rates.axis, title: { text: "MB/s" } }) };
}

async function draw(name) {
  const section = document.getElementById(name);
  const chosen = GROUPS[name][section.querySelector("select, input:checked").value];
  // This run is drawn last, on top of the others.
  const own = chosen.filter(ofChosenDrive);
  const shown = own.filter((each) => runBoxes[each.run]?.checked ?? true).reverse();
  const all = section.dataset.kind === "sustained" ? GROUPS[name].flat() : chosen;
  const plots = (section.dataset.kind === "lba" ? trimPlots : tracePlots)(shown, all);
  section.querySelector(".absent").hidden = own[0]?.run === 0;
  section.querySelector(".thinned")?.toggleAttribute("hidden", !shown.some((each) => each.thinned));
  for (const element of section.querySelectorAll(".plot")) {
    const { traces, layout } = plots[element.dataset.plot];
    if (element.dataset.plot === "heat") element.parentElement.hidden = !all.some((each) => each.heat.x.length);
    await Plotly.react(element, traces, layout, CONFIG);
  }
}

let drawing = Promise.resolve();
function redraw(names) {
  for (const name of names) {
    const section = document.getElementById(name);
    section.setAttribute("aria-busy", "true");
    // The pause lets the browser show the verdict before the plots are ready.
    drawing = drawing
      .then(() => new Promise((resume) => setTimeout(resume)))
      .then(() => draw(name))
      .catch(console.error)
      .then(() => section.removeAttribute("aria-busy"));
  }
}

// A lot has hundreds of folded tests, so their plots are drawn only when they are unfolded.
function drawWhenOpen(folds, plots, drawOne) {
  for (const details of document.querySelectorAll(folds)) {
    const drawAll = async () => {
      if (!details.open) return;
      details.setAttribute("aria-busy", "true");
      try {
        for (const element of details.querySelectorAll(plots)) await drawOne(element);
      } finally {
        details.removeAttribute("aria-busy");
      }
    };
    details.addEventListener("toggle", drawAll);
    drawAll();
  }
}

drawWhenOpen("details.test", "[data-curve]", (element) => {
  const points = JSON.parse(element.dataset.curve);
  const [x, y] = [0, 1].map((axis) => points.map((point) => (Number.isFinite(point[axis]) ? point[axis] : null)));
  const line = { x, y, mode: x.length > 300 ? "lines" : "lines+markers", line: { color: colour(0), width: 1.5 } };
  const { traces, layout } = plot([line], {}, { rangemode: "tozero" });
  return Plotly.react(element, traces, layout, CONFIG);
});

const names = Object.keys(GROUPS);
runBoxes.forEach((box, run) => {
  box.nextElementSibling.style.background = colour(run);
  box.addEventListener("change", () => redraw(names));
});
driveSwitch?.addEventListener("change", () => redraw(names));
if (GROUPS.workloads) {
  const ranked = GROUPS.workloads.map((all, index) => ({ ...(all.find(ofChosenDrive) ?? { run: Infinity }), index }));
  ranked.sort((a, b) => a.run - b.run || b.interest - a.interest || b.duration - a.duration);
  document.querySelector("#workloads select").value = ranked[0].index;
}
for (const name of names) document.getElementById(name).addEventListener("change", () => redraw([name]));
redraw(names);
