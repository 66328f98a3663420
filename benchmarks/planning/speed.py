"""Processor time of one plan from cold on the panda, beside mim_solvers' CSQP if it is installed.

Run as `python -m benchmarks.planning.speed`. Ours plans on a learned model, with every constraint.
CSQP is given the true model, and the limits on positions, velocities and torques.
"""

import time
import timeit
from importlib.util import find_spec

import numpy as np

from benchmarks.rollouts.__main__ import show
from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.model import LearnedDynamics
from pi2_ddp_ros.planning import Planner
from pi2_ddp_ros.planning.guess import first_guess
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.safety.envelope import Envelope
from pi2_ddp_ros.threads import one_thread

REPEATS = 15
# CSQP's tolerances are absolute. Each pair is a scale of the cost and a tolerance: the quickest
# tried with its default tolerances, and with loose ones.
CSQP_SETTINGS = (1e-6, None), (1e-5, 1e-2)
BY_TOLERANCES = {"cost.terminal": None, "cost.state": None, "cost.effort": None}


def milliseconds(function, setup="pass"):
    seconds = timeit.repeat(function, setup, timer=time.process_time, number=1, repeat=REPEATS)
    return f"{1000 * np.median(seconds):.0f}"


def ours(problem, model):
    dynamics = LearnedDynamics(model, problem.dt).smoothed()
    planner = Planner(problem.arm, dynamics, Envelope(problem.arm, problem.dt))
    plan = planner.plan(problem.task)
    assert plan.sound
    return f"{milliseconds(lambda: planner.plan(problem.task))} ({plan.cost:.5g})"


def csqp(problem, weights, scale, tolerance):
    import crocoddyl as cr
    import mim_solvers

    robot, limits = problem.robot, problem.robot.limits
    model = robot.weightless_model.copy()
    model.armature = np.zeros(robot.n)  # Crocoddyl adds its own
    state = cr.StateMultibody(model)
    lower, upper = np.r_[limits.lower, -limits.velocity], np.r_[limits.upper, limits.velocity]

    def stage(state_weights, dt, *, bounded=True):
        costs, constraints = cr.CostModelSum(state), cr.ConstraintModelManager(state)
        residuals = {
            "x": (state_weights, cr.ResidualModelState(state, problem.goal)),
            "u": (problem.cost.effort, cr.ResidualModelControl(state)),
        }
        for name, (diagonal, residual) in residuals.items():
            activation = cr.ActivationModelWeightedQuad(scale * np.array(diagonal))
            costs.addCost(name, cr.CostModelResidual(state, activation, residual), 1 / (dt or 1))
        bounds = {"x": (lower - problem.goal, upper - problem.goal)} if bounded else {}
        bounds |= {"u": (-limits.effort, limits.effort)} if dt else {}
        for name, (least, most) in bounds.items():
            bound = cr.ConstraintModelResidual(state, residuals[name][1], least, most)
            constraints.addConstraint(name, bound)
        actuation = cr.ActuationModelFull(state)
        dynamics = cr.DifferentialActionModelFreeFwdDynamics(state, actuation, costs, constraints)
        dynamics.armature = robot.model.armature
        return cr.IntegratedActionModelEuler(dynamics, dt)

    running = [stage(weights.state, problem.dt, bounded=j > 0) for j in range(problem.steps)]
    shooting = cr.ShootingProblem(problem.start, running, stage(weights.terminal, 0.0))
    shooting.nthreads = 1  # the time that its threads spend waiting would count
    guess = first_guess(problem.task)

    solvers = []

    def prepare():
        solvers[:] = [solver := mim_solvers.SolverCSQP(shooting)]
        if tolerance:
            solver.termination_tolerance = solver.eps_abs = solver.eps_rel = tolerance

    taken = milliseconds(lambda: solvers[0].solve(list(guess.x), list(guess.u), 20), prepare)
    return f"{taken} ({solvers[0].cost / scale:.5g})"


def rows():
    panda = Config.load("panda")
    result = learn(panda)
    tool_goal = result.problem.kinematics.position(result.problem.goal[:7]).tolist()
    more_limits = {"control.torque_rate": 10, "robot.acceleration_limit": 10, "robot.tool_floor": 0}
    tasks = {
        "the `panda` reach": {},
        "at top speed, in 24 steps": {"task.steps": 24},
        "by tolerances": BY_TOLERANCES,
        "to a tool goal, with a floor and limits on acceleration and torque rate": BY_TOLERANCES
        | more_limits
        | {"task.tool_goal": tool_goal},
    }
    for name, settings in tasks.items():
        config = panda.override(settings)
        problem = Problem.from_config(config)
        with_peer = config.cost.terminal and find_spec("mim_solvers")
        theirs = (csqp(problem, config.cost, *each) if with_peer else "-" for each in CSQP_SETTINGS)
        yield name, ours(problem, result.model), *theirs


if __name__ == "__main__":
    with one_thread():
        show(("task", "ours, ms (cost)", "CSQP", "CSQP, loose tolerances"), rows())
