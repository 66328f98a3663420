"""Learn each example on several seeds. With --pictures, also redraw docs/images/example-*.png."""

import argparse
import runpy
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.results.drawing import obstacle_solids
from pi2_ddp_ros.robot.collision.shapes import unit
from pi2_ddp_ros.robot.kinematics import rotation

ROOT = Path(__file__).parents[1]
# The azimuth from which each example is seen, rad.
EXAMPLES = {
    "puma_reach": 0.5,
    "ur5_obstacle": -0.35,
    "panda_cup": 0.2,
    "puma_throw": -1.4,
    "custom_cost": 0.5,
    "mujoco_plant": 0.9,
}
PIXELS = 520


def session(name, seed):
    """The result, and the states of each rollout."""
    config, plant, seen = Config.load(name, {"learner.seed": seed}), None, []
    if name == "mujoco_plant":
        plant = runpy.run_path(str(ROOT / "examples" / "mujoco_plant.py"))["MujocoArm"](config)
    return learn(config, plant, on_batch=lambda _, __, batch: seen.extend(batch.x)), seen


def dots(triangles):
    """Points dense enough to look solid, with their normals."""
    random = np.random.default_rng(0)
    normals = np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1))
    areas = np.linalg.norm(normals, axis=1)
    chosen = random.choice(len(areas), int(4e5 * areas.sum()), p=areas / areas.sum())
    points = (random.dirichlet([1, 1, 1], len(chosen))[:, None] @ triangles[chosen])[:, 0]
    return points, unit(normals[chosen])


def solid_dots(solid):
    points = np.random.default_rng(0).uniform(-1, 1, (1_000_000, 3))
    if solid.kind == "sphere":
        return unit(points) * solid.size / 2, unit(points)
    normals = np.abs(points) == np.abs(points).max(axis=1, keepdims=True)
    return np.where(normals, np.sign(points), points) * solid.size / 2, normals.astype(float)


def draw_arm(axes, problem, q, azimuth):
    """The arm at the start (palest), half way and at the end, and the tool's path."""
    camera = rotation((0, -0.3, azimuth))  # its x axis points at the viewer
    kinematics = problem.kinematics
    bodies = {i: dots(faces) for i, faces in problem.arm.geometry.faces.items()}
    things = [
        (*solid_dots(solid), solid.placement, (0.9, 0.45, 0.3))
        for solid in obstacle_solids(problem)
        if max(solid.size) < 1
    ]
    for step, color in (
        (0, (0.88, 0.9, 0.93)),
        (len(q) // 2, (0.66, 0.75, 0.87)),
        (-1, (0.3, 0.5, 0.8)),
    ):
        poses = kinematics.bodies(q[step])
        poses[:, :3, 3] += 0.02 * (step % len(q)) / len(q) * camera[:, 0]  # later covers earlier
        things += [(*body, poses[i], color) for i, body in bodies.items()]
    points = np.concatenate(
        [(p @ pose[:3, :3].T + pose[:3, 3]) @ camera for p, _, pose, _ in things]
    )
    light = camera @ [0.8, -0.3, 0.5]
    colors = np.concatenate(
        [np.outer(0.6 + 0.4 * np.abs(n @ pose[:3, :3].T @ light), c) for _, n, pose, c in things]
    )
    low, high = points[:, 1:].min(axis=0), points[:, 1:].max(axis=0)
    side = 1.04 * (high - low).max()
    corner, order = (low + high - side) / 2, points[:, 0].argsort()
    columns, rows = ((points[order, 1:] - corner) / side * PIXELS).astype(int).T
    image = np.ones((PIXELS, PIXELS, 3))
    image[rows, columns] = colors[order]  # the nearest are written last
    axes.imshow(image, origin="lower", extent=(corner[:, None] + [0, side]).ravel())
    axes.plot(*(kinematics.position(q) @ camera)[:, 1:].T, ".", color="#c2185b", markersize=2.5)
    axes.set_axis_off()


def picture(name, seen):
    problem = Problem.from_config(Config.load(name))
    figure = Figure(figsize=(7.6, 3.4), layout="constrained")
    panels = figure.subplot_mosaic([["arm", "speed"], ["arm", "misses"]])
    q, dq = np.split(seen[-1], 2, axis=1)
    draw_arm(panels["arm"], problem, q, EXAMPLES[name])
    speed = np.linalg.norm(problem.kinematics.jacobian(q)[0] @ dq[..., None], axis=1)
    panels["speed"].plot(problem.dt * np.arange(len(q)), speed, color="#c2185b")
    panels["speed"].set(xlabel="time, s", ylabel="tool speed, m/s")
    axes, rollouts = panels["misses"], np.arange(1, len(seen) + 1)
    for misses in zip(*map(problem.misses, seen), strict=True):
        if "margin" not in misses[0].name:
            shares = [miss.error / miss.tolerance for miss in misses]
            axes.semilogy(rollouts, shares, ".-", label=misses[0].name)
    axes.axhline(1, color="grey", linestyle=":")
    axes.set(xlabel="rollout", ylabel="error ÷ tolerance", xticks=rollouts)
    axes.legend(fontsize="x-small", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    path = ROOT / "docs" / "images" / f"example-{name}.png"
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)
    Image.open(path).convert("RGB").quantize(128, dither=Image.Dither.NONE).save(
        path, optimize=True
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--pictures", action="store_true")
    arguments = parser.parse_args()
    print("| example | rollouts | tolerances met | worst final position | limits passed |")
    print("| --- | --- | --- | --- | --- |")
    for name in EXAMPLES:
        results, seen = zip(*(session(name, seed) for seed in range(arguments.seeds)), strict=True)
        counts = [result.rollouts for result in results]
        counts = sorted({min(counts), max(counts)})
        met = sum(all(miss.met for miss in result.misses) for result in results)
        print(
            f"| `{name}` | {' to '.join(map(str, counts))} | {met} of {len(results)} "
            f"| {1000 * max(result.misses[0].error for result in results):.3f} mm "
            f"| {sum(result.limit_violations for result in results)} |",
            flush=True,
        )
        if arguments.pictures:
            picture(name, seen[0])
