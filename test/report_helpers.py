"""Sessions for the tests of the report."""

from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

from test_session import SAMPLING, sampling, simulated

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.session import Session, run

ODD = "</script><img src=x onerror=alert(1)><b>&amp;$style: 'ü\""
SHOVE = SimpleNamespace(rollout=2, step=10)
TETRAHEDRON = ("0 0 0", "0.2 0 0", "0 0.2 0", "0 0 0.2")


def odd_session(home):
    """Oddly named, with a joint that slides, a mesh, an obstacle and a via-point."""
    facets = (
        f"facet normal 0 0 1\nouter loop\nvertex {a}\nvertex {b}\nvertex {c}\nendloop\nendfacet\n"
        for a, b, c in combinations(TETRAHEDRON, 3)
    )
    (home / "part.stl").write_text(f"solid part\n{''.join(facets)}endsolid part\n")
    escaped = ODD.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")
    urdf = Problem.from_config(sampling()).robot.urdf
    urdf = urdf.replace('name="joint1" type="revolute"', f'name="{escaped}" type="prismatic"')
    urdf = urdf.replace('name="joint2"', 'name="1e3"')
    urdf = urdf.replace('<box size="0.28 0.23 0.1"', '<mesh filename="part.stl"')
    (home / "arm.urdf").write_text(urdf, "utf-8")
    settings = {
        "robot.urdf": "arm.urdf",
        "robot.joints": ["joint3", ODD, "1e3"],
        "task.start": [-3, 0, 0.8],
        "task.goal": [-2.5, 2.5, 0.4],
        "terms.<i>ball": {"type": "sphere", "center": [-1, 1, 1], "radius": 0.1},
        "terms.over": {"type": "via_point", "time": 0.2, "joints": [-3, 1, 0.8]},
    }
    config = Config.from_settings(
        Config.load("paper", SAMPLING | settings).settings(), home / "task.yaml"
    )
    learn(config, out=home / "<i>out; $HOME")
    return home / "<i>out; $HOME", config


def tampered(config, folder, column, value):
    """A simulated session in which one measurement is this value, and counts as a passed limit."""
    session = Session(config, simulated=True)

    def executor(trials, first):
        rollouts = simulated(session)(trials, first)
        if first + 1 != SHOVE.rollout:
            return rollouts
        x, violated = rollouts.x.copy(), rollouts.violated.copy()
        x[0, SHOVE.step, column], violated[0] = value, True
        return replace(rollouts, x=x, violated=violated)

    run(session, executor, folder)
