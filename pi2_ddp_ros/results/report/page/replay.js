// The choice of a rollout and of a time, which the 3D view and the signals both follow.

const SHORTEST_PLAY = 2; // s; a quicker motion is slowed to this

let playing = 0;

function pause() {
  cancelAnimationFrame(playing);
  playing = 0;
  byId("play").textContent = "Play";
}

class Replay {
  constructor(session) {
    const { motions, summary } = session;
    Object.assign(this, { session, view: new View(session), slider: byId("time") });
    this.best = motions.find((motion) => motion.rollout === summary.best_rollout);
    byId("rollout").replaceChildren(...motions.map((motion) => html("option", {}, this.label(motion))));
    byId("rollout").onchange = (event) => this.show(motions[event.target.selectedIndex].rollout);
    byId("play").onclick = () => (playing ? pause() : this.play());
    this.slider.oninput = () => { pause(); this.seek(+this.slider.value); };
    this.show((motions.find((motion) => motion.violated) ?? this.best ?? motions.at(-1)).rollout);
  }

  label(motion) {
    const roles = [
      motion.move,
      motion.commissioning && "commissioning",
      motion.exploring && !motion.commissioning && "exploring",
      motion === this.best && "best",
      this.session.summary.replays.includes(motion.rollout) && "replay of the best",
      motion.violated && "limit PASSED",
      motion.aborted ? "aborted" : motion.spoiled ? "spoiled" : `cost ${amount(motion.cost)}`,
    ];
    return `rollout ${motion.rollout}: ${roles.filter(Boolean).join(", ")}`;
  }

  has(rollout) {
    return this.session.motions.some((motion) => motion.rollout === rollout);
  }

  // By default at its end.
  show(rollout, step = Number.MAX_SAFE_INTEGER) {
    const { motions, setup } = this.session, index = motions.findIndex((motion) => motion.rollout === rollout);
    pause();
    this.motion = motions[index];
    byId("rollout").selectedIndex = index;
    this.slider.max = this.motion.steps.length - 1;
    const paths = this.paths();
    byId("path-keys").replaceChildren(legend(paths));
    this.view.showMotion(this.motion, paths);
    this.signals = new Signals(this.session, this.motion, (time) => { pause(); this.seekStep(time / setup.dt); });
    this.seekStep(step);
  }

  // The tool's, in this rollout, in the best, and in the replays of that.
  paths() {
    const { motions, summary, setup } = this.session;
    const path = (motion, name, color, kind) => ({ points: motion.x.map((x) => toolAt(setup.scene, x)), name, color, kind });
    const replays = motions.filter((motion) => summary.replays.includes(motion.rollout));
    const paths = replays.map((motion, i) => path(motion, i ? "" : "its replays", GREY, "thin"));
    if (this.best && this.best !== this.motion) paths.unshift(path(this.best, "best rollout", GREEN));
    return [...paths, path(this.motion, "this rollout", BLUE, "chosen")];
  }

  seekStep(step) {
    const { steps } = this.motion;
    this.seek(leastAt(steps, (each) => Math.abs(each - Math.min(step, steps.at(-1)))));
  }

  seek(sample) {
    const { dt } = this.session.setup;
    this.slider.value = sample;
    byId("clock").textContent = `${(this.motion.steps[sample] * dt).toFixed(dt < 0.01 ? 3 : 2)} s`;
    this.view.showState(this.motion.x[sample]);
    this.signals.seek(sample);
  }

  play() {
    const { steps } = this.motion, last = steps.at(-1);
    const period = 1000 * Math.max(this.session.setup.dt, SHORTEST_PLAY / last); // ms for each step
    const began = performance.now() - period * (steps[this.slider.value] % last);
    const frame = () => {
      const step = (performance.now() - began) / period;
      this.seekStep(step);
      if (step < last) playing = requestAnimationFrame(frame);
      else pause();
    };
    byId("play").textContent = "Pause";
    frame();
  }
}
