"""A cost that the user writes in Python."""

import inspect
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ..config.files import locate
from ..config.schema import REQUIRED, flag, positive, setting, table, text
from ..config.terms import TermSettings
from ..errors import ConfigError, SessionError
from ..policy import Array
from ..robot.kinematics import Kinematics
from .scene import Scene
from .term import Stages, Term

NUDGE = 1e-4  # of each coordinate, for finite differences


@dataclass(frozen=True)
class MotionBatch:
    """What the user's function receives. Leading axes `...` are a batch of motions."""

    q: Array  # (..., N+1, n)
    dq: Array  # (..., N+1, n)
    u: Array  # (..., N+1, m); zero at the final state
    time: Array  # (N+1,) s
    kinematics: Kinematics

    def position(self, link: str | None = None) -> Array:
        """(..., N+1, 3) of a link, by default the tool's tip."""
        return self.kinematics.position(self.q, self.kinematics.frame(link))

    def rotation(self, link: str | None = None) -> Array:
        """(..., N+1, 3, 3); its columns are the link's axes."""
        return self.kinematics.pose(self.q, self.kinematics.frame(link))[..., :3, :3]

    def velocity(self, link: str | None = None) -> Array:
        """(..., N+1, 3), m/s."""
        linear, _ = self.kinematics.jacobian(self.q, self.kinematics.frame(link))
        return (linear @ self.dq[..., None])[..., 0]


def _argument(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, int | float | str) for item in items):
        raise ValueError("a number, a text, true or false, or a flat list of them")
    return tuple(value) if items is value else value


@dataclass(frozen=True)
class PythonCost(TermSettings):
    """Calls your own function or class. A config that names one runs its code."""

    function: str = setting(REQUIRED, text, "`file.py:name` or `module:name`.")
    arguments: dict[str, Any] = table(_argument, "Passed to the function or class by name.")
    weight: float = setting(1.0, positive, "Multiplies the cost.")
    smooth: bool = setting(
        True, flag, "Set to false if the cost jumps, or couples steps: it then needs sampling."
    )

    def build(self, scene: Scene) -> Term:
        try:
            found = _load(self.function, scene.folder)
            if inspect.isclass(found):
                function = found(**self.arguments)
            else:
                function = partial(found, **self.arguments)
            term = UserTerm(function, scene, self.weight, self.smooth)
            term.try_out()
        except SessionError as error:
            raise ConfigError.at("function", str(error)) from None
        except Exception as error:  # the user's code may raise anything
            raise ConfigError.at("function", f"{self.function}: {_described(error)}") from None
        return term


def _load(name: str, folder: Path) -> Any:
    source, _, attribute = name.rpartition(":")
    if not source:
        raise ValueError("expected file.py:name or module:name")
    if not source.endswith(".py"):
        return resolve_name(name)
    defined = runpy.run_path(str(locate(source, folder)))
    if attribute not in defined:
        raise NameError(f"the file does not define {attribute}")
    return defined[attribute]


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


class UserTerm(Term):
    """The user's cost of each step, as a function of y_j = (q_j, dq_j, u_j)."""

    def __init__(self, function: Any, scene: Scene, weight: float, smooth: bool) -> None:
        self.function, self.scene, self.weight = function, scene, weight
        self.differentiable = smooth
        self.time = scene.dt * np.arange(scene.steps + 1)
        n, m = scene.robot.n, scene.robot.m
        self.columns = np.r_[: 2 * n, 2 * n + m : 2 * n + 2 * m]  # of y in z

    def try_out(self) -> None:
        """Fail before the arm moves, if the function is to fail at all."""
        scene, robot = self.scene, self.scene.robot
        y = np.zeros((len(self.time), len(self.columns)))
        y[:, : robot.n] = scene.start
        y += 1e-3 * np.random.default_rng(0).standard_normal(y.shape)
        moved = y.copy()
        moved[len(y) // 2] += 1e-2
        costs, others = self._costs(np.array([[y, moved]]))[0]
        if self.differentiable:
            self._derivatives(y)
            if np.delete(~np.isclose(costs, others, rtol=1e-9, atol=0), len(y) // 2).any():
                raise SessionError(
                    "the cost of a step depends on other steps; use motion.dq for rates of "
                    "change, or set `smooth: false` and choose a learner that samples"
                )

    def step_costs(self, stages: Stages) -> Array:
        return self.weight * self._costs(np.concatenate([stages.x, stages.torque], axis=-1))

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        slope, curvature = self._derivatives(np.concatenate([stages.x, stages.torque], axis=-1))
        values, vectors = np.linalg.eigh(curvature)
        convex = (vectors * np.maximum(values, 0)[:, None]) @ vectors.swapaxes(1, 2)
        gradient, hessian = stages.zeros()
        gradient[:, self.columns] = self.weight * slope
        hessian[:, self.columns[:, None], self.columns] = self.weight * convex
        return gradient, hessian

    def _costs(self, y: Array) -> Array:
        return self._call(self.function, y, y.shape[:-1])[0]

    def _derivatives(self, y: Array) -> list[Array]:
        if hasattr(self.function, "derivatives"):
            return self._call(self.function.derivatives, y, y.shape, (*y.shape, y.shape[1]))
        # A step's cost depends on that step alone, so all steps are nudged at once.
        nudges = NUDGE * np.eye(y.shape[1])[:, None]
        here, (up, down) = self._costs(y), self._costs(np.array([y + nudges, y - nudges]))
        bends = up + down - 2 * here
        curvature = bends.T[..., None] * np.eye(y.shape[1])
        used = np.flatnonzero(((up != here) | (down != here)).any(axis=1))
        a, b = used[np.array(np.triu_indices(len(used), 1))]
        if len(a):
            both = nudges[a] + nudges[b]
            diagonal = self._costs(np.array([y + both, y - both])).sum(axis=0) - 2 * here
            curvature[:, a, b] = curvature[:, b, a] = (diagonal - bends[a] - bends[b]).T / 2
        return [(up - down).T / (2 * NUDGE), curvature / NUDGE**2]

    def _call(
        self, function: Callable[..., Any], y: Array, *shapes: tuple[int, ...]
    ) -> list[Array]:
        n, name = self.scene.robot.n, self.scene.name
        q, dq, u = np.split(y.copy(), [n, 2 * n], axis=-1)
        try:
            answer = function(MotionBatch(q, dq, u, self.time, self.scene.kinematics))
            arrays = [np.asarray(part, float) for part in (answer if shapes[1:] else [answer])]
        except Exception as error:
            raise SessionError(f"the cost {name} raised {_described(error)}") from error
        if (found := tuple(array.shape for array in arrays)) != shapes:
            raise SessionError(
                f"the cost {name} must return the shape {' and '.join(map(str, shapes))} for "
                f"motion.q of shape {q.shape}, but returned {' and '.join(map(str, found))}"
            )
        if np.isfinite(y).all() and not all(np.isfinite(array).all() for array in arrays):
            raise SessionError(f"the cost {name} returned a value that is not finite")
        return arrays
