"""Why a session that has nothing more to run is over."""

from ..learners import Learner
from ..problem import Problem
from ..results.journal import End
from ..results.statistics import SessionStatistics

PASSED_A_LIMIT = "every policy that it checked passed a limit"
NOT_FOLLOWED = (
    "its plan meets the tolerances, but the arm does not follow the plan closely enough. "
    "A slower motion (task.duration) or wider tolerances may help"
)


def ending(problem: Problem, learner: Learner, statistics: SessionStatistics) -> End:
    best = statistics.best
    if learner.gave_up:
        return End("gave_up", cause=learner.gave_up, withdrawn=learner.withdraws)
    if best is None and learner.converged and statistics.limit_violations:
        return End("gave_up", cause=PASSED_A_LIMIT)
    if best and not (best.promising or best.confirmed) and (why := learner.shortfall(best.policy)):
        return End("gave_up", cause=why)
    if best is None or best.promising or not learner.converged:
        return End("max_rollouts")
    if best.confirmed:
        return End("converged")
    if statistics.limited_by_scatter:
        return End("too_much_scatter")
    if best.policy.adjusted is not None:
        return End("goal_not_reached")
    if all(miss.met for miss in problem.misses(best.policy.x_ref)):
        return End("gave_up", cause=NOT_FOLLOWED)
    return End("goal_not_reached")
