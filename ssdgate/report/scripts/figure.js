// One figure, as plotly takes it. A suite's own section may use `plot`, `draw` and `drawWhenOpen`.
const CONFIG = { displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]] };

// Plotly interprets markup. Every text of a record goes through here.
const asText = (text) => String(text).replace(/[&<>]/g, (sign) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[sign]);
const isShown = (element) => !element.closest("[hidden], details:not([open])");

function dots(line, run, scale, label, extra = {}) {
  return {
    type: "scatter",
    mode: "markers",
    name: runName(run),
    x: line.x,
    y: line.y.map(scale.place),
    text: line.y.map((value) => label(value)),
    hovertemplate: "%{text} at %{x} s",
    marker: marker(run, line.x.length),
    ...extra,
  };
}

// `strips` names the rows of marks above the plot, from the lowest up.
function plot(traces, xaxis, yaxis, { limits = [], shapes = [], empty = "Not measured", strips = [] } = {}) {
  const grid = { gridcolor: "#e9ecf0", zeroline: false };
  const distinct = [...new Map(limits.filter(([value]) => value > 0))];
  const annotations = distinct.map(([value, text], index) => ({
    text: asText(text),
    xref: "paper",
    x: index % 2,
    xanchor: index % 2 ? "right" : "left",
    y: yaxis.type === "log" ? Math.log10(value) : value,
    yanchor: "bottom",
    showarrow: false,
    bgcolor: "rgba(255,255,255,0.8)",
    font: { color: LIMIT_COLOUR },
  }));
  const [from, to] = xaxis.range ?? [-Infinity, Infinity];
  if (!traces.some((trace) => trace.x.some((x) => x >= from && x <= to))) {
    const text = traces.some((trace) => trace.x.length) ? "No point in these seconds" : empty;
    annotations.push({ text, xref: "paper", yref: "paper", x: 0.5, y: 0.4, showarrow: false });
  }
  const dashed = { color: LIMIT_COLOUR, width: 1, dash: "dash" };
  const lines = distinct.map(([y]) => ({ type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line: dashed }));
  const layout = {
    margin: { l: 70, r: 20, t: 8, b: xaxis.title ? 40 : 22, autoexpand: false },
    font: { family: "system-ui, sans-serif", size: 11, color: "#5b6675" },
    showlegend: false,
    hovermode: "closest",
    // Plotly writes a zoom into the axis that it is given, and the scales are shared.
    xaxis: structuredClone({ ...grid, ...xaxis }),
    yaxis: structuredClone({ ...grid, ...yaxis }),
    shapes: [...shapes, ...lines],
    annotations,
  };
  if (strips.length) {
    // Rows of their own, so that nobody reads the marks as IOPS.
    const edge = 1 - 0.075 * strips.length;
    layout.yaxis.domain = [0, edge - 0.03];
    layout.yaxis2 = {
      ...grid, domain: [edge, 1], range: [-0.5, strips.length - 0.5], tickvals: [...strips.keys()], ticktext: strips, fixedrange: true,
    };
  }
  return { traces, layout };
}

// The size is given, since plotly would follow a new one only later, and a printer does not wait.
function draw(element, { traces, layout }, config = CONFIG) {
  return Plotly.react(element, traces, { ...layout, width: element.clientWidth, height: element.clientHeight }, config);
}

const drawers = [];
const drawAllNow = () => drawers.forEach((each) => each.now());

// The pause lets the browser show the verdict before the plots are ready.
let drawing = Promise.resolve();
function drawerOf(element, now) {
  let waits = false;
  const soon = () => {
    if (waits) return;
    waits = true;
    element.setAttribute("aria-busy", "true");
    drawing = drawing
      .then(() => new Promise((resume) => setTimeout(resume)))
      .then(() => ((waits = false), now()))
      .catch(console.error)
      .then(() => waits || element.removeAttribute("aria-busy"));
  };
  drawers.push({ now, soon });
  soon();
  return soon;
}
const drawAllSoon = () => drawers.forEach((each) => each.soon());

// A lot has hundreds of folded tests, so their plots are drawn only when they are unfolded.
function drawWhenOpen(folds, plots, drawOne) {
  const found = [...document.querySelectorAll(folds)].flatMap((fold) => [...fold.querySelectorAll(plots)]);
  if (!found.length) return;
  const drawn = new Map();
  const isStale = (element) => isShown(element) && drawn.get(element) !== element.clientWidth;
  const soon = drawerOf(found[0].closest("section") ?? document.body, () =>
    Promise.all(found.filter(isStale).map((element) => (drawn.set(element, element.clientWidth), drawOne(element)))),
  );
  for (const fold of document.querySelectorAll(folds)) fold.addEventListener("toggle", soon);
}

drawWhenOpen("details.test", "[data-curve]", (element) => {
  const points = JSON.parse(element.dataset.curve);
  const [x, y] = [0, 1].map((axis) => points.map((point) => (Number.isFinite(point[axis]) ? point[axis] : null)));
  const line = { x, y, mode: x.length > 300 ? "lines" : "lines+markers", line: { color: colour(0), width: 1.5 } };
  return draw(element, plot([line], {}, { rangemode: "tozero" }));
});

