// The figures of a workload, from what plots.py gathered.
// `shown` is drawn; the scales come from `all`, so that a switch never moves them.
const limitsOf = (series, kind) => series.flatMap((each) => each.limits[kind] ?? []);

// Each is a bar from its start to its end.
function eventMarks(events, row, name) {
  const wrapped = (text) => asText(text).replace(/(.{60}\S*) /g, "$1<br>");
  const words = ([start, length, text, failed, commands]) =>
    `${wrapped(text)}${commands > 1 ? ` and ${commands - 1} more` : ""}${failed ? ", failed" : ""}` +
    `<br>at ${start} s${length ? `, for ${time(length)}` : ""}`;
  return [false, true].flatMap((failed) => {
    const own = events.filter((event) => event[3] === failed);
    const color = failed ? LIMIT_COLOUR : "#1c2430";
    const bars = {
      name, yaxis: "y2", mode: "lines+markers", hovertemplate: "%{text}<extra></extra>",
      x: own.flatMap(([start, length]) => [start, start + length, null]),
      y: own.flatMap(() => [row, row, null]),
      text: own.flatMap((event) => [words(event), words(event), ""]),
      line: { color, width: 5 },
      marker: { color, symbol: "line-ns-open", size: 9 },
    };
    return own.length ? [bars] : [];
  });
}

function tracePlots(shown, all, zoom, isOverlay) {
  const unit = all[0].unit;
  const inUnit = (value) => (unit === "MB/s" ? Number((value / 1e6).toPrecision(6)) : value);
  const rateOf = (line) => ({ x: line.x, y: line.y.map(inUnit) });
  const rateLimits = (series) => limitsOf(series, "rate").map(([value, text]) => [inUnit(value), text]);
  const wholeOf = (each) => rateOf(each.whole);
  const steadyOf = (each) => rateOf(each.steady ?? each.whole);
  const values = (pick, limits) => [...all.flatMap(pick), ...limits.map(([value]) => value)];
  const log = logScale(values((each) => wholeOf(each).y, rateLimits(all)), count, true);
  const linear = linearScale(values((each) => steadyOf(each).y, rateLimits(all)));
  const lengths = values((each) => Object.values(each.stalls).flatMap((line) => line.y), limitsOf(all, "stall"));
  const stall = logScale([0.05, ...lengths], time);
  const latency = logScale(values((each) => [...each.latency.y, ...each.percentiles.y], limitsOf(all, "latency")), time);
  const end = highest(all.map((each) => each.duration), 1);
  const seconds = (from) => {
    const margin = (end - from) / 200;
    return { range: zoom.seconds ?? [from - margin, end + margin], title: { text: "seconds" }, tickformat: ",~f" };
  };
  const steadyAxis = seconds(lowest(all.map((each) => each.steadyFrom), end - 1));
  const rates = (pick, scale) => shown.map((each) => dots(pick(each), each.run, scale, (y) => `${count(y)} ${unit}`));
  const stalls = (style) =>
    shown.flatMap((each) =>
      Object.entries(each.stalls)
        .filter(([, line]) => line.x.length)
        .map(([cause, line]) => dots(line, each.run, stall, (y) => `${time(y)} stall (${cause})`, style(each, cause, line))),
    );
  // With several runs, colour must tell the run; the shape still tells the cause.
  const stallMarker = ({ run }, cause) => ({
    symbol: CAUSES[cause].symbol + (run ? "-open" : ""),
    color: isOverlay ? colour(run) : CAUSES[cause].color,
    size: run ? 9 + Math.min(run, 9) / 2 : 6,
  });
  const stallMarks = stalls((each, cause, line) => ({ yaxis: "y2", y: line.x.map(() => 0), marker: stallMarker(each, cause) }));
  const lead = shown.slice(-1);
  const rows = ["commands", "kernel"].filter((kind) => all.some((each) => each[kind].length));
  const events = lead.flatMap((each) => rows.flatMap((kind, at) => eventMarks(each[kind], at + 1, kind)));
  const band = ([x0, x1], fillcolor) => ({
    type: "rect", yref: "paper", y0: 0, y1: 1, x0, x1, fillcolor, line: { width: 0 }, layer: "below",
  });
  const shaded = lead.filter((each) => each.steadyFrom).map((each) => band([each.steadyFrom, each.duration], "rgba(22,96,168,0.06)"));
  const longest = lead.filter((each) => each.longestStall).map((each) => band(each.longestStall, "rgba(185,31,36,0.12)"));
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
    title: { text: "" },
    fixedrange: true,
  };
  const limits = rateLimits(lead);
  const degrees = all.flatMap((each) => each.heat.y);
  const heatAxis = { range: zoom.heat ?? [lowest(degrees, 200) - 5, highest(degrees, -200) + 5], ticksuffix: " C" };
  const heat = shown.map((each) => dots(each.heat, each.run, linear, (y) => `${y} C`, { mode: "lines+markers", line: { width: 1 } }));
  const throttled = lead.flatMap((each) => each.throttled).map((x) => ({
    type: "line", yref: "paper", y0: 0, y1: 1, x0: x, x1: x, line: { color: LIMIT_COLOUR, width: 1 },
  }));
  const strips = stallMarks.length || events.length ? ["stalls", ...rows] : [];
  return {
    whole: plot([...rates(wholeOf, log), ...stallMarks, ...events], seconds(0), log.axis(zoom.whole), {
      limits, strips, shapes: [...shaded, ...longest],
    }),
    heat: plot(heat, seconds(0), heatAxis, { shapes: [...throttled, ...longest] }),
    "steady-log": plot(rates(steadyOf, log), steadyAxis, log.axis(zoom["steady-log"]), { limits }),
    "steady-linear": plot(rates(steadyOf, linear), steadyAxis, linear.axis(zoom["steady-linear"]), { limits }),
    stalls: plot(stalls((each, cause) => ({ marker: stallMarker(each, cause) })), seconds(0), stall.axis(zoom.stalls), {
      limits: limitsOf(lead, "stall"),
      empty: shown.length ? "No stall of 50 ms or more" : "Not measured",
    }),
    latency: plot(shown.map((each) => dots(each.latency, each.run, latency, time)), seconds(0), latency.axis(zoom.latency), {
      limits: limitsOf(lead, "latency"),
    }),
    percentiles: plot(percentiles, rankAxis, latency.axis(zoom.percentiles)),
  };
}

function lbaPlots(shown, all, zoom) {
  const scale = { place: (rate) => rate / 1e6 };
  const line = (points, run, dash, name, color = colour(run)) =>
    dots(points, run, scale, (rate) => `${name}: ${count(Math.round(rate / 1e5) / 10)} MB/s`, {
      mode: points.x.length > 1 && !run ? "lines" : "lines+markers",
      line: { color, dash, width: dash === "solid" ? 2 : 1.2 },
      hovertemplate: "%{text} at %{x} %",
    });
  const traces = shown.flatMap((each) => [
    line(each.fresh, each.run, "dot", "first"),
    line(each.later, each.run, "solid", "later"),
  ]);
  for (const { fresh, share } of shown.slice(-1).filter((each) => each.share)) {
    traces.push(line({ x: fresh.x, y: fresh.y.map((rate) => rate * share) }, 0, "dash", "limit", LIMIT_COLOUR));
  }
  const rates = linearScale(all.flatMap((each) => [...each.fresh.y, ...each.later.y]).map(scale.place));
  const place = { range: zoom.seconds ?? [0, 100], ticksuffix: " %", title: { text: "place on the drive" } };
  return { lba: plot(traces, place, { ...rates.axis(zoom.lba), ticksuffix: " MB/s" }) };
}

