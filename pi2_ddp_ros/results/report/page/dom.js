"use strict";
// Elements, numbers and colours. Names come from the user's files, so they go in only as text nodes.

const COLORS = ["#2563eb", "#ea580c", "#15803d", "#9333ea", "#0891b2", "#be185d", "#854d0e", "#475569"];
const [BLUE, ORANGE, GREEN, PURPLE] = COLORS;
const GREY = "#8b95a3", RED = "#dc2626", INK = "#1d2733";
const colorAt = (index) => COLORS[index % COLORS.length];

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// An SVG path through points [x, y]. One that is not finite leaves a gap.
function polyline(points) {
  let path = "", drawing = false;
  for (const [x, y] of points) {
    const finite = Number.isFinite(x + y);
    if (finite) path += `${drawing ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`;
    drawing = finite;
  }
  return path;
}

// Each cell is a text, or a whole <td>.
function fillTable(id, rows, head = []) {
  const cell = (content) => (content instanceof Node ? content : html("td", {}, content));
  const heading = html("tr", {}, ...head.map((text) => html("th", {}, text)));
  const body = rows.map((row) => html("tr", {}, ...row.map(cell)));
  byId(id).replaceChildren(...(head.length && rows.length ? [heading] : []), ...body);
}

function amount(value, digits = 4) {
  if (!Number.isFinite(value)) return "none";
  if (value === 0) return "0"; // and not -0
  const size = Math.abs(value);
  if (size >= 1e9 || (size && size < 1e-4)) return value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  const precision = size < 1e3 ? { maximumSignificantDigits: digits } : { maximumFractionDigits: 0 };
  return value.toLocaleString("en", precision);
}

// Near 100%, rounding must not hide which side of it a share is on.
const percent = (share) => `${(100 * share).toFixed(Math.abs(share - 1) < 0.01 ? 1 : 0)}%`;
const distance = (metres) => (metres < 1 ? `${amount(1000 * metres, 3)} mm` : `${amount(metres, 3)} m`);

function extent(values) {
  const finite = values.filter(Number.isFinite);
  return [finite.reduce((a, b) => Math.min(a, b), Infinity), finite.reduce((a, b) => Math.max(a, b), -Infinity)];
}

// The index of the item for which `measure` is least.
function leastAt(items, measure) {
  const values = items.map(measure);
  return Math.max(values.indexOf(extent(values)[0]), 0);
}

// Calls `draw` before the element is first painted, and whenever its width changes.
const resizing = new ResizeObserver((entries) => entries.forEach(({ target }) => target.redraw()));
function drawAtEachWidth(element, draw) {
  let drawnAt = 0;
  element.redraw = () => {
    if (!element.isConnected) return resizing.unobserve(element);
    if (element.clientWidth && element.clientWidth !== drawnAt) draw((drawnAt = element.clientWidth));
  };
  resizing.unobserve(element); // so that one which is drawn anew is reported again
  resizing.observe(element);
}
