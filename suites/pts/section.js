// Draws what section.py gathered, when its test is unfolded: a lot has hundreds. Plotly loads after this script.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const UNITS = new Map([["IOPS", [1, "IOPS"]], ["B/s", [1e-6, "MB/s"]], ["s", [1e6, "us"]]]);
  const [BLUE, ORANGE] = RUN_COLOURS;

  function convergence({ rounds, steady, window: last }, scaled) {
    const x = rounds.map((_, index) => index + 1);
    const traces = [{ x, y: scaled(rounds), mode: "lines+markers", line: { color: BLUE, width: 1.5 } }];
    const shapes = [];
    if (last) {
      const [[x0, x1], [y0, y1]] = [last.x, scaled(last.band)];
      const color = steady ? "#1a7336" : LIMIT_COLOUR;
      shapes.push({ type: "rect", x0, x1, y0, y1, fillcolor: color, opacity: 0.1, line: { width: 0 } });
      traces.push({ x: last.x, y: scaled(last.fit), mode: "lines", line: { color, dash: "dash", width: 1.5 } });
    }
    return { traces, shapes, xaxis: { title: { text: "Round" }, dtick: rounds.length > 10 ? 5 : 1 } };
  }

  function overTime({ phases }, scaled) {
    const traces = phases.map(({ start, step, points }, index) => ({
      x: points.map((_, at) => (start + (at + 0.5) * step) / 60),
      y: scaled(points),
      mode: "markers",
      marker: { color: index % 2 ? ORANGE : BLUE, size: 4 },
    }));
    return { traces, shapes: [], xaxis: { title: { text: "Minutes" }, rangemode: "tozero" } };
  }

  function drawOne(element) {
    const data = JSON.parse(element.dataset.pts);
    const [factor, text] = UNITS.get(data.unit) ?? [1, ""];
    const scaled = (values) => values.map((value) => (value === null ? null : value * factor));
    const { traces, shapes, xaxis } = (data.phases ? overTime : convergence)(data, scaled);
    for (const trace of traces) trace.hovertemplate = `%{y:,.5~r} ${text}<extra></extra>`;
    const top = highest([...traces.flatMap((trace) => trace.y), ...shapes.map((shape) => shape.y1)], 1e-9);
    const yaxis = { title: { text }, range: [0, 1.08 * top] };
    return draw(element, plot(traces, xaxis, yaxis, { shapes }));
  }

  drawWhenOpen("#pts > details", "[data-pts]", drawOne);
});
