"""`pi2_ddp_reuse` on the paper's reach, told nothing but one total cost for each rollout."""

from pi2_ddp_ros import Config
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.session import Session, Stop, run

OPTIMUM = 505269.94
MEASURED = {
    "learner": {"algorithm": "pi2_ddp_reuse", "max_rollouts": 2000},
    "cost.only_terms": True,
    "terms.measured.type": "measured",
}


def learn_from_scores(seed, target):
    """Learn until the cost is at most `target` times the optimum."""
    config = Config.load("paper", MEASURED | {"learner.seed": seed})
    session, cost = Session(config, simulated=True), Problem.from_config(Config.load("paper")).cost
    plant = Simulator(session.problem.robot, config)

    def scored(trials, first):
        rollouts = execute(session.problem, plant, trials, first)
        rollouts.step_costs[:, -1] += cost.step_costs(rollouts.x, rollouts.u).sum(axis=1)
        return rollouts

    def stop_at_target(*_):
        if session.best.cost <= target * OPTIMUM:
            raise Stop

    return run(session, scored, on_batch=stop_at_target)
