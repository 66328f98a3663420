"""What a user could run instead, each on the same plant and scored the same way."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from pi2_ddp_ros import Policy
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.session import Session, run
from testbed.cases import Outcome
from testbed.plants import Arm, with_wrong_inertias

BUDGET = 6000
KNOTS = 5


def cma_es(case, seed):
    """Open-loop torques through five knots a joint, with no guard."""
    import cma

    arm = Arm(case.config, case.effect)
    problem, effort = arm.problem, arm.limits.effort
    knots = np.linspace(0, problem.steps - 1, KNOTS)
    spread = np.array([np.interp(range(problem.steps), knots, row) for row in np.eye(KNOTS)]).T

    def torques(points):
        return spread @ np.reshape(points, (-1, KNOTS, len(effort))) * effort

    began = time.process_time()
    options = {"seed": seed + 1, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.zeros(KNOTS * len(effort)), 0.1, options)
    while search.countevals + search.popsize <= BUDGET:
        points = search.ask()
        search.tell(points, problem.cost.step_costs(*arm.replay(torques(points))).sum(1).tolist())
    seconds, u = time.process_time() - began, torques(search.result.xbest)[0]
    states = len(problem.start)
    policy = Policy(np.zeros((len(u) + 1, states)), u, np.zeros((*u.shape, states)))
    return Outcome(case.judge(policy), search.countevals, seconds, arm.violations)


class Batches(Arm):
    capacity = 100

    def reset(self, states, first_rollout):
        return super().reset(states)


def pi2_ddp(case, seed):
    """The paper's algorithm as printed, behind our guard."""
    settings = {"algorithm": "pi2_ddp", "seed": seed, "max_rollouts": BUDGET}
    config = case.config.override({"learner": settings})
    arm, began = Batches(config, case.effect), time.process_time()
    session = Session(config)
    session.lockstep = True  # so that it gets whole batches
    result = run(session, partial(execute, session.problem, arm))
    seconds = time.process_time() - began
    return Outcome(case.judge(result.policy), result.rollouts, seconds, arm.violations)


def crocoddyl_on_the_urdf(case, seed):
    """Plan on the wrong inertias, and run the plan with its gains once."""
    import crocoddyl

    with tempfile.TemporaryDirectory() as folder:
        problem = Problem.from_config(with_wrong_inertias(case.config, Path(folder), seed))
    robot, weights, began = problem.robot, case.config.cost, time.process_time()
    model = robot.weightless_model.copy()
    model.armature, model.effortLimit = np.zeros(robot.n), robot.limits.effort
    state = crocoddyl.StateMultibody(model)

    def stage(on_state, on_torque, dt):
        costs = crocoddyl.CostModelSum(state)
        residuals = (
            crocoddyl.ResidualModelState(state, problem.goal),
            crocoddyl.ResidualModelControl(state),
        )
        for name, residual, weight in zip("xu", residuals, (on_state, on_torque), strict=True):
            activation = crocoddyl.ActivationModelWeightedQuad(np.full(residual.nr, weight))
            costs.addCost(
                name, crocoddyl.CostModelResidual(state, activation, residual), 1 / (dt or 1)
            )
        actuation = crocoddyl.ActuationModelFull(state)
        dynamics = crocoddyl.DifferentialActionModelFreeFwdDynamics(state, actuation, costs)
        dynamics.armature = robot.model.armature
        return crocoddyl.IntegratedActionModelEuler(dynamics, dt)

    running = [stage(weights.state, weights.effort, problem.dt)] * problem.steps
    shooting = crocoddyl.ShootingProblem(problem.start, running, stage(weights.terminal, 0.0, 0.0))
    solver = crocoddyl.SolverBoxFDDP(shooting)
    solver.solve([], [], 200)
    seconds = time.process_time() - began
    policy = Policy(np.array(solver.xs), np.array(solver.us), -np.array(solver.K))
    arm = Arm(case.config, case.effect)
    arm.cost(policy)
    return Outcome(case.judge(policy), 1, seconds, arm.violations)


PEERS = {"CMA-ES": cma_es, "pi2_ddp": pi2_ddp, "Crocoddyl": crocoddyl_on_the_urdf}
