// Is it safe? Each joint's peaks as shares of its limits, and what went wrong in any rollout.

const NEAR_LIMIT = 0.9;

// Text that leads to a moment of the replay, if the page has that rollout.
function replayLink(replay, text, rollout, step) {
  if (!replay?.has(rollout)) return html("span", {}, text);
  const onclick = () => replay.show(rollout, step);
  return Object.assign(html("a", { href: "#replay" }, text), { onclick });
}

function peakCell(peak, { setup }, replay) {
  if (!peak) return html("td");
  const { share, value, limit, unit, rollout, step } = peak, limited = limit !== null;
  const level = peak.is_over ? "danger" : share > NEAR_LIMIT ? "caution" : "";
  const bar = html("span", { class: "bar" }, html("span", { style: `width: ${100 * Math.min(share, 1)}%` }));
  const gauge = limited ? [html("strong", {}, percent(share)), bar] : [html("span", {}, "no limit")];
  const joint = setup.joint_names.indexOf(peak.subject);
  const range = [setup.limits.lower[joint], setup.limits.upper[joint]].map((end) => amount(end, 3));
  const allowed = peak.quantity === "position" ? `(range ${range.join("\u00a0to\u00a0")})` : `of\u00a0${amount(limit, 3)}`;
  const size = `${amount(value, 3)}\u00a0${unit} ${limited ? allowed : ""}`;
  const when = replayLink(replay, `rollout\u00a0${rollout}, ${amount(step * setup.dt)}\u00a0s`, rollout, step);
  const details = html("small", {}, html("span", {}, size), " ", when);
  return html("td", { class: level }, html("div", { class: "gauge" }, ...gauge), details);
}

function showPeaks(session, peaks, replay) {
  const distinct = (key, among) => [...new Set(among.map((peak) => peak[key]))];
  const ofJoints = peaks.filter((peak) => peak.quantity !== "force"), quantities = distinct("quantity", ofJoints);
  const heading = (quantity) => {
    const name = quantity === "torque" ? "torque with gravity" : quantity;
    return session.estimated.includes(quantity) ? `${name}, estimated` : name;
  };
  const rows = distinct("subject", ofJoints).map((joint) => {
    const find = (quantity) => ofJoints.find((peak) => peak.subject === joint && peak.quantity === quantity);
    return [joint, ...quantities.map((quantity) => peakCell(find(quantity), session, replay))];
  });
  const force = peaks.find((peak) => peak.quantity === "force");
  if (force) rows.push([`the tool's ${heading("force")}`, peakCell(force, session, replay)]);
  fillTable("peaks", rows, ["joint", ...quantities.map(heading)]);
}

function showSafety(session, replay) {
  const { peaks, best_peaks, events, event_count } = session, scope = byId("scope");
  scope.selectedIndex = 0;
  scope.disabled = !best_peaks.length;
  scope.onchange = () => showPeaks(session, scope.selectedIndex ? best_peaks : peaks, replay);
  scope.onchange();
  byId("peak-notes").textContent = peaks.length ? session.peak_notes.join(" ") : "No rollout came back from the arm.";

  const rows = events.map(({ rollout, passed, besides }) => {
    const words = [...passed.map((which) => `PASSED: ${which}`), ...besides].map((line) => html("div", {}, line));
    const number = html("td", {}, replayLink(replay, rollout, rollout));
    return [number, html("td", { class: passed.length ? "danger" : "" }, ...words)];
  });
  if (event_count > events.length) rows.push(["", `and ${amount(event_count - events.length)} later ones`]);
  fillTable("events", rows, ["rollout", "what happened"]);
}
