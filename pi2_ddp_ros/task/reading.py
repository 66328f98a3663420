"""Fitting a config's task to an arm, with every error noted on the way.

Where a setting is unusable, a harmless value stands in, so that the rest is checked too.
"""

from dataclasses import replace

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.task import MAX_STEPS
from ..costs import Scene, Term
from ..costs.obstacle import Obstacle
from ..costs.target import Target
from ..policy import Array
from ..robot.arm import Arm
from .contact import check_contact, touching
from .first_path import clear_path, direct_path
from .goal import GOAL_SETTINGS, check_kind_of_goal, joint_goal, tool_goal
from .gravity_load import check_gravity_load
from .initial_guess import InitialGuess
from .margins import planned_range
from .objective import build_terms, require_derivatives, total_cost
from .paths import least_distance
from .route import Route
from .shortest import open_ended, untimed_via_points
from .start import START_SETTINGS, read_start
from .task import Task
from .track import lead_along, require_track_alone

ADMITTED_POSTURES = 10  # along the direct path; each costs an exact distance query
ROUND_TRIP = 0.1  # of a demonstration's furthest excursion: a goal this near its start is a return
MOST_PLANNED = 500_000  # steps × joints², at which a plan takes about 1.4 GB


def read_task(config: Config, arm: Arm, errors: ErrorList) -> tuple[Arm, Task, list[str]]:
    """The arm with room for the task's postures, the task, and the warnings about it."""
    settings = config.task
    if settings.track:
        require_track_alone(config, errors)
    check_contact(config, errors)
    guess = InitialGuess.read(config, arm.kinematics, errors)
    unread = guess.demonstration is None and guess.policy is None
    if settings.track and guess.demonstration is None:
        errors.raise_any()
    if unread and (settings.demonstration or settings.policy) and not settings.start:
        errors.raise_any()  # the rest hangs on the start that the file was to give

    if config.learner.plans:
        _require_plannable_size(arm.robot.n, guess.steps, errors)
    else:
        _check_without_planning(config, arm, errors)
    before = len(errors)
    start = read_start(settings, arm, guess, errors)
    start_known = len(errors) == before
    scene = Scene(arm, start, settings.dt, guess.steps, config.path.parent)
    scene = replace(scene, hold=guess.hold, untimed=untimed_via_points(config))
    others = {name: term for name, term in config.terms.items() if not isinstance(term, Obstacle)}
    terms = build_terms(others, scene, errors)

    route = Route(scene, _binding_targets(terms), errors)
    if start_known:
        setting = "task.tool_start" if settings.tool_start else "task.start"
        route.require_clear(setting, start, START_SETTINGS)
        route.require_met(0, "at the start", START_SETTINGS)
    check_kind_of_goal(config, errors)
    if settings.track and guess.demonstration:
        path, tracking = lead_along(config, route, guess.demonstration)
        arm, goal, terms = route.arm, [], {"task.track": tracking} | terms
        first_path: Array | None = path[: scene.arrival + 1]
    else:
        lead_to_goal = _lead_to_tool_goal if settings.tool_goal else _lead_to_joint_goal
        goal = lead_to_goal(config, route, guess.end(-1))
        if config.learner.plans and not errors:
            route.require_margins(dict.fromkeys(goal, _goal_setting(config)) | route.targets)
        arm, first_path = _first_path(route, guess, errors)
        route.cautions += _round_trip(config, route, guess)
    if not errors:
        route.cautions += check_gravity_load(arm, route.start, route.goal, errors)

    # The obstacles' terms come last, since they measure with the spheres that the task has left.
    obstacles = {shape.name: config.terms[shape.name] for shape in arm.obstacles}
    terms = build_terms(obstacles, replace(scene, arm=arm), errors) | terms
    cost = total_cost(config, route, goal, terms, errors)
    if config.learner.plans:
        require_derivatives(config, terms, errors)
    if first_path is not None:
        first_path = np.pad(first_path, ((0, scene.hold), (0, 0)), "edge")
    task = Task(
        route.start, route.goal, cost, scene.dt, scene.steps, first_path, guess.policy, scene.hold
    )
    if settings.shortest and not errors:
        most_steps = min(MAX_STEPS, MOST_PLANNED // arm.robot.n**2)
        task = open_ended(config, replace(scene, arm=arm), task, most_steps)
    elif config.robot.force_limit:
        task = touching(config, task, arm.kinematics, errors)
    return arm, task, route.cautions


def _require_plannable_size(joints: int, steps: int, errors: ErrorList) -> None:
    if steps > (most := MOST_PLANNED // joints**2):
        reason = (
            f"expected at most {most} to plan for {joints} joints, found {steps}; "
            "raise task.dt, or let fewer robot.joints learn"
        )
        errors.add("task.steps", reason, depends_on=("task.dt", "task.duration", "task.hold"))
        errors.raise_any()


def _check_without_planning(config: Config, arm: Arm, errors: ErrorList) -> None:
    """Note what only a learner that plans can do."""
    planner = f"a learner that plans, which {config.learner.algorithm} does not"
    default, depends_on = "leave learner.algorithm at its default", ("learner.algorithm",)
    if config.task.shortest:
        reason = f"shortest needs {planner}; give a time, or {default}"
        errors.add("task.duration", reason, depends_on)
    # The guard knows no such limit, whereas a servo's set-points are held to it.
    stated = config.robot.acceleration_limit is not None or config.robot.joint_limits
    if stated and np.isfinite(arm.robot.limits.acceleration).any() and not arm.interface.has_servo:
        reason = f"on a torque arm it is kept only by {planner}; {default}"
        errors.add("robot.acceleration_limit", reason, depends_on)


def _binding_targets(terms: dict[str, Term]) -> dict[Target, str]:
    """The setting behind each target that must be within reach; a raw weight's need not be."""
    return {
        part: f"terms.{name}"
        for name, term in terms.items()
        for part in term.parts()
        if isinstance(part, Target) and part.relative
    }


def _lead_to_tool_goal(config: Config, route: Route, demonstrated: Array | None) -> list[Target]:
    """Complete the route, near a demonstration's last positions. Return the goal's targets."""
    targets = tool_goal(config, route.scene)
    for target in targets:
        throws = config.task.tool_velocity and target.quantity.is_velocity
        route.targets[target] = "task.tool_velocity" if throws else "task.tool_goal"
    route.visit_between(demonstrated)
    last_waypoint = route.states[max(route.states)][: route.arm.robot.n]
    route.visit(route.scene.arrival, last_waypoint if demonstrated is None else demonstrated)
    return targets


def _lead_to_joint_goal(config: Config, route: Route, demonstrated: Array | None) -> list[Target]:
    """The same for a goal in joint positions, which a demonstration may supply."""
    before, last = len(route.errors), route.scene.arrival
    if demonstrated is not None:  # arms are parked on their stops, where no plan may end
        demonstrated = np.clip(demonstrated, *planned_range(route.arm.robot.limits))
    targets = joint_goal(config, route.scene, demonstrated, route.errors)
    q, dq = (target.values[0] for target in targets)
    route.states[last] = np.r_[q, dq]
    if len(route.errors) == before:
        route.require_met(last, "at task.goal", GOAL_SETTINGS)
        route.require_clear(_goal_setting(config), q, GOAL_SETTINGS)
    route.visit_between(q)
    return targets


def _goal_setting(config: Config) -> str:
    shown = config.task.demonstration and config.task.goal is None
    return "task.demonstration" if shown else "task.goal"


def _round_trip(config: Config, route: Route, guess: InitialGuess) -> list[str]:
    """A caution, if nothing asks for the motion of a demonstration that ends where it began."""
    leads = any(term.type in ("via_point", "path") for term in config.terms.values())
    if guess.demonstration is None or leads:
        return []
    shown = guess.demonstration.positions
    if np.abs(route.goal - route.start).max() >= ROUND_TRIP * np.abs(shown - shown[0]).max():
        return []
    return [
        "task.demonstration: it ends where it began, and is only a first guess, so the best motion "
        "is to stand still. To keep its motion, name it in task.track instead, or add a via_point "
        "or a path term."
    ]


def _first_path(route: Route, guess: InitialGuess, errors: ErrorList) -> tuple[Arm, Array | None]:
    """The arm that admits the direct path, and a clear path unless the straight line will do."""
    if errors:
        return route.arm, None
    path, fixed = direct_path(route, guess.demonstration)
    arm = route.arm.admitting(path[:: len(path) // ADMITTED_POSTURES + 1])
    if guess.policy is None and least_distance(path, arm.clearances) <= 0:
        return arm, clear_path(path, fixed, arm, errors)
    ends_at_rest = not route.goal[arm.robot.n :].any()
    straight = guess.demonstration is None and len(fixed) == 2 and ends_at_rest
    return arm, None if straight else path
