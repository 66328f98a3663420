// A plot in SVG, as wide as its place on the page.
//
// A series has `points` [x, y] and a `color`, and may have a `name`, `dots`, `line`, `stairs` and `dashed`.
// A level is a dashed line across the plot, with a `value` and a `color`.

const MARGIN = { left: 50, right: 10, top: 6, bottom: 20 }; // px
const TITLE_HEIGHT = 16; // px, of the x axis' title
const MANY_DOTS = 100;

function legend(series) {
  const key = ({ color, dots, line, dashed }) =>
    html("span", { class: `key ${dots && !line ? "dot" : dashed ? "dashed" : ""}`, style: `color: ${color}` });
  const named = series.filter(({ name, points }) => name && points?.length !== 0);
  return html("div", { class: "legend" }, ...named.map((each) => html("span", {}, key(each), each.name)));
}

class Chart {
  constructor({ title, series, levels = [], x = {}, y = {}, height = 240, equal, hideLegend, onPick }) {
    Object.assign(this, { series, levels, x, y, height, equal, onPick });
    this.readout = html("output");
    this.picture = svg("svg", { height, role: "img", "aria-label": title });
    const caption = html("figcaption", {}, html("span", {}, title), this.readout);
    this.element = html("figure", {}, caption, ...(hideLegend ? [] : [legend(series)]), this.picture);
    this.picture.onpointermove = this.picture.onpointerdown = (event) => this.point(event);
    drawAtEachWidth(this.element, (width) => this.draw(width));
  }

  draw(width) {
    const { left, top } = MARGIN, right = width - MARGIN.right;
    const bottom = this.height - MARGIN.bottom - (this.x.title ? TITLE_HEIGHT : 0);
    const points = this.series.flatMap((each) => each.points);
    const ranges = this.equal ? equalRanges(points, right - left, bottom - top) : [this.x.range, this.y.range];
    const heights = [...points.map((point) => point[1]), ...this.levels.map((level) => level.value)];
    const x = makeAxis(points.map((point) => point[0]), { ...this.x, range: ranges[0] }, left, right, 55);
    const y = makeAxis(heights, { ...this.y, range: ranges[1] }, bottom, top, 24);
    this.place = (point) => [x.pixel(point[0]), y.pixel(point[1])];

    const across = (value, style) => svg("path", { d: `M${left} ${y.pixel(value)}H${right}`, ...style });
    const text = (at, anchor, words) => svg("text", { x: at[0], y: at[1], "text-anchor": anchor }, words);
    this.cursor = svg("path", { class: "cursor", d: `M0 ${top}V${bottom}`, visibility: "hidden" });
    this.picture.replaceChildren(
      ...y.ticks.flatMap((tick) => [
        across(tick, { class: "grid" }),
        text([left - 5, y.pixel(tick) + 4], "end", tickLabel(tick)),
      ]),
      ...x.ticks.flatMap((tick) => [
        svg("path", { class: "grid", d: `M${x.pixel(tick)} ${top}V${bottom}` }),
        text([x.pixel(tick), bottom + 14], "middle", tickLabel(tick)),
      ]),
      text([(left + right) / 2, this.height - 3], "middle", this.x.title ?? ""),
      ...this.levels.map(({ value, color }) => across(value, { class: "level dashed", stroke: color })),
      ...this.series.flatMap((each) => this.marks(each)),
      this.cursor,
    );
    if (this.cursorAt !== undefined) this.showCursor(this.cursorAt, this.readout.textContent);
  }

  marks({ points, color, dots, line = !dots, stairs, dashed }) {
    const pixels = points.map(this.place), marks = [];
    if (line) {
      const corners = stairs ? pixels.flatMap((at, i) => [[at[0], pixels[Math.max(i - 1, 0)][1]], at]) : pixels;
      marks.push(svg("path", { class: dashed ? "line dashed" : "line", stroke: color, d: polyline(corners) }));
    }
    if (dots && !(line && points.length > MANY_DOTS)) {
      // A line of no length with round ends is a dot, and one path holds thousands cheaply.
      const d = pixels.map((at) => polyline([at, at])).join("");
      marks.push(svg("path", { class: "dots", stroke: color, "stroke-width": points.length > MANY_DOTS ? 3 : 7, d }));
    }
    return marks;
  }

  showCursor(x, words) {
    this.cursorAt = x;
    this.readout.textContent = words;
    if (this.cursor) filled(this.cursor, { visibility: "visible", transform: `translate(${this.place([x, 1])[0]})` }, []);
  }

  // Tells the values of the point that is nearest to the pointer, or hands its x to `onPick`.
  point(event) {
    const box = this.picture.getBoundingClientRect(), at = [event.clientX - box.left, event.clientY - box.top];
    const all = this.series.flatMap(({ points, name }) => points.map((point) => ({ point, name })));
    const apart = ([x, y]) => Math.hypot(x - at[0], this.onPick ? 0 : y - at[1]);
    const nearest = all[leastAt(all, ({ point }) => apart(this.place(point)))];
    if (!nearest) return;
    const [x, y] = nearest.point;
    if (!this.onPick) this.readout.textContent = `${nearest.name ?? ""} (${amount(x)}, ${amount(y)})`;
    else if (event.buttons) this.onPick(x);
  }
}

const BY_ROLLOUT = { title: "rollout", whole: true };

// Puts these charts in a section, which is hidden if none has a point.
function showCharts(id, options) {
  const charts = options.filter((each) => each?.series.some(({ points }) => points.length));
  byId(id).replaceChildren(...charts.map((each) => new Chart(each).element));
  byId(id).closest("section").hidden = !charts.length;
}
