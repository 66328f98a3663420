"""Fitting a config's task to its robot, with every problem noted on the way."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.vectors import vector
from ..costs import Cost, Scene, Sum, Term
from ..costs.effort import Effort
from ..costs.joint_goal import JointGoal
from ..costs.obstacle import KeepAway, Obstacle
from ..costs.quantities import Position
from ..costs.scene import joint_positions
from ..costs.target import Target
from ..errors import ConfigError
from ..policy import Array
from ..robot.collision.cover import Covers
from ..robot.description import Description
from ..robot.kinematics import Kinematics
from ..robot.limits import middle
from ..robot.roles import default_tool
from ..robot.urdf import build_robot
from .goal import TOOL_TOLERANCE, joint_goal, misplaced_settings, tool_goal
from .initial_guess import InitialGuess
from .paths import detour, least_gap
from .reach import reach
from .route import OUT_OF_REACH, Route, described
from .simulation import check_simulation
from .weights import effort_weights
from .workspace import Workspace

POLICY_START = 0.05  # rad or m: further off, its feedback would jerk the arm
# Of a plain move's cost, for each rad². Without it, a slow arm that has joints to spare would
# spend many rollouts wandering between postures of almost equal effort.
POSTURE = 0.2
BUILT_IN = ("terminal", "state", "effort")
NEED_DERIVATIVES = ("pi2_ddp_memory", "ddp")


class TaskReader:
    """Where a setting is unusable, a harmless value stands in, so that the rest is checked."""

    def __init__(self, config: Config, description: Description, problems: ErrorList) -> None:
        self.config, self.problems = config, problems
        self.robot = robot = build_robot(description, config.robot, problems)
        self.kinematics = self._kinematics(description)
        self.beginning = InitialGuess.read(config, self.kinematics, problems)
        unread = self.beginning.demonstration is self.beginning.policy is None
        if unread and (config.task.demonstration or config.task.policy) and not config.task.start:
            problems.raise_any()  # the rest hangs on the start that the file was to give
        covers = Covers(description, self.kinematics)
        self.workspace = Workspace(config.robot, covers, problems)
        timing = config.task.dt, self.beginning.steps
        self.scene = Scene(
            robot, self.kinematics, covers, middle(robot.limits), *timing, config.path.parent
        )
        # Obstacles bear on the start's posture, and the start bears on the other terms.
        self.terms = self._listed_terms(obstacles=True)
        self.obstacles = [term.gaps for term in self.terms.values() if isinstance(term, KeepAway)]
        self.workspace.clearances += self.obstacles
        start_known = self._place_start()
        self.terms |= self._listed_terms(obstacles=False)
        self.route = self._route(start_known=start_known)
        self.start, self.goal = self.route.states[0], self.route.states[self.scene.steps]
        if not problems and config.learner.algorithm in NEED_DERIVATIVES:
            goal = dict.fromkeys(self.goal_targets, "task.goal")
            self.route.require_margins(goal | self.route.targets)
        self.path, self.is_straight = self._first_path()
        if not config.control.driver:
            check_simulation(config, robot, self.path[[0, len(self.path) // 2, -1]], problems)

    def cost(self) -> Cost:
        settings, n, steps = self.config.cost, self.robot.n, self.scene.steps
        terms: dict[str, Term] = {"terminal": Sum(self.goal_targets)}
        if settings.state is not None:
            with self.problems.caught():
                running = np.zeros((steps + 1, 2 * n))
                running[:-1] = vector("cost.state", settings.state, 2 * n)
                terms["state"] = JointGoal(self.goal, running)
        effort, unit = effort_weights(self.config, self.robot, self.route.path())
        if self.config.task.tool_goal and settings.tool_terminal is None:
            final = np.zeros((steps + 1, 2 * n))
            final[-1, :n] = POSTURE * unit
            terms["terminal"] = Sum([terms["terminal"], JointGoal(self.goal, final)])
        terms["effort"] = Effort(effort)
        cost = Cost(self.terms if settings.only_terms else terms | self.terms, effort)
        for term in cost.total.parts():
            term.calibrate(effort, unit)
        if not cost.terms and not any(problem.startswith("terms.") for problem in self.problems):
            self.problems.append("cost.only_terms: expected some terms, found none")
        if (algorithm := self.config.learner.algorithm) in NEED_DERIVATIVES:
            self.problems += [
                f"terms.{name}: has no derivatives, which learner.algorithm {algorithm} needs; "
                "choose one that samples, such as pi2_ddp_reuse"
                for name, term in self.terms.items()
                if not term.differentiable
            ]
            if settings.only_terms:
                self.problems.append(
                    f"cost.only_terms: learner.algorithm {algorithm} needs the effort"
                )
        return cost

    def _kinematics(self, description: Description) -> Kinematics:
        settings = self.config.robot
        with self.problems.caught("robot.tool: "):
            if settings.tool:
                return Kinematics(self.robot, settings.tool, settings.tool_offset)
        tool = default_tool(description, self.robot.joint_names)
        return Kinematics(self.robot, tool, settings.tool_offset)

    def _listed_terms(self, *, obstacles: bool) -> dict[str, Term]:
        terms = {}
        for name, settings in self.config.terms.items():
            if isinstance(settings, Obstacle) == obstacles:
                with self.problems.caught(f"terms.{name}."):
                    if name in BUILT_IN:
                        raise ConfigError(f"type: expected another name, since {name} is built in")
                    terms[name] = settings.build(replace(self.scene, name=name))
        return terms

    def _place_start(self) -> bool:
        """Put the start into the scene, and return whether the config tells it."""
        task, kinematics, before = self.config.task, self.kinematics, len(self.problems)
        q = self.beginning.end(0)
        if q is None and self.beginning.policy:
            q = self.beginning.policy.x_ref[0, : self.robot.n]
        with self.problems.caught():
            if task.start is not None or (q is None and not task.tool_start):
                q = joint_positions(kinematics, "task.start", task.start)
        q = self.scene.start if q is None else q
        if task.tool_start:
            position = Position(kinematics, kinematics.tool)
            target = Target("start", position, 0, task.tool_start, TOOL_TOLERANCE)
            x, misses = reach([target], 0, q, self.robot.limits, self.workspace.clearances)
            q = x[: self.robot.n]
            self.problems += [f"task.tool_start: {OUT_OF_REACH}{described(m)}" for m in misses]
        if policy := self.beginning.policy:
            own = policy.x_ref[0, : self.robot.n]
            if len(self.problems) == before and np.abs(q - own).max() > POLICY_START:
                self.problems.append(
                    f"task.policy: starts at {own.round(3).tolist()}, not at this task's start; "
                    "learner.memory carries what was learned over to another motion"
                )
        self.scene = replace(self.scene, start=q)
        if known := len(self.problems) == before:
            self.workspace.require_clear("task.tool_start" if task.tool_start else "task.start", q)
        return known

    def _route(self, *, start_known: bool) -> Route:
        config, scene, n = self.config, self.scene, self.robot.n
        self.problems += misplaced_settings(config)
        # A raw weight asks for a compromise, so its target need not be within reach.
        targets = {
            part: f"terms.{name}"
            for name, term in self.terms.items()
            for part in term.parts()
            if isinstance(part, Target) and part.relative
        }
        route = Route(scene, targets, self.workspace, self.problems)
        if start_known:
            route.require_met(0, "at the start")
        if config.task.tool_goal:
            self.goal_targets = tool_goal(config, scene)
            moving = config.task.tool_velocity
            for target in self.goal_targets:
                setting = "tool_velocity" if moving and target.quantity.is_velocity else "tool_goal"
                targets[target] = f"task.{setting}"
            route.visit_between(self.beginning.end(-1))
            near = self.beginning.end(-1)
            route.visit(scene.steps, route.states[max(route.states)][:n] if near is None else near)
            return route
        before = len(self.problems)
        self.goal_targets = joint_goal(config, scene, self.beginning.end(-1), self.problems)
        goal = np.concatenate([target.values[0] for target in self.goal_targets])
        route.states[scene.steps] = goal
        if len(self.problems) == before:
            route.require_met(scene.steps, "at task.goal")
            self.workspace.require_clear("task.goal", goal[:n])
        route.visit_between(goal[:n])
        return route

    def _first_path(self) -> tuple[Array, bool]:
        """A path (N+1, n) that touches nothing, and whether it is just the straight line."""
        limits, clearances, n = self.robot.limits, self.workspace.clearances, self.robot.n
        stops = sorted(self.route.states)
        if demonstration := self.beginning.demonstration:
            path = demonstration.path(self.scene.steps, self.start[:n], self.goal[:n])
            path, stops = np.clip(path, limits.lower, limits.upper), [0, self.scene.steps]
        else:
            path = self.route.path()
        straight = not demonstration and len(stops) == 2 and not self.goal[n:].any()
        if self.problems:
            return path, straight
        self.workspace.admit(path[:: len(path) // 10 + 1])
        if self.beginning.policy or least_gap(path, clearances) > 0:
            return path, straight
        for first, last in pairwise(stops):
            leg = path[first : last + 1]
            if (bent := detour(leg, limits, clearances)) is None:
                names = ", ".join(c.name for c in clearances if least_gap(leg, [c]) <= 0)
                self.problems.append(
                    f"terms: found no way round {names}; lead the arm with a via_point or "
                    "task.demonstration"
                )
                break
            leg[:] = bent
        return path, False
