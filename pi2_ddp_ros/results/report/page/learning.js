// How learning went: costs, errors and the model, rollout by rollout.

// One series for each name that `pick` gives a value in some generation.
function seriesByName(generations, pick) {
  const found = new Map();
  for (const generation of generations) {
    for (const [name, value] of pick(generation)) {
      if (!found.has(name)) found.set(name, { name, points: [], color: colorAt(found.size), dots: true, line: true });
      found.get(name).points.push([generation.rollout, value]);
    }
  }
  return [...found.values()].filter(({ points }) => points.some(([, value]) => value));
}

// A figure of the best policy so far, until the session's end.
function bestSeries({ best, summary }, pick, name, color) {
  const points = best.map((each) => [each.rollout, pick(each) ?? null]);
  if (points.length) points.push([summary.rollouts, points.at(-1)[1]]);
  return { name, points, color, stairs: true };
}

const byRollout = (title, series, levels) => ({ title, series, levels, x: BY_ROLLOUT, y: { mayBeLog: true } });

function errorChart(title, rollouts) {
  const shares = ({ misses }) => misses.map(({ name, error, tolerance }) => [name, error && error / tolerance]);
  return byRollout(`${title}, as multiples of the tolerances`, seriesByName(rollouts, shares), [{ value: 1, color: RED }]);
}

function showLearning(session) {
  const { explored, checked, generations, runs } = session;
  const ofTask = generations.filter((each) => !each.commissioning);
  const costs = [
    { name: "exploring", points: explored, color: GREY, dots: true },
    { name: "not exploring", points: checked, color: BLUE, dots: true },
    bestSeries(session, (best) => best.cost, "best so far", GREEN),
  ];
  const replays = runs.map(({ number, misses }) => ({ rollout: number, misses }));
  const scatter = errorChart("Scatter of the best policy's replays", replays);
  const figures = seriesByName(ofTask, (each) => Object.entries(each.learner));
  const x = { ...BY_ROLLOUT, range: paddedRange([1, session.summary.rollouts]) };
  const charts = [
    errorChart("Errors", ofTask),
    byRollout("Cost", costs),
    runs.length > 1 ? { ...scatter, y: {}, levels: [{ value: 0, color: "none" }, ...scatter.levels] } : null,
    byRollout("Each cost term", seriesByName(ofTask, (each) => Object.entries(each.terms))),
    byRollout("The learner's diagnostics", figures),
  ];
  showCharts("learning", charts.map((chart) => chart && { ...chart, x }));
}

function showArm({ model, response, generations }) {
  const deviations = generations.filter((each) => !each.commissioning).map((each) => [each.rollout, 1000 * each.deviation]);
  const series = [{ points: deviations, color: BLUE, dots: true, line: true }];
  showCharts("deviation", [byRollout("The tool's RMS distance from the expected motion, mm", series)]);
  byId("model-note").textContent = model.note;
  fillTable("model", model.rows, ["joint", "torque", "model's error", "error / torque"]);
  fillTable("response", response);
  byId("commissioning").hidden = !response.length;
}
