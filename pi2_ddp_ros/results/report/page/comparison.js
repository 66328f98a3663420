// Which is better? Sessions side by side.

const COSTS_DIFFER = "Costs are not compared, since the arms, the tasks or the weights differ.";

function showComparison(sessions, { rows, errors, same_cost, differences }) {
  const names = sessions.map((session) => session.name);
  const cell = ({ text, level }) => html("td", { class: level }, text);
  fillTable("sessions", rows.map(({ label, cells }) => [label, ...cells.map(cell)]), ["", ...names]);
  byId("costs-note").textContent = same_cost ? "" : COSTS_DIFFER;
  fillTable("differences", differences.length ? differences : [["None.", ...names.map(() => "")]], ["", ...names]);

  const chart = (title, pick) => {
    const series = sessions.map((each, i) => ({ ...bestSeries(each, pick, each.name, colorAt(i)), dots: true, line: true }));
    return { ...byRollout(`Best policy so far: ${title}`, series), x: { ...BY_ROLLOUT, mayBeLog: true } };
  };
  const everErred = (label) => sessions.some(({ best }) => best.some((each) => each.errors[label]));
  const ofErrors = errors.filter(everErred).map((label) => chart(label, (best) => best.errors[label]));
  showCharts("compared", [...ofErrors, same_cost ? chart("cost", (best) => best.cost) : null]);

  byId("session").replaceChildren(...names.map((name) => html("option", {}, name)));
  byId("session").onchange = (event) => showSession(sessions[event.target.selectedIndex]);
}
