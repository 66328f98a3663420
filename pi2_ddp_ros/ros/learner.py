"""The learner node: runs the session on controller nodes, and publishes its progress."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Float64

from ..config import Config
from ..config.unused import unused_settings, warn_of_unused
from ..control.realtime.whole_arm import require_real_time
from ..errors import ConfigError
from ..policy import Rollouts, Trials
from ..results.output import Output
from ..results.progress import status
from ..session import OnBatch, Result, Session, narrate, run
from ..session.chaining import calling
from .arms.remote import RemoteArms
from .driver.gains import with_drivers_gains
from .outcomes import remote_gauge
from .process.runtime import FAREWELL, Runtime, own_node, run_process
from .wire import topics
from .wire.messages import to_generation, to_trajectory


class Learner:
    def __init__(self, runtime: Runtime, node: Node, session: Session) -> None:
        require_real_time(session.problem, session.config)
        if session.config.control.lacks_gains:
            raise ConfigError("control.stiffness and control.damping: expected the driver's gains")
        warn_of_unused(unused_settings(session.config, ros=True))
        self.session = session
        self.arms = RemoteArms(runtime, node, session.config, session.problem)
        self.gauge = remote_gauge(node, session.config, session.problem, self.arms)
        self.generation = topics.GENERATION.publisher(node)
        self.best = topics.BEST.publisher(node)
        self.figures = {name: topic.publisher(node) for name, topic in topics.FIGURES.items()}
        self.shown: object = None
        self.unwatched = 0.0  # s that the session has been told of

    def learn(self, out: Output | Path | None, on_batch: OnBatch | None = None) -> Result:
        def after(session: Session, trials: Trials, rollouts: Rollouts) -> None:
            self._publish(trials, rollouts)
            if on_batch:
                on_batch(session, trials, rollouts)

        def before(session: Session, trials: Trials) -> None:
            if not session.lockstep:
                with self._noting_unwatched_time():
                    self.arms.offer(trials, session.rollouts)

        def execute(trials: Trials, first_rollout: int) -> Rollouts:
            with self._noting_unwatched_time():
                return self.arms.execute(trials, first_rollout)

        with self.arms.until_the_end():
            executor = calling(execute, self.arms.call)
            result = run(self.session, executor, out, after, before, self.gauge)
            self.arms.end(f"{result.stop_reason}: {self.arms.status.message}")
        return result

    @contextmanager
    def _noting_unwatched_time(self) -> Iterator[None]:
        try:
            yield
        finally:
            new = max(self.arms.unwatched - self.unwatched, 0.0)
            self.session.statistics.unwatched_time += new
            self.unwatched += new

    def _publish(self, trials: Trials, rollouts: Rollouts) -> None:
        session, arms = self.session, self.arms
        if not arms.status.ended:
            arms.status = arms.status._replace(message=status(session, trials, rollouts))
        figures = {"rollouts": float(session.rollouts)}
        if len(sound := rollouts[~rollouts.spoiled]):
            self.generation.publish(to_generation(sound))
            figures["cost"] = float(sound.costs.mean())
        if best := session.best:
            figures["best_cost"] = best.cost
            if best is not self.shown:
                self.shown, rollout = best, best.rollout
                self.best.publish(to_trajectory(session.problem, rollout.x[0], rollout.u[0]))
                if misses := session.misses():
                    figures["error"] = misses[0].error
        for name, value in figures.items():
            self.figures[name].publish(Float64(data=value))


def _work() -> None:
    with Runtime(sys.argv) as runtime:
        node, config, parameters = own_node(runtime, "learner")
        out, resume = (
            Path(str(parameters[key])) if parameters.get(key) else None for key in ("out", "resume")
        )
        output = Output.chosen(config, out, resume, parameters.get("overwrite") is True)

        def start(config: Config, **options: Any) -> Result:
            session = Session(with_drivers_gains(config, sys.argv), simulated=True)
            learner = Learner(runtime, node, session)
            runtime.start()
            return learner.learn(**options)

        try:
            narrate(config, output, start)
        finally:
            time.sleep(FAREWELL)


def main() -> None:
    run_process("learner", _work)


if __name__ == "__main__":
    main()
