"""`pi2-ddp play`: execute a saved policy, through the same controller and guard as in learning."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from ..config import Config
from ..config.loading import parse_assignment
from ..config.unused import unused_settings, warn_of_unused
from ..errors import ConfigError
from ..interrupts import ending_as_ctrl_c
from ..policy_file import load_policy
from ..problem import Problem
from ..results.stored_config import stored_config
from ..ros.process.network import require_rclpy
from ..session import Executor, Stop
from ..session.chaining import calling
from ..session.executors import local_executor
from ..session.measuring import Gauge, gauged
from ..session.playback import load_player, outcome_words, result_folder
from . import add_config_arguments

MOST_TIMES = 100_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, help="a session's folder, or a policy.npz")
    add_config_arguments(parser)
    parser.set_defaults(config=None)
    parser.epilog = "Without a config, the session's own is used, unless it runs code."
    parser.add_argument("--times", type=int, default=1, metavar="N", help="how often (once)")
    parser.add_argument("--no-ros", action="store_true", help="simulate in this process")


def run(arguments: Namespace) -> int:
    if not 1 <= arguments.times <= MOST_TIMES:
        raise ConfigError(f"--times: expected 1 to {MOST_TIMES}, found {arguments.times}")
    load_policy(arguments.policy)  # a wrong path is named as such, before any config is read
    config = _config(arguments)
    if config.control.driver and config.control.interface == "impedance" and not arguments.no_ros:
        config = _with_gains(config)
    player = load_player(arguments.policy, config, simulated=not config.control.driver)
    unused, given = unused_settings(config, ros=not arguments.no_ros), _overrides(arguments)
    # The session's own settings served the session, so only this run's are worth a warning.
    warn_of_unused({name: why for name, why in unused.items() if name in given})
    problem, sound = player.problem, 0
    if arguments.no_ros:
        local = local_executor(config, problem, None)
        if problem.outcome and problem.outcome.one_by_one:
            local = gauged(local, Gauge(problem.outcome))
        arm: AbstractContextManager[Executor] = nullcontext(local)
    else:
        arm = _over_ros(config, problem)
    with ending_as_ctrl_c(), suppress(Stop), arm as executor:
        for number in range(arguments.times):
            playback = player.play(executor, number)
            print(f"rollout {number + 1}: {outcome_words(playback)}", flush=True)
            if playback.completed and not playback.limit_passed:
                sound += 1
    return 0 if sound == arguments.times else 1


def _overrides(arguments: Namespace) -> dict[str, Any]:
    return dict(map(parse_assignment, arguments.set))


def _config(arguments: Namespace) -> Config:
    overrides, path = _overrides(arguments), arguments.policy
    if arguments.config:
        return Config.load(arguments.config, overrides)
    return stored_config(result_folder(path), overrides)


def _with_gains(config: Config) -> Config:
    require_rclpy()
    from ..ros.driver.gains import with_drivers_gains

    return with_drivers_gains(config)


@contextmanager
def _over_ros(config: Config, problem: Problem) -> Iterator[Executor]:
    require_rclpy()
    from ..ros.arms.remote import RemoteArms
    from ..ros.local import nodes
    from ..ros.outcomes import remote_gauge

    # Nothing is learned, so the arm simply stays where the policy takes it.
    config = config.override({"control.arms": config.control.arms[:1], "control.retreat": 0})
    with nodes(config, problem) as (runtime, node):
        arms = RemoteArms(runtime, node, config, problem)
        gauge = remote_gauge(node, config, problem, arms, insists=False)
        runtime.start()
        with arms.until_the_end():
            execute = calling(arms.execute, arms.call)
            yield gauged(execute, gauge) if gauge else execute
