"""RealAIGym's pendubot and acrobot: its simulator as a plant, and its own code for the score.

`checkout` is a copy of github.com/dfki-ric-underactuated-lab/double_pendulum. Its scoring code
needs pandas.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from pi2_ddp_ros import Config
from pi2_ddp_ros.config.loading import flatten
from pi2_ddp_ros.problem import Problem

PARAMETERS = "data/system_identification/identified_parameters/design_C.1/model_1.0"
TICK, TORQUE = 0.002, 6.0  # s and N·m, as on its leaderboard
MOTORS = {"pendubot": 0, "acrobot": 1}
UP = 0.9  # of the tip's greatest height, which counts as upright
# Its rig has the friction and rotors that it identified, and the noise of its realistic examples.
RIG_NOISE = [0.0, 0.0, 0.05, 0.05]
# Of leaderboard/*/simulation_v2, in which each counts alike.
SCALES = {"swingup_time": 20.0, "energy": 60.0, "tau_cost": 20.0, "tau_smoothness": 0.1}
SCALES["velocity_cost"] = 400.0

LINK = """<joint name="{name}" type="revolute"><parent link="{parent}"/><child link="{name}_link"/>
    <origin xyz="0 0 -{offset}"/><axis xyz="1 0 0"/>
    <limit lower="-6.283" upper="6.283" effort="{torque}" velocity="20"/></joint>
  <link name="{name}_link"><inertial><origin xyz="0 0 -{centre}"/><mass value="{mass}"/>
    <inertia ixx="{inertia}" iyy="{inertia}" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
  </inertial></link>"""


def parameters(checkout, *, rig):
    sys.path.insert(0, str(Path(checkout) / "src/python"))
    from double_pendulum.model.model_parameters import model_parameters

    found = model_parameters(filepath=str(Path(checkout) / PARAMETERS / "model_parameters.yml"))
    if not rig:
        found.set_motor_inertia(0.0)
        found.set_damping([0.0, 0.0])
        found.set_cfric([0.0, 0.0])
    return found


def config_for(robot, true, folder, seed, settings):
    """Its URDF has each link 0.6 to 1.6 times as heavy as it is."""
    factors = np.random.default_rng([seed, 7]).uniform(0.6, 1.6, 2)
    joints = ("shoulder", "base", 0.0), ("elbow", "shoulder_link", true.l[0])
    links = [
        LINK.format(
            name=name,
            parent=parent,
            offset=offset,
            torque=TORQUE,
            centre=true.r[i],
            mass=factors[i] * true.m[i],
            inertia=factors[i] * (true.I[i] - true.m[i] * true.r[i] ** 2),
        )
        for i, (name, parent, offset) in enumerate(joints)
    ]
    urdf = f'<robot name="{robot}"><link name="base"/>{"".join(links)}</robot>'
    (folder / "pendulum.urdf").write_text(urdf)
    given = {
        "robot.urdf": "pendulum.urdf",
        "robot.passive": [joints[1 - MOTORS[robot]][0]],
        "control.gravity": "driver",
        "task.start": [0, 0],
        "task.goal": [np.pi, 0],
        "learner.seed": seed,
    }
    return Config.from_settings(given | dict(flatten(settings)), folder / "task.yaml")


class Pendulum:
    """Its simulator behind a driver that runs at 500 Hz.

    The driver adds the URDF's gravity, and ramps to each new torque within one step of the policy.
    """

    def __init__(self, config, true, *, rig):
        from double_pendulum.model.plant import DoublePendulumPlant
        from double_pendulum.simulation.simulation import Simulator

        self.true, self.robot = true, Problem.from_config(config).robot
        self.simulator = Simulator(plant=DoublePendulumPlant(model_pars=true))
        self.ticks = round(config.task.dt / TICK)
        self.noise, self.random = (
            rig * np.array(RIG_NOISE),
            np.random.default_rng(config.learner.seed),
        )

    def reset(self, state):
        self.simulator.reset_data_recorder()
        self.simulator.set_state(0.0, state)
        self.simulator.record_data(0.0, state)
        self.last = np.zeros(1)
        return self._measured()

    def step(self, torque):
        for command in np.linspace(self.last, torque, self.ticks + 1)[1:]:
            gravity = self.robot.gravity(self.simulator.x[:2]) * self.robot.driven
            whole = np.clip(self.robot.selection @ command + gravity, -TORQUE, TORQUE)
            self.simulator.step(whole, TICK)
        self.last = np.array(torque)
        return self._measured()

    def stayed_up(self, seconds):
        """In the last seconds of the last rollout."""
        angles = np.cumsum(self.simulator.get_trajectory_data()[1][:, :2], axis=1)
        heights = -np.cos(angles) @ self.true.l / sum(self.true.l)
        return bool((heights[-round(seconds / TICK) :] > UP).all())

    def score(self):
        """Of the last rollout, which must have lasted 10 s: each criterion, and then the score."""
        from double_pendulum.analysis.leaderboard import leaderboard_scores
        from double_pendulum.utils.csv_trajectory import save_trajectory

        times, states, torques = self.simulator.get_trajectory_data()
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/sim_swingup.csv"
            save_trajectory(path, T=times, X_meas=states, U_con=torques)
            entry = {"csv_path": path, "name": "ours", "short_description": "", "username": ""}
            weights = dict.fromkeys(SCALES, 1.0)
            table = f"{folder}/table.csv"
            leaderboard_scores(
                {"ours": entry}, table, self.true, weights, dict(SCALES), score_version="v2"
            )
            return np.loadtxt(f"{folder}/scores_v2.csv", delimiter=",", skiprows=1)[1:]

    def _measured(self):
        return self.simulator.x + self.noise * self.random.standard_normal(4)
