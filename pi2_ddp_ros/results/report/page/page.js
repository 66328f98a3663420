// Fills the page from its data.

const DATA = JSON.parse(byId("data").textContent);

function showRepeating({ repeating: { file_name, config, commands, code }, summary, setup, plant }) {
  const href = `data:application/yaml;charset=utf-8,${encodeURIComponent(config)}`;
  filled(byId("download"), { href, download: file_name }, []).textContent = `Save ${file_name}`;
  byId("config").textContent = config;
  const steps = Object.entries(commands).flatMap(([purpose, command]) => [html("h3", {}, purpose), html("pre", {}, command)]);
  byId("commands").replaceChildren(...steps);
  byId("code-note").textContent = code.length ? `It runs code (${code.join(", ")}): use it only if you trust that.` : "";
  const origin = [["ran on", plant], ["learner", summary.algorithm], ["started", summary.started], ["config file", setup.config_path]];
  fillTable("versions", [...origin, ...Object.entries(summary.versions)]);
}

let replay;

function showSession(session) {
  const { verdict, motions } = session;
  pause();
  byId("outcome").className = verdict.level;
  byId("outcome").replaceChildren(
    ...verdict.headlines.map((line) => html("h2", {}, line)),
    ...verdict.lines.map((line) => html("p", { class: line.startsWith(" ") ? "indented" : "" }, line)),
  );
  byId("replay").hidden = !motions.length;
  replay = motions.length ? new Replay(session) : null;
  showSafety(session, replay);
  showGoals(session);
  showLearning(session);
  showArm(session);
  showRepeating(session);
}

const [FIRST] = DATA.sessions;
document.title = byId("title").textContent = DATA.comparison
  ? `${DATA.sessions.length} sessions compared`
  : `${FIRST.name}, learned on ${FIRST.plant}`;
byId("comparison").hidden = !DATA.comparison;
if (DATA.comparison) showComparison(DATA.sessions, DATA.comparison);
showSession(FIRST);
