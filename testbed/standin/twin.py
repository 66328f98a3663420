"""The stand-in's task on the simulator, to score what was learned in real time."""

from pi2_ddp_ros import Policy
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.policy import Trials
from pi2_ddp_ros.problem import Problem

from .rig import driver_config


def simulated_twin():
    """The same plant and the same limits, with neither latency nor noise."""
    twin = {"control.driver": False, "control.torque_rate": 10, "learner.algorithm": "ddp"}
    return driver_config(twin)


def replayed_cost(policy: Policy) -> float:
    config = simulated_twin()
    problem = Problem.from_config(config)
    trial = Trials.checking(policy, problem.start)
    return execute(problem, Simulator(problem.robot, config), trial, 0).costs[0]
