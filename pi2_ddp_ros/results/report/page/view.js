// The 3D view. Paths, marks and names lie over the solids, so that the arm never hides them.

const VIEWS = { "3D": [-0.9, 0.4], side: [-Math.PI / 2, 0], front: [0, 0], top: [-Math.PI / 2, Math.PI / 2] };
const BORDER = 26; // px round all that is drawn
const GOAL_RADIUS = 7; // px
const TURN_RATE = 0.01; // rad for each pixel that is dragged
const SEE_THROUGH = 0.4; // the opacity of an obstacle
const WIDE = 1.1; // m; a floor or a wall that is wider than this both ways need not fit in the view
const LINE_HEIGHT = 15, LETTER_WIDTH = 6.5; // px, of a name
const LANDMARK_COLORS = { obstacle: "#9a3412", via: PURPLE, waypoints: PURPLE, track: INK, region: "#0e7490" };
const POSE_SAMPLES = 6, PATH_SAMPLES = 40; // of each motion, to which the view is fitted

// Evenly spread states of a motion, without those that a fault has left unknown.
const spread = (states, count) =>
  multiples(1 / count, 0, 1).map((at) => states[Math.round(at * (states.length - 1))]).filter((x) => !x.includes(null));

class View {
  constructor({ setup: { scene }, motions, landmarks, summary, outcomes }) {
    Object.assign(this, { scene, landmarks, angles: VIEWS["3D"], zoom: 1 });
    this.goalName = outcomes.length ? "tool's goal" : "goal"; // an outcome's target is another thing
    this.tries = (summary.moves ?? []).flatMap((move) => move.tries).filter((each) => each.tool_goal);
    const things = scene.things ?? [], fixed = ({ body }) => body === scene.joints.length;
    const arm = [...[...scene.solids, ...things.filter((each) => !fixed(each))].map(meshOf), ...(scene.meshes ?? [])];
    const around = [...scene.obstacles, ...things.filter(fixed)];
    this.meshes = [
      ...arm.map((mesh) => ({ ...mesh, opacity: OPAQUE })),
      ...around.map((solid) => ({ ...meshOf(solid), opacity: SEE_THROUGH })),
    ];
    const compact = around.filter(({ size }) => size.filter((side) => side > WIDE).length < 2);
    this.mustFit = [...this.sweep(arm, motions), ...compact.flatMap((solid) => meshOf(solid).vertices)];
    this.mustFit.push(...landmarks.flatMap((each) => (each.kind === "region" ? regionCorners(each) : each.points)));
    this.mustFit.push(...motions.map((motion) => motion.goal).filter(Boolean));
    this.mustFit.push(...motions.flatMap(({ x }) => spread(x, PATH_SAMPLES)).map((state) => toolAt(scene, state)));
    this.listen(byId("view"));
  }

  // Points round the arm in all these motions, so that the view need not move during a replay.
  sweep(meshes, motions) {
    const boxes = meshes.map(({ vertices, body }) => ({ corners: cornersOf(boundsOf(vertices)), body }));
    return motions.flatMap(({ x }) => spread(x, POSE_SAMPLES)).flatMap((state) => {
      const pose = bodyPoses(this.scene, state);
      return boxes.flatMap(({ corners, body }) => corners.map((corner) => moved(pose(body), corner)));
    });
  }

  listen(element) {
    const change = (changes) => { Object.assign(this, changes); this.aim(); };
    const button = (text, label, onclick) => Object.assign(html("button", { "aria-label": label }, text), { onclick });
    byId("views").replaceChildren(
      ...Object.entries(VIEWS).map(([name, angles]) => button(name, `${name} view`, () => change({ angles, zoom: 1 }))),
      button("+", "Zoom in on the goal", () => change({ zoom: Math.min(2 * this.zoom, 64) })),
      button("−", "Zoom out", () => change({ zoom: Math.max(this.zoom / 2, 0.5) })),
    );
    let last;
    element.onpointerdown = (event) => { last = event; element.setPointerCapture(event.pointerId); };
    element.onpointermove = (event) => {
      if (!element.hasPointerCapture(event.pointerId)) return;
      const azimuth = this.angles[0] - TURN_RATE * (event.clientX - last.clientX);
      const elevation = this.angles[1] + TURN_RATE * (event.clientY - last.clientY);
      last = event;
      change({ angles: [azimuth, Math.max(-Math.PI / 2, Math.min(elevation, Math.PI / 2))] });
    };
    drawAtEachWidth(element, (width) => {
      const size = [width, element.clientHeight];
      change({ size, raster: new Raster(byId("solids"), ...size) });
    });
  }

  // `paths` have the `points` of the tool, a `color` and a `kind`.
  showMotion(motion, paths) {
    Object.assign(this, { motion, paths, state: motion.x.at(-1) });
    this.aim();
  }

  // Sets the camera, an orthographic one, and draws everything anew.
  aim() {
    if (!this.size || !this.motion) return;
    const [sa, ca, se, ce] = this.angles.flatMap((angle) => [Math.sin(angle), Math.cos(angle)]);
    const turned = [[-sa, ca, 0, 0], [se * ca, se * sa, -ce, 0], [ce * ca, ce * sa, se, 0]];
    const bounds = boundsOf([[0, 0, 0], ...this.mustFit].map((point) => moved(turned, point)));
    const fitted = Math.min(...this.size.map((side, axis) => (side - 2 * BORDER) / (bounds[axis][1] - bounds[axis][0])));
    // Zooming in brings the goal to the middle.
    const middle = bounds.map(([low, high]) => (low + high) / 2), scale = fitted * this.zoom;
    const goal = this.motion.goal ? moved(turned, this.motion.goal) : middle, towards = Math.max(1 - 1 / this.zoom, 0);
    const centre = middle.map((value, axis) => value + towards * (goal[axis] - value));
    this.scale = scale;
    this.camera = turned.map((row, axis) => [
      ...row.slice(0, 3).map((value) => scale * value),
      (this.size[axis] ?? 0) / 2 - scale * centre[axis],
    ]);
    this.drawFloor();
    this.drawMarks();
    this.showState(this.state);
  }

  showState(state) {
    this.state = state;
    if (!this.camera) return;
    const pose = bodyPoses(this.scene, state);
    this.raster.draw(this.meshes.map((mesh) => {
      const toPixels = product(this.camera, pose(mesh.body));
      return { ...mesh, pixels: mesh.vertices.map((vertex) => moved(toPixels, vertex)) };
    }));
    filled(this.tool, { d: this.path([toolAt(this.scene, state), toolAt(this.scene, state)]) }, []);
  }

  path(points) {
    return polyline(points.map((point) => moved(this.camera, point)));
  }

  drawFloor() {
    const bounds = boundsOf([[0, 0, 0], ...this.mustFit]), step = roundStep(Math.max(...bounds.map(([a, b]) => b - a)), 8);
    const [xs, ys] = bounds.map(([low, high]) => multiples(step, low - step, high + step));
    const lines = [
      ...xs.map((x) => [[x, ys[0], 0], [x, ys.at(-1), 0]]),
      ...ys.map((y) => [[xs[0], y, 0], [xs.at(-1), y, 0]]),
    ];
    const axes = [["x", [xs.at(-1), 0, 0]], ["y", [0, ys.at(-1), 0]]].flatMap(([name, end]) => {
      const [x, y] = moved(this.camera, end);
      return [svg("path", { stroke: GREY, d: this.path([[0, 0, 0], end]) }), svg("text", { x: x + 3, y: y - 3 }, name)];
    });
    const scale = svg("text", { x: 6, y: this.size[1] - 6 }, `grid: ${distance(step)}`);
    byId("floor").replaceChildren(svg("path", { class: "grid", d: lines.map((line) => this.path(line)).join("") }), ...axes, scale);
  }

  drawMarks() {
    const { goal, x } = this.motion, [start, end] = [x[0], x.at(-1)].map((state) => toolAt(this.scene, state));
    const line = (points, stroke, kind = "") => svg("path", { class: `line ${kind}`, stroke, d: this.path(points) });
    const dot = (point, stroke) => svg("path", { class: "dots", stroke, "stroke-width": 7, d: this.path([point, point]) });
    const marks = this.paths.map(({ points, color, kind }) => line(points, color, kind)), names = [];
    if (goal) {
      const [cx, cy] = moved(this.camera, goal), off = Math.hypot(...goal.map((value, axis) => value - end[axis]));
      const shows = off * this.scale > GOAL_RADIUS;
      marks.push(line([end, goal], RED, "dashed"), svg("circle", { id: "goal", cx, cy, r: GOAL_RADIUS }));
      names.push([goal, shows ? `${this.goalName}, ${distance(off)} off` : this.goalName, RED]);
    }
    marks.push(dot(start, GREY), ...this.tries.map((each) => dot(each.tool_goal, each.met ? GREEN : RED)));
    names.push([start, "start", INK]);
    for (const landmark of this.landmarks) {
      const { kind, name, points } = landmark, color = LANDMARK_COLORS[kind];
      if (kind === "region") marks.push(...edgesOf(regionCorners(landmark)).map((edge) => line(edge, color, "thin")));
      if (kind === "track") marks.push(line(points, color, "dashed"));
      if (kind === "via" || kind === "waypoints") marks.push(...points.map((point) => dot(point, color)));
      if (name) names.push([points[0], name, color]);
    }
    this.tool = dot(end, INK);
    byId("marks").replaceChildren(...marks, this.tool, ...this.labels(names));
  }

  // Each beside its point and inside the view, below any that is in its way.
  labels(names) {
    const taken = [];
    return names.flatMap(([point, name, color]) => {
      const pixel = moved(this.camera, point), width = LETTER_WIDTH * name.length;
      if (this.size.some((side, axis) => pixel[axis] < 0 || pixel[axis] > side)) return [];
      const fitsOnTheRight = pixel[0] + 10 + width < this.size[0];
      const x = fitsOnTheRight ? pixel[0] + 10 : Math.max(pixel[0] - 10 - width, 2);
      let y = pixel[1] - 10;
      const inTheWay = (other) => Math.abs(other.y - y) < LINE_HEIGHT && x < other.x + other.width && other.x < x + width;
      while (taken.some(inTheWay)) y += LINE_HEIGHT;
      taken.push({ x, y, width });
      return [svg("text", { class: "name", x, y, style: `fill: ${color}` }, name)];
    });
  }
}

const regionCorners = ({ points: [centre], half_widths }) =>
  cornersOf(centre.map((value, axis) => [value - half_widths[axis], value + half_widths[axis]]));
