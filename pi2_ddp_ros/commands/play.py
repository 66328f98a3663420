"""`pi2-ddp play`: execute a saved policy, through the same controller and guard as in learning."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ..config import Config
from ..config.loading import parse_assignment
from ..control.execution import execute
from ..errors import ConfigError
from ..interrupts import ending_as_ctrl_c
from ..plants import Simulator
from ..policy import Rollouts, Trials
from ..policy_file import load_policy
from ..problem import Problem
from ..results.resume import stored_config
from ..results.summary import amount, quantity
from ..ros.process.network import require_rclpy
from ..safety.admission import admit
from ..session import Stop
from . import add_config_arguments

MOST_TIMES = 100_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, help="a session's folder, or a policy.npz")
    add_config_arguments(parser)
    parser.set_defaults(config=None)
    parser.epilog = "Without a config, the session's own is used."
    parser.add_argument("--times", type=int, default=1, metavar="N", help="how often (once)")
    parser.add_argument("--no-ros", action="store_true", help="simulate in this process")


def run(arguments: Namespace) -> int:
    if not 1 <= arguments.times <= MOST_TIMES:
        raise ConfigError(f"--times: expected 1 to {MOST_TIMES}, found {arguments.times}")
    saved, config = load_policy(arguments.policy), _config(arguments)
    problem = Problem.from_config(config, simulated=not config.control.driver)
    policy = saved.fitting(problem.robot.joint_names, problem.dt, problem.steps)
    trial = Trials.checking(policy, problem.start)
    try:
        admit(problem, trial, resettable=False)
    except ValueError as error:
        raise ConfigError(str(error), source=str(arguments.policy)) from None
    sound = 0
    arms = _without_ros if arguments.no_ros else _over_ros
    with ending_as_ctrl_c(), suppress(Stop), arms(config, problem) as executor:
        for number in range(arguments.times):
            rollout = executor(trial, number)
            print(f"rollout {number + 1}: {_outcome(problem, rollout)}", flush=True)
            sound += not (rollout.spoiled[0] or rollout.violated[0])
    return 0 if sound == arguments.times else 1


def _config(arguments: Namespace) -> Config:
    overrides, path = dict(map(parse_assignment, arguments.set)), arguments.policy
    if arguments.config:
        return Config.load(arguments.config, overrides)
    return stored_config(path if path.is_dir() else path.parent, overrides)


@contextmanager
def _without_ros(config: Config, problem: Problem) -> Iterator[Callable[[Trials, int], Rollouts]]:
    if config.control.driver or config.sim.real_time:
        raise ConfigError("--no-ros: control.driver and sim.real_time need ROS")
    yield partial(execute, problem, Simulator(problem.robot, config))


@contextmanager
def _over_ros(config: Config, problem: Problem) -> Iterator[Callable[[Trials, int], Rollouts]]:
    require_rclpy()
    from ..ros.arms.remote import RemoteArms
    from ..ros.local import nodes

    # Nothing is learned, so the arm simply stays where the policy takes it.
    config = config.override({"control.arms": config.control.arms[:1], "control.retreat": 0})
    with nodes(config, problem) as (runtime, node):
        arms = RemoteArms(runtime, node, config, problem)
        runtime.start()
        with arms.until_the_end():
            yield arms.execute


def _outcome(problem: Problem, rollout: Rollouts) -> str:
    if rollout.spoiled[0]:
        return "cut short"
    parts = [f"cost {amount(rollout.costs[0])}"]
    parts += [f"{m.name} off by {quantity(m.error, m.unit)}" for m in problem.misses(rollout.x[0])]
    if guarded := int(rollout.guarded.sum()):
        parts.append(f"the guard overrode {guarded} steps")
    return ", ".join([*parts, "A LIMIT WAS PASSED" if rollout.violated[0] else "no limit passed"])
