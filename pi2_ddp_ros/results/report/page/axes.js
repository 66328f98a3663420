// A plot's axis: its range, its ticks, and where a value lies along it.

const PADDING = 0.06; // of the range, at each end
const LEAST_PADDING = 0.01; // of the values, so that their ticks need few digits
const LOG_RATIO = 20; // values that differ by more than this factor get a logarithmic axis

function roundStep(span, count) {
  const decade = 10 ** Math.floor(Math.log10(span / count));
  return decade * [1, 2, 5, 10].find((factor) => decade * factor * count >= span);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9), last = Math.floor(high / step + 1e-9);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step || 0);
}

function tickLabel(value) {
  const size = Math.abs(value);
  if (size >= 1e5 || (size && size < 1e-3)) return (+value.toPrecision(6)).toExponential().replace("e+", "e");
  return String(+value.toPrecision(6));
}

function paddedRange(values, leastSpan = 0) {
  const [low, high] = extent(values);
  if (low > high) return [0, 1];
  const padding = Math.max(PADDING * (high - low), LEAST_PADDING * Math.abs(high), (leastSpan - high + low) / 2) || 1;
  return [low - padding, high + padding];
}

// `from` and `to` are the pixels of its ends. `spacing` is the least number of them between ticks.
function makeAxis(values, { range, leastSpan, mayBeLog, whole }, from, to, spacing) {
  const [least, most] = extent(values.filter((value) => value > 0));
  const log = mayBeLog && most > LOG_RATIO * least && !values.some((value) => value < 0);
  const scaled = (value) => (value === null ? NaN : log ? Math.log10(value) : value);
  const [low, high] = range ?? paddedRange(values.map(scaled), leastSpan);

  const roomy = roundStep(high - low, Math.abs(to - from) / spacing);
  const step = multiples(roomy, low, high).length > 1 ? roomy : roundStep(roomy, 3);
  let ticks = multiples(whole || log ? Math.max(step, 1) : step, low, high);
  if (log) ticks = ticks.map((power) => 10 ** power);
  if (log && ticks.length < 3) {
    const between = [ticks[0] / 10, ...ticks].flatMap((tick) => [tick, 3 * tick]);
    ticks = between.filter((tick) => scaled(tick) >= low && scaled(tick) <= high);
  }
  return { ticks, pixel: (value) => from + ((scaled(value) - low) / (high - low)) * (to - from) };
}

// Ranges round these points [x, y] at which a unit is as long on both axes.
function equalRanges(points, width, height) {
  const ranges = [0, 1].map((axis) => paddedRange(points.map((point) => point[axis])));
  const sizes = [width, height];
  const perPixel = Math.max(...ranges.map(([low, high], axis) => (high - low) / sizes[axis]));
  return ranges.map(([low, high], axis) => [-1, 1].map((side) => (low + high + side * perPixel * sizes[axis]) / 2));
}
