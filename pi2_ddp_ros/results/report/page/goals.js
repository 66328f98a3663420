// What came of the rollouts, and the goals that were tried in a region.

const AXES = "xyz";

function outcomeCharts({ outcome: { name, target, tolerance, unit }, outcomes }) {
  const history = (i) => [{ points: outcomes.map((each) => [each.rollout, each.values[i]]), color: BLUE, dots: true }];
  if (target === undefined) return [byRollout(`${name}: the measured score`, history(0))];
  const aims = [target].flat();
  const charts = aims.map((aim, i) => {
    const levels = [aim - tolerance, aim + tolerance].map((value) => ({ value, color: RED }));
    const which = aims.length > 1 ? `${name}[${i}]` : name;
    return { title: `${which} (${unit}), and its tolerance`, series: history(i), levels, x: BY_ROLLOUT };
  });
  if (aims.length !== 2) return charts;

  const circle = multiples(Math.PI / 24, 0, 2 * Math.PI).map((angle) => [
    aims[0] + tolerance * Math.cos(angle),
    aims[1] + tolerance * Math.sin(angle),
  ]);
  const points = outcomes.map((each) => each.values);
  const series = [
    { name: "target and tolerance", points: circle, color: RED },
    { name: "each rollout's, in order", points, color: GREY, dots: true, line: true },
    { name: "the last", points: points.slice(-1), color: BLUE, dots: true },
  ];
  return [{ title: `${name}[1] against ${name}[0] (${unit})`, series, equal: true }, ...charts];
}

// The region as seen along its narrowest side.
function regionChart({ name, centre, half_widths, tries }) {
  if (!half_widths.some(Boolean)) return null;
  const narrowest = half_widths.lastIndexOf(Math.min(...half_widths));
  const [a, b] = [0, 1, 2].filter((axis) => axis !== narrowest);
  const outline = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]].map(([u, v]) => [
    centre[a] + u * half_widths[a],
    centre[b] + v * half_widths[b],
  ]);
  const goals = (met) => tries.filter((each) => each.met === met).map(({ tool_goal }) => [tool_goal[a], tool_goal[b]]);
  const series = [
    { name: "region", points: outline, color: LANDMARK_COLORS.region },
    { name: "met", points: goals(true), color: GREEN, dots: true },
    { name: "missed", points: goals(false), color: RED, dots: true },
  ];
  const title = `${name ? `${name}: goals` : "Goals"} that were tried, ${AXES[b]} against ${AXES[a]} (m)`;
  return { title, series, equal: true };
}

function showGoals(session) {
  const regions = (session.summary.moves ?? []).map(regionChart);
  byId("goals-title").textContent = session.outcomes.length ? "What was the outcome?" : "Which goals were tried?";
  showCharts("goals", [...(session.outcomes.length ? outcomeCharts(session) : []), ...regions]);
}
