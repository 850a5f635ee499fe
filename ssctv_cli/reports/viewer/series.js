// One pixel through time: seen values, and filled ones with their expected errors.

const PLOT = { height: 200, left: 62, right: 10, top: 10, bottom: 24 };
const courses = series && Promise.all([unpacked(series.values), unpacked(series.errors)]);
let pixel, pixelScale; // its row and column on the grid; the viewer's scale

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function pickPixel({ x, y }) {
  const nearest = (place, count) => Math.min(Math.max(Math.round((place / pixelScale - 0.5) / series.step), 0), count - 1);
  pixel = [nearest(y, series.shape[0]), nearest(x, series.shape[1])];
  plotPixel(pixelScale);
}

function courseOf([values, errors], [row, column]) {
  const [, columns, bands, count] = series.shape;
  const start = ((row * columns + column) * bands + $("#band").selectedIndex) * count;
  const points = timeOrder.map(index => ({ index, value: values[start + index], error: errors[start + index] }));
  return points.filter(point => isFinite(point.value));
}

// The pixel nearest to the middle that is not land.
function firstPixel([values]) {
  const [rows, columns, bands, count] = series.shape;
  let best = [0, 0], least = Infinity;
  for (let at = 0; at < rows * columns; at++) {
    const place = [Math.floor(at / columns), at % columns];
    const distance = Math.hypot(place[0] - rows / 2, place[1] - columns / 2);
    if (distance < least && isFinite(values[at * bands * count])) [best, least] = [place, distance];
  }
  return best;
}

function words({ index, value, error }) {
  const said = error < 0 ? `${digits(value, 6)}, seen` : `${withError(value, error).join(" ")}, filled`;
  return `${dates?.[index] ?? names[index]}: ${said}`;
}

async function plotPixel(scale) {
  const arrays = await courses;
  pixel ??= firstPixel(arrays);
  pixelScale = scale;
  const [row, column] = pixel.map(place => place * series.step), points = courseOf(arrays, pixel);
  Object.assign($("#pin").style, { left: `${(column + 0.5) * scale}px`, top: `${(row + 0.5) * scale}px` });
  const now = points.find(point => point.index === current);
  $("#pixel").textContent = `Row ${row}, column ${column} \u00b7 ${now ? words(now) : "stays empty"}`;
  $("#plot").replaceChildren(...points.length ? plotted(points, $("#plot").clientWidth) : []);
}

function plotted(points, width) {
  const reach = point => point.error > 0 ? point.error : 0, time = index => days?.[index] ?? index;
  const low = points.reduce((least, point) => Math.min(least, point.value - reach(point)), Infinity);
  const high = points.reduce((most, point) => Math.max(most, point.value + reach(point)), -Infinity);
  const floor = PLOT.height - PLOT.bottom, last = timeOrder.at(-1);
  const x = index => PLOT.left + (width - PLOT.left - PLOT.right) * time(index) / (time(last) || 1);
  const y = value => floor - (floor - PLOT.top) * (value - low) / (high - low || 1);
  const label = (text, x, y, anchor) => shape("text", { x, y, "text-anchor": anchor }, text);
  const rule = (index, y1, y2, kind) => shape("line", { x1: x(index), x2: x(index), y1, y2, class: kind });
  const dot = point => {
    const attributes = { cx: x(point.index), cy: y(point.value), r: points.length > 200 ? 2 : 3.5 };
    return shape("circle", { ...attributes, class: point.error < 0 ? "seen" : "filled" }, shape("title", {}, words(point)));
  };
  $("#plot").onclick = event => {
    const off = point => Math.abs(x(point.index) - (event.clientX - $("#plot").getBoundingClientRect().left));
    show(points.reduce((best, point) => off(point) < off(best) ? point : best).index, timeOrder);
  };
  return [
    rule(current, 0, floor, "now"),
    shape("polyline", { points: points.map(point => `${x(point.index)},${y(point.value)}`).join(" ") }),
    ...points.filter(reach).map(point => rule(point.index, y(point.value - point.error), y(point.value + point.error), "filled")),
    ...points.map(dot),
    ...[low, (low + high) / 2, high].map(value => label(digits(value, 4), PLOT.left - 8, y(value) + 4, "end")),
    label(dates?.[timeOrder[0]] ?? names[timeOrder[0]], PLOT.left, PLOT.height - 4, "start"),
    label(dates?.[last] ?? names[last], width - PLOT.right, PLOT.height - 4, "end"),
  ];
}
