// Numbers as text, and the axes.
const highest = (values, least) => values.reduce((a, b) => Math.max(a, b), least);
const lowest = (values, most) => values.reduce((a, b) => Math.min(a, b), most);
const count = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 7 });

// With the units of the tables.
function time(seconds, digits = 3) {
  const [factor, unit] = seconds < 1e-3 ? [1e6, "us"] : seconds < 1 ? [1e3, "ms"] : [1, "s"];
  return `${Number((seconds * factor).toPrecision(digits))} ${unit}`;
}

// The coarsest round numbers of which three lie between two values.
function ticksBetween(low, high) {
  const within = (ticks) => ticks.map((tick) => Number(tick.toPrecision(12))).filter((it) => it >= low && it <= high);
  const first = Math.floor(Math.log10(low));
  const decades = Array.from({ length: Math.floor(Math.log10(high)) - first + 1 }, (_, at) => 10 ** (first + at));
  for (const steps of [[1], [1, 2, 5]]) {
    const ticks = within(decades.flatMap((decade) => steps.map((step) => step * decade)));
    if (ticks.length >= 3) return ticks;
  }
  const unit = 10 ** Math.floor(Math.log10((high - low) / 3));
  const step = unit * [5, 2, 1].find((each) => (high - low) / (each * unit) >= 3 || each === 1);
  return within(Array.from({ length: 10 }, (_, at) => (Math.ceil(low / step) + at) * step));
}

// A log axis has no zero, so zeros get a line of their own under the lowest decade.
function logScale(values, label, withZero) {
  const positive = values.filter((value) => value > 0);
  const top = Math.log10(highest(positive, positive[0] ?? 1));
  const bottom = Math.floor(Math.log10(lowest(positive, 10 ** top)) - 0.05);
  const zero = withZero ? 10 ** (bottom - 0.6) : null;
  const whole = [bottom - (withZero ? 0.8 : 0), top + Math.max(0.3, (top - bottom) / 8)];
  return {
    place: (value) => (value > 0 ? value : zero),
    axis(range = whole) {
      const low = withZero ? Math.max(range[0], bottom) : range[0];
      const ticks = low < range[1] ? ticksBetween(10 ** (low - 1e-9), 10 ** range[1]) : [];
      const text = ticks.map((tick) => label(tick, 7));
      return { type: "log", range, tickvals: withZero ? [zero, ...ticks] : ticks, ticktext: withZero ? ["0", ...text] : text };
    },
  };
}

function linearScale(values) {
  const top = highest(values, 1);
  return { place: (value) => value, axis: (range = [-0.04 * top, 1.1 * top]) => ({ type: "linear", range, tickformat: ",~f" }) };
}

