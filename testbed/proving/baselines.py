"""What users do today. Each drives an `Arm` whose dt is one tick, so it has the full 1 kHz."""

import numpy as np
import pinocchio as pin
from scipy.signal import butter, filtfilt

from .arm import TICK


def minimum_jerk(start, goal, duration):
    """Positions (ticks + 1, n)."""
    s = np.linspace(0, 1, round(duration / TICK) + 1)[:, None]
    return start + (goal - start) * s**3 * (10 - 15 * s + 6 * s**2)


def rate(signal):
    return np.gradient(signal, TICK, axis=0)


def smooth(signal, cutoff):
    return filtfilt(*butter(2, 2 * cutoff * TICK), signal, axis=0, padlen=150)


def inertial_torques(arm, path):
    model, data = arm.nominal.model, arm.nominal.data
    moving = [
        pin.rnea(model, data, *each).copy()
        for each in zip(path, rate(path), rate(rate(path)), strict=False)
    ]
    weight = [pin.computeGeneralizedGravity(model, data, q).copy() for q in path]
    return np.array(moving) - weight + 0.1 * rate(rate(path))


def run(arm, start, path, torques):
    """One rollout; returns the measured positions."""
    measured = [arm.reset(np.r_[start, 0 * start])[: arm.n]]
    measured += [
        arm.follow(*point)[: arm.n]
        for point in zip(path[1:], rate(path)[1:], torques[1:], strict=False)
    ]
    return np.array(measured)


def computed_torque(arm, path):
    """Each method returns its set-points and torques, which have run once, as a result must."""
    torques = inertial_torques(arm, path)
    run(arm, path[0], path, torques)
    return path, torques


def least_squares(arm, path):
    """Links, rotors, friction and a payload from one rollout with a multisine, then their torques.

    It is told the servo's gains and delay, and pulls weakly towards the URDF.
    """
    time = TICK * np.arange(len(path))[:, None]
    frequencies = np.random.default_rng(0).uniform(8, 25, (2, 1, arm.n))
    fade = np.sin(np.pi * time / time[-1]) ** 2
    shaken = path + 0.01 * fade * np.sin(frequencies * time).sum(axis=0)
    sent = inertial_torques(arm, shaken)
    q = run(arm, path[0], shaken, sent)
    earlier = np.maximum(np.arange(len(path)) - round(arm.flaws.delay / TICK), 0)
    servo = arm.stiffness * (shaken[earlier] - q) + arm.damping * (rate(shaken)[earlier] - rate(q))
    unexplained = smooth(sent[earlier] + servo - inertial_torques(arm, smooth(q, 20)), 10)
    rows = smooth(regressor(arm, smooth(q, 20)), 10)[::10]
    rows, target = rows.reshape(-1, rows.shape[-1]), unexplained[::10].ravel()
    weights = np.linalg.solve(rows.T @ rows + 0.1 * np.eye(rows.shape[1]), rows.T @ target)
    torques = inertial_torques(arm, path) + regressor(arm, path) @ weights
    run(arm, path[0], path, torques)
    return path, torques


def regressor(arm, q):
    """What the URDF may lack (ticks, n, k), each column in units of its likely size."""
    model, data, dq = arm.nominal.model, arm.nominal.data, rate(q)
    ddq, rest = rate(dq), np.zeros(arm.n)
    moving = [
        pin.computeJointTorqueRegressor(model, data, *each).copy()
        for each in zip(q, dq, ddq, strict=True)
    ]
    standing = np.array(
        [pin.computeJointTorqueRegressor(model, data, each, rest, rest).copy() for each in q]
    )
    sizes = np.tile(0.1 ** np.repeat([0, 1, 2], [1, 3, 6]), arm.n)
    joints = [each[..., None] * np.eye(arm.n) for each in (0.1 * ddq, dq, np.tanh(dq / 0.02))]
    payload = (standing * sizes)[..., -10:-6]
    return np.concatenate([(moving - standing) * sizes, payload, *joints], axis=-1)


def iterative_learning(arm, path):
    """Inverse-model ILC, from computed torque. It is told the servo's gains, lag and delay.

    After each rollout it yields the set-points and the torques that ran.
    """
    model, data = arm.nominal.model, arm.nominal.data
    inertia = np.array([pin.crba(model, data, q) + 0.1 * np.eye(arm.n) for q in path])
    later = np.minimum(np.arange(len(path)) + round(arm.flaws.delay / TICK), len(path) - 1)
    nominal = inertial_torques(arm, path)
    offsets, learned = 0 * path, 0 * nominal
    while True:
        commands = path + offsets, nominal + learned
        error = smooth(path - run(arm, path[0], *commands), 12)[later]
        yield commands
        push = np.einsum("kij,kj->ki", inertia, rate(rate(error)))
        if arm.interface == "position":
            missing = error + arm.flaws.servo_lag * rate(error) + push / arm.stiffness
            offsets = smooth(offsets + 0.9 * missing, 30)
        else:
            missing = arm.stiffness * error + arm.damping * rate(error) + push
            learned = smooth(learned + 0.8 * missing, 30)


def cartesian_impedance(arm, start, points, stiffness=(1500, 1500, 1500), force=(0, 0, 0)):
    """Leads the tool through `points`, one a tick, with a force on top that builds up in 0.2 s."""
    state, known = arm.reset(np.r_[start, 0 * start]), arm.nominal
    stiffness = np.r_[stiffness, 60, 60, 60]
    damping = np.r_[1.4 * np.sqrt(6 * stiffness[:3]), 2, 2, 2]
    for tick, (point, speed) in enumerate(zip(points[1:], rate(points)[1:], strict=True)):
        q, dq = np.split(state, 2)
        pose, jacobian = known.pose(q), known.jacobian(q)
        error = np.r_[point - pose.translation, pin.log3(known.down @ pose.rotation.T)]
        wrench = stiffness * error + damping * (np.r_[speed, 0, 0, 0] - jacobian @ dq)
        wrench[:3] += min(1, tick * TICK / 0.2) * np.array(force)
        state = arm.step(jacobian.T @ wrench - 0.5 * dq)
