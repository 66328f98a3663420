"use strict";
// Fills the page. Names come from the user's files, so they go in only through textContent or plain().

const SESSIONS = JSON.parse(document.getElementById("data").textContent);
const COLORS = ["#2563eb", "#ea580c", "#15803d", "#9333ea", "#0891b2", "#be185d", "#854d0e", "#475569"];
const [BLUE, ORANGE, GREEN] = COLORS, GREY = "#9aa3af", RED = "#dc2626";
const PLOT = { responsive: true, displaylogo: false, showSendToCloud: false };

const byId = (id) => document.getElementById(id);
const plain = (text) => String(text).replace(/[&<>$]/g, (c) => `&#${c.charCodeAt(0)};`);
const amount = (v) => v === null ? "–" : Math.abs(v) >= 1e9 ? v.toExponential(3) : v.toLocaleString("en", Math.abs(v) < 1e3 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const rolloutAxis = (last) => ({ title: { text: "rollout" }, range: [1 - 0.03 * last - 0.1, 1.03 * last + 0.1], dtick: last <= 12 ? 1 : undefined, zeroline: false });

// Logarithmic, unless the values are too alike for that or some are negative.
function fittingAxis(text, values) {
  const positive = values.filter((v) => v > 0), decades = Math.log10(positive.reduce((a, b) => Math.max(a, b), 0) / positive.reduce((a, b) => Math.min(a, b), Infinity));
  const axis = { title: { text }, tickformat: positive.some((v) => v < 1) ? "~g" : "~s", hoverformat: ".7~g", automargin: true };
  if (!(decades > 0.7) || values.some((v) => v < 0)) return { ...axis, type: "linear" };
  return { ...axis, type: "log", dtick: decades < 3 ? "D2" : Math.ceil(decades / 8) };
}

const heights = (traces) => traces.flatMap((trace) => trace.y);

function fillTable(id, rows, head = []) {
  const row = (tag) => (cells) => { const tr = element("tr"); tr.append(...cells.map((cell) => element(tag, cell))); return tr; };
  byId(id).replaceChildren(...(head.length && rows.length ? [row("th")(head)] : []), ...rows.map(row("td")));
}

function plot(id, traces, layout) {
  const legend = { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" };
  return Plotly.react(id, traces, { margin: { l: 60, r: 10, t: 60, b: 45 }, colorway: COLORS, modebar: { remove: ["select2d", "lasso2d"] }, showlegend: true, legend, ...layout }, PLOT);
}

function bestTrace({ best: [x, y], summary }, name, color) {
  const last = x.length ? [[summary.rollouts], [y.at(-1)]] : [[], []];
  return { x: [...x, ...last[0]], y: [...y, ...last[1]], name, mode: x.length > 40 ? "lines" : "lines+markers", marker: { size: 7 }, line: { shape: "hv", color } };
}

function showComparison() {
  const rows = SESSIONS.map(({ name, summary: s }) => [
    name, s.algorithm, s.seed, s.rollouts, amount(s.cost), s.goal_reached ? "yes" : s.awaits_confirmation ? "not confirmed" : "no",
    s.limit_violations || (s.watched_throughout ? 0 : "unknown"), s.stop_reason, differences(s.settings),
  ]);
  fillTable("sessions", rows, ["session", "algorithm", "seed", "rollouts", "cost", "goal reached", "limits passed", "stop", "other settings that differ"]);
  const counts = SESSIONS.map(({ summary }) => summary.rollouts), last = Math.max(...counts);
  const xaxis = last > 20 * Math.min(...counts) ? fittingAxis("rollout", [1, last]) : rolloutAxis(last);
  const traces = SESSIONS.map((s, i) => bestTrace(s, plain(s.name), COLORS[i % COLORS.length]));
  plot("compared", traces, { xaxis, yaxis: fittingAxis("best checked cost", heights(traces)) });
  byId("session").replaceChildren(...SESSIONS.map(({ name }) => element("option", name)));
  byId("session").onchange = (event) => showSession(SESSIONS[event.target.selectedIndex]);
}

function differences(settings) {
  const differs = (name) => new Set(SESSIONS.map(({ summary }) => JSON.stringify(summary.settings[name]))).size > 1;
  const names = Object.keys(settings).filter((name) => differs(name) && !["learner.algorithm", "learner.seed"].includes(name));
  const first = names.slice(0, 3).map((name) => `${name}: ${JSON.stringify(settings[name])}`);
  return first.join(", ") + (names.length > 3 ? `, and ${names.length - 3} more` : "");
}

// One line for each name that pick(generation) gives a value.
function lines(generations, pick) {
  const traces = new Map();
  for (const generation of generations) {
    for (const [name, value] of pick(generation)) {
      if (!traces.has(name)) traces.set(name, { name: plain(name), x: [], y: [], mode: generations.length > 40 ? "lines" : "lines+markers" });
      traces.get(name).x.push(generation.rollout);
      traces.get(name).y.push(value || null); // zero has no place on a logarithmic axis
    }
  }
  return [...traces.values()];
}

function showLearning(session) {
  const { explored, checked, generations, summary } = session;
  const chart = (id, traces, text) => plot(id, traces, { xaxis: rolloutAxis(summary.rollouts), yaxis: fittingAxis(text, heights(traces)) });
  const dots = ([x, y], name, color) => ({ x, y, name, mode: "markers", marker: { color, size: summary.rollouts > 100 ? 4 : 9 } });
  const curve = [dots(explored, "exploring", GREY), dots(checked, "without noise", BLUE), bestTrace(session, "best so far", GREEN)];
  for (const id of ["curve", "terms", "errors"]) byId(id).closest("section").hidden = !(explored[0].length || checked[0].length);
  chart("curve", curve, "cost");
  chart("terms", lines(generations, (g) => Object.entries(g.terms)), "cost");
  const errors = lines(generations, (g) => g.misses.map((miss) => [`${miss.name} (${miss.unit})`, miss.error]));
  const allowed = (generations.at(-1)?.misses ?? []).map(({ tolerance }, i) => ({
    x: [0, 2 * summary.rollouts], y: [tolerance, tolerance], mode: "lines", showlegend: false, hoverinfo: "skip", line: { dash: "dash", width: 1, color: COLORS[i % COLORS.length] },
  }));
  chart("errors", [...errors, ...allowed], "error (dashed: allowed)");
  const figures = lines(generations, (g) => Object.entries(g.learner));
  byId("inner").hidden = !figures.length;
  if (figures.length) chart("learner", figures, "");
}

function showJoints({ setup }, motion) {
  const { joint_names: names, motor_names: motors, limits, dt, scene } = setup, n = names.length;
  const time = motion.x.map((_, j) => j * dt), end = time.at(-1), traces = [];
  const layout = { height: 125 * n + 70, showlegend: false, grid: { rows: n, columns: 3, pattern: "independent", xgap: 0.2, ygap: 0.2 } };
  names.forEach((name, i) => {
    const m = motors.indexOf(name), [unit, effort] = scene.joints[i].turns ? ["rad", "N·m"] : ["m", "N"];
    const panels = [
      [`${plain(name)}<br>${unit}`, motion.x.map((x) => x[i]), [limits.lower[i], limits.upper[i]]],
      [`${unit}/s`, motion.x.map((x) => x[n + i]), [-limits.velocity[i], limits.velocity[i]]],
      m < 0 ? ["no motor", [], []] : [effort, [...motion.u, motion.u.at(-1)].map((u) => u[m]), [-limits.effort[m], limits.effort[m]]],
    ];
    panels.forEach(([text, y, bounds], column) => {
      const index = 3 * i + column + 1, suffix = index > 1 ? index : "", axes = { xaxis: `x${suffix}`, yaxis: `y${suffix}`, name: "" };
      const broken = { x: [], y: [] };
      for (const bound of bounds.filter((b) => b !== null)) { broken.x.push(0, end, null); broken.y.push(bound, bound, null); }
      traces.push(
        { ...axes, ...broken, mode: "lines", line: { color: RED, dash: "dash", width: 1 }, hoverinfo: "y" },
        { ...axes, x: time, y, mode: "lines", line: { color: BLUE, shape: column === 2 ? "hv" : "linear" } },
      );
      if (motion.guarded.length) traces.push({ ...axes, x: motion.guarded.map((j) => time[j]), y: motion.guarded.map((j) => y[j]), mode: "markers", marker: { color: ORANGE, size: 5 } });
      layout[`xaxis${suffix}`] = { range: [0, end], zeroline: false, showticklabels: i === n - 1, title: { text: i === n - 1 ? "time (s)" : "" } };
      layout[`yaxis${suffix}`] = { title: { text, font: { size: 12 }, standoff: 4 }, zerolinecolor: "#ccc", automargin: true };
    });
  });
  const torque = setup.motors_carry_gravity ? "torque, gravity included" : "torque, on top of gravity";
  layout.annotations = ["position", "velocity", torque].map((text, column) => ({
    text, xref: `x${column ? column + 1 : ""} domain`, yref: "paper", x: 0.5, y: 1, yanchor: "bottom", showarrow: false,
  }));
  byId("joints").style.height = `${layout.height}px`;
  byId("joints-title").textContent = `Joints in rollout ${motion.rollout}`;
  byId("joints-note").textContent = "Dashed lines are the limits." + (motion.guarded.length ? " Orange dots mark where the guard overrode the policy." : "");
  plot("joints", traces, layout);
}

// One box round everything that will be drawn, at one scale, so that nothing jumps during a replay.
function sceneLayout({ setup: { scene, start }, motions }, mesh, obstacles) {
  const states = motions.filter((m) => !m.spoiled).flatMap((m) => [0, 0.25, 0.5, 0.75, 1].map((t) => m.x[Math.round(t * (m.x.length - 1))]));
  const low = [0, 0, 0], high = [0, 0, 0];
  const widen = (point) => point.forEach((v, a) => { low[a] = Math.min(low[a], v - 0.05); high[a] = Math.max(high[a], v + 0.05); });
  for (const state of [start, ...states]) meshPoints(scene, mesh, state).forEach(widen);
  obstacles.points.forEach(widen);
  const spans = high.map((v, a) => v - low[a]), layout = { aspectmode: "manual", aspectratio: {}, camera: { eye: { x: 1.25, y: -1.25, z: 0.55 }, center: { x: 0, y: 0, z: -0.08 } } };
  ["x", "y", "z"].forEach((name, a) => {
    layout[`${name}axis`] = { range: [low[a], high[a]], title: { text: `${name} (m)` }, nticks: 5, showspikes: false, zeroline: false };
    layout.aspectratio[name] = spans[a] / Math.max(...spans);
  });
  return layout;
}

let playing = 0;

function stop() {
  cancelAnimationFrame(playing);
  playing = 0;
  byId("play").textContent = "Play";
}

function showReplay(session) {
  const { setup: { scene, start, goal, dt }, motions, summary } = session;
  const mesh = triangulate(scene.solids), obstacles = triangulate(scene.obstacles), slider = byId("time");
  const layout = { scene: sceneLayout(session, mesh, obstacles), margin: { l: 0, r: 0, t: 0, b: 0 }, legend: { x: 0, y: 1 }, uirevision: session.name };
  const path = (motion, name, color, width) => ({ type: "scatter3d", mode: "lines", name, line: { color, width }, ...columns(motion.x.map((x) => toolAt(scene, x))) });
  const mark = (state, name, color) => ({ type: "scatter3d", mode: "markers", name, marker: { color, size: 5 }, ...columns([toolAt(scene, state)]) });
  const best = motions.find((motion) => motion.rollout === summary.best_rollout);
  const outcome = (m) => m.aborted ? "aborted" : m.spoiled ? "spoiled" : amount(m.cost);
  const role = (m) => m.commissioning ? " (commissioning)" : m === best ? " (best)" : summary.replays.includes(m.rollout) ? " (replay of the best)" : m.exploring ? " (exploring)" : "";
  const label = (m) => `rollout ${m.rollout}: ${outcome(m)}${role(m)}`;
  const chosen = () => motions[byId("rollout").selectedIndex];
  const tell = () => { byId("clock").textContent = `${(slider.value * dt).toFixed(dt < 0.01 ? 3 : 2)} s`; };
  const seek = () => {
    const { x, y, z } = columns(meshPoints(scene, mesh, chosen().x[slider.value]));
    tell();
    Plotly.restyle("arm", { x: [x], y: [y], z: [z] }, [0]);
  };
  const choose = () => {
    slider.max = chosen().u.length; // rollouts may differ in length
    const motion = chosen(), traces = [meshTrace(scene, mesh, motion.x[slider.value], 1), mark(start, "start", GREY), mark(goal, "goal", RED)];
    if (motion !== best) traces.push(path(motion, "this rollout", BLUE, 5));
    if (best) traces.push(path(best, "best rollout", GREEN, 5));
    if (obstacles.points.length) traces.push(meshTrace(scene, obstacles, start, 0.45));
    tell();
    plot("arm", traces, layout);
    showJoints(session, motion);
  };
  byId("play").onclick = () => {
    if (playing) return stop();
    const steps = chosen().u.length;
    // A quick motion is slowed to two seconds.
    const period = 1000 * Math.max(dt, 2 / steps), began = performance.now() - period * (slider.value % steps);
    const frame = () => {
      slider.value = Math.min(steps, Math.floor((performance.now() - began) / period));
      seek();
      if (slider.value < steps) playing = requestAnimationFrame(frame); else stop();
    };
    byId("play").textContent = "Pause";
    frame();
  };
  byId("rollout").replaceChildren(...motions.map((motion) => element("option", label(motion))));
  byId("rollout").selectedIndex = best ? motions.indexOf(best) : motions.length - 1;
  byId("rollout").onchange = choose;
  slider.max = slider.value = chosen().u.length;
  slider.oninput = () => { stop(); seek(); };
  choose();
}

function showSession(session) {
  const { summary, setup, events, words, motions } = session;
  stop();
  byId("outcome").className = summary.goal_reached ? "reached" : "";
  byId("outcome").replaceChildren(...words.map((line) => element("p", line)));
  fillTable("events", events.map(({ rollout, what }) => [rollout, what]), ["rollout", "what happened"]);
  byId("events-note").textContent = !events.length ? "None in the rollouts that were recorded." : summary.guarded_rollouts > events.length ? `The first ${events.length}.` : "";
  fillTable("response", session.response);
  byId("commissioning").hidden = !session.response.length;
  const shown = (value) => Array.isArray(value) ? `[${value.map(shown).join(", ")}]` : typeof value === "number" && value >= 1e6 && value % 1e3 === 0 ? value.toExponential() : value;
  const settings = Object.entries(setup.settings).map(([name, value]) => [name, shown(value)]), half = Math.ceil(settings.length / 2);
  fillTable("settings", settings.slice(0, half));
  fillTable("more-settings", settings.slice(half));
  fillTable("versions", [["started", setup.started], ["config file", setup.config_path], ...Object.entries(setup.versions)]);
  showLearning(session);
  for (const id of ["arm", "joints"]) byId(id).closest("section").hidden = !motions.length;
  if (motions.length) showReplay(session);
}

const several = SESSIONS.length > 1;
document.title = byId("title").textContent = several ? `${SESSIONS.length} sessions compared` : `${SESSIONS[0].name}, learned with ${SESSIONS[0].summary.algorithm}`;
byId("comparison").hidden = !several;
if (several) showComparison();
showSession(SESSIONS[0]);
