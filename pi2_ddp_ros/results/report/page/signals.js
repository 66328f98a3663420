// One rollout's signals against time: each joint's, the tool's force, and the tracking error.

const NEAR = 1.5; // a limit is drawn if it is within so many spans of the curve; else that would lie flat
const LEAST_SPAN = 0.005; // of the range between the limits, so that a joint at rest looks it
const SMALL_PLOT = 110, WIDE_PLOT = 170; // px

class Signals {
  constructor(session, motion, onPick) {
    const { joint_names: joints, dt } = session.setup;
    Object.assign(this, { session, motion, onPick, charts: [] });
    this.times = motion.steps.map((step) => step * dt);
    byId("tool-signals").replaceChildren(...this.ofTool());
    byId("joints").replaceChildren(...joints.flatMap((name, i) => this.ofJoint(name, i)));
    const keys = [
      { name: "this rollout", color: BLUE },
      motion.set_points && { name: "the servo's set-point", color: PURPLE },
      motion.track && { name: "task.track", color: INK, dashed: true },
      { name: "limit, where it is near", color: RED, dashed: true },
      motion.guarded.length && { name: "the guard overrode the policy", color: ORANGE, dots: true },
    ];
    byId("joint-keys").replaceChildren(legend(keys.filter(Boolean)));
  }

  seek(sample) {
    for (const { chart, points, unit } of this.charts) {
      chart.showCursor(this.times[sample], `${amount(points[sample][1], 3)} ${unit}`);
    }
  }

  // A column of one of the motion's tables, or nothing if it has no such table.
  curve(table, column, style, factor = 1) {
    const rows = this.motion[table];
    return rows ? [{ points: rows.map((row, j) => [this.times[j], row[column] && factor * row[column]]), ...style }] : [];
  }

  // The first series is the measured one.
  plot(title, unit, series, limits, options = { height: SMALL_PLOT, hideLegend: true }) {
    const { points } = series[0], [low, high] = extent(points.map((point) => point[1]));
    const isNear = (limit) => limit > low - NEAR * (high - low) && limit < high + NEAR * (high - low);
    const levels = limits.filter(Number.isFinite).filter(isNear).map((value) => ({ value, color: RED }));
    const guarded = { points: this.motion.guarded.map((sample) => points[sample]), color: ORANGE, dots: true };
    const x = { range: [0, this.times.at(-1)] };
    const y = { leastSpan: limits.length && limits.every(Number.isFinite) ? LEAST_SPAN * (limits[1] - limits[0]) : 0 };
    const chart = new Chart({ title, series: [...series.slice(1), series[0], guarded], levels, x, y, onPick: this.onPick, ...options });
    this.charts.push({ chart, points, unit });
    return chart.element;
  }

  ofJoint(name, i) {
    const { setup: { joint_names, motor_names, limits }, units, estimated } = this.session;
    const motor = motor_names.indexOf(name), unit = units.joints[i], bothWays = (limit) => (limit ? [-limit, limit] : []);
    const positions = [
      ...this.curve("x", i, { color: BLUE }),
      ...this.curve("set_points", i, { color: PURPLE }),
      ...this.curve("track", i, { color: INK, dashed: true }),
    ];
    const velocity = this.curve("x", joint_names.length + i, { color: BLUE });
    const torque = this.curve("torque", motor, { color: BLUE, stairs: true });
    const torqueTitle = estimated.includes("torque") ? "torque (estimated)" : "torque";
    return [
      html("h3", {}, name),
      this.plot("position", unit, positions, [limits.lower[i], limits.upper[i]]),
      this.plot("velocity", `${unit}/s`, velocity, bothWays(limits.velocity[i])),
      motor < 0
        ? html("p", { class: "note" }, "no motor")
        : this.plot(torqueTitle, units.motors[motor], torque, bothWays(limits.effort[motor])),
    ];
  }

  ofTool() {
    const { summary, estimated } = this.session, plots = [], options = { height: WIDE_PLOT };
    if (this.motion.force) {
      const forces = [
        ...this.curve("force", 0, { color: BLUE, name: estimated.includes("force") ? "estimated" : "measured" }),
        ...this.curve("force", 1, { color: INK, name: "expected", dashed: true }),
      ];
      const levels = [{ value: summary.settings["robot.force_limit"], color: RED }];
      plots.push(this.plot("the tool's force, and its limit", "N", forces, [], { ...options, levels }));
    }
    if (this.motion.tracking) {
      const error = this.curve("tracking", 0, { color: BLUE }, 1000);
      plots.push(this.plot("tracking error: the tool's distance from task.track", "mm", error, [], options));
    }
    return plots;
  }
}
