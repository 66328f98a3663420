"""The model as a result: from logs and sessions, through its file, to a URDF."""

import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
import pytest

from pi2_ddp_ros import Config, ConfigError, identify, learn, load_model
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.identification.urdf_export import write_urdf
from pi2_ddp_ros.model.model_file import save_model
from pi2_ddp_ros.robot import load_robot

ROBOT = load_robot(Config.load("puma6").robot, Path())
PAYLOAD, COULOMB, VISCOUS = (
    2.0,
    np.array([9, 11, 6, 1.5, 1, 0.6]),
    np.array([6, 8, 4, 0.5, 0.4, 0.2]),
)
TRUE = ROBOT.model.copy()
TRUE.inertias[2] = pin.Inertia.FromDynamicParameters(0.8 * TRUE.inertias[2].toDynamicParameters())
TRUE.inertias[6] += pin.Inertia(PAYLOAD, np.array([0, 0, 0.06]), 0.003 * np.eye(3))


def motion(seed, seconds=8.0):
    random, time = np.random.default_rng(seed), np.arange(0, seconds, 0.005)
    frequency = random.uniform([0.6, 2], [1.6, 4], (6, 2))
    size, angle = (
        0.6 / np.maximum(frequency, 1),
        time[:, None, None] * frequency + random.uniform(0, 6, (6, 2)),
    )
    q = np.array([0, 0.8, -2.5, 0, 0.3, 0]) + np.sum(size * np.sin(angle), -1)
    return (
        time,
        q,
        np.sum(size * frequency * np.cos(angle), -1),
        np.sum(-size * frequency**2 * np.sin(angle), -1),
    )


def torque(q, dq, ddq):
    return ROBOT.each(pin.rnea, TRUE, q, dq, ddq) + VISCOUS * dq + COULOMB * np.tanh(dq / 0.02)


def columns(seed=0, seconds=8.0):
    time, q, dq, ddq = motion(seed, seconds)
    noise = 0.002 * ROBOT.limits.effort * np.random.default_rng(seed).standard_normal(q.shape)
    return {"time": time[:, None], "q": q, "dq": dq, "effort": torque(q, dq, ddq) + noise}


def written(path, table, delimiter=","):
    names = [
        "time",
        *(f"{kind}.{joint}" for kind in list(table)[1:] for joint in ROBOT.joint_names),
    ]
    np.savetxt(
        path,
        np.hstack(list(table.values())),
        "%.6f",
        delimiter,
        header=delimiter.join(names),
        comments="",
    )
    return path


def relative_error(predicted, seed=1):
    _, *unseen = motion(seed)
    return np.std(predicted(*unseen) - torque(*unseen)) / np.std(torque(*unseen))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return identify("puma560", [written(tmp_path_factory.mktemp("log") / "log.csv", columns())])


def test_a_log_gives_the_torques_of_a_new_motion(model):
    assert relative_error(model.torque) < 0.02
    _, q, dq, ddq = motion(1)
    errors = model.torque(q, dq, ddq) - torque(q, dq, ddq)
    assert 0.2 < np.std(errors / model.torque_std(q, dq, ddq)) < 3


def test_torque_and_mass_matrix_take_any_leading_shape(model):
    q, dq, ddq = np.random.default_rng(0).normal(size=(3, 2, 4, 6))
    torques, inertia = model.torque(q, dq, ddq), model.mass_matrix(q)
    np.testing.assert_allclose(
        torques - model.torque(q, dq, 0 * ddq), (inertia @ ddq[..., None])[..., 0], atol=1e-9
    )
    np.testing.assert_allclose(
        model.torque(*(each[1, 2].tolist() for each in (q, dq, ddq))), torques[1, 2]
    )
    assert np.linalg.eigvalsh(inertia).min() > 0
    with pytest.raises(
        ConfigError, match=r"dq: expected one value for each of joint1.*\(2, 4, 3\)"
    ):
        model.torque(q, dq[..., :3], ddq)


def test_the_file_holds_the_whole_model_and_says_what_is_wrong_with_it(model, tmp_path):
    save_model(model, path := tmp_path / "model.npz")
    _, *unseen = motion(1, 1.0)
    for method in ("torque", "torque_std"):
        assert np.array_equal(
            *(getattr(each, method)(*unseen) for each in (model, load_model(tmp_path)))
        )
    arrays = dict(np.load(path))
    for changes, words in (
        ({"format_version": 2}, "upgrade"),
        ({"links": arrays["links"][:3]}, "not a whole model"),
        ({"rotors": np.array([{}])}, "not a whole model"),
    ):
        np.savez(path, **arrays | changes)
        with pytest.raises(ConfigError, match=words):
            load_model(tmp_path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ConfigError, match="not a whole model"):
        load_model(path)


def test_the_commands_lead_from_a_log_to_a_urdf(tmp_path, capsys):
    table = columns()
    del table["dq"]
    log, out = written(tmp_path / "log.csv", table, ";"), tmp_path / "out"
    log.write_text(
        "Run 7\n" + log.read_text().replace(".", ",").replace("q,", "q.").replace("t,j", "t.j")
    )
    assert main(["identify", "puma560", str(log), "--out", str(out)]) == 0
    assert "model's error" in capsys.readouterr().out and (out / "validation.png").stat().st_size
    assert main(["identify", "puma560", str(log), "--out", str(out)]) == 2
    assert main(["export", str(out), "urdf"]) == 0
    assert "at the prior" in capsys.readouterr().out

    loaded = pin.buildModelFromUrdf(str(out / "identified.urdf"))
    loaded.armature = load_model(out).body.rotors
    np.testing.assert_allclose(loaded.friction, COULOMB, rtol=0.15)

    def by_urdf(q, dq, ddq):
        friction = loaded.damping * dq + loaded.friction * np.tanh(dq / 0.02)
        return ROBOT.each(pin.rnea, loaded, q, dq, ddq) + friction

    assert relative_error(by_urdf) < 0.02


@pytest.mark.parametrize("factor", [2.0, 0.3])
def test_an_export_shares_a_body_out_among_its_links(factor, tmp_path):
    """The Panda's last body is a link, a fixed hand and two held fingers."""
    result = learn(Config.load("panda", {"learner.max_rollouts": 1, "task.steps": 30}))
    body = replace(result.model.body, links=factor * result.model.body.links)
    notes = write_urdf(replace(result.model, body=body), tmp_path / "arm.urdf")
    settings = replace(result.config.robot, urdf="arm.urdf")
    for ours, theirs in zip(
        body.links, list(load_robot(settings, tmp_path).model.inertias)[1:], strict=True
    ):
        np.testing.assert_allclose(theirs.toDynamicParameters(), ours, atol=1e-9)
    assert ("panda_hand" in notes[0]) == (factor < 1)
    assert len(ElementTree.parse(tmp_path / "arm.urdf").findall("link/visual")) > 7


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t | {"q": np.degrees(t["q"])}, "not degrees"),
        (lambda t: t | {"dq": np.degrees(t["dq"])}, "57.3 times the slope"),
        (lambda t: t | {"time": 1000 * t["time"]}, "not milliseconds"),
        (lambda t: t | {"effort": 1000 * t["effort"]}, "not mN·m"),
        (lambda t: t | {"effort": -t["effort"]}, "oppose the motion"),
        (lambda t: t | {"effort": t["effort"] / 10}, "not currents"),
        (
            lambda t: t | {"effort": t["effort"] - torque(t["q"], 0 * t["q"], 0 * t["q"])},
            "leave out gravity",
        ),
        (lambda t: t | {"q": t["q"][:1] + 0.001 * t["q"]}, "too still"),
        (lambda t: {name: values[:150] for name, values in t.items()}, "too short"),
        (lambda t: {name: values[:9] for name, values in t.items()}, "too short"),
        (lambda t: {name: t[name] for name in ("time", "q", "dq")}, "no column effort.joint1"),
    ],
)
def test_a_log_that_cannot_serve_is_told_why(change, words, tmp_path):
    with pytest.raises(ConfigError, match=f"log.csv.*{words}"):
        identify("puma560", written(tmp_path / "log.csv", change(columns(seconds=4.0))))


def test_a_bag_with_a_pause_in_it_is_a_log_too(tmp_path):
    from rosbags.rosbag2 import Writer
    from rosbags.typesys import Stores, get_typestore

    store, table, kind = get_typestore(Stores.ROS2_JAZZY), columns(), "sensor_msgs/msg/JointState"
    with Writer(tmp_path / "bag", version=8) as bag:
        topic = bag.add_connection("/joint_states", kind, typestore=store)
        for row in (*range(0, 700, 2), *range(900, 1600, 2)):
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(5_000_000 * row + 1, 10**9))
            header = store.types["std_msgs/msg/Header"](stamp, "")
            values = (table[name][row] for name in ("q", "dq", "effort"))
            message = store.types[kind](header, list(ROBOT.joint_names), *values)
            bag.write(topic, row, store.serialize_cdr(message, kind))
    assert relative_error(identify(Config.load("puma6"), [tmp_path / "bag"]).torque) < 0.03


def test_a_session_keeps_its_model(tmp_path):
    result = learn(Config.load("friction"), out=tmp_path / "out")
    x = result.policy.x_ref
    q, dq, ddq = x[5:-5, :3], x[5:-5, 3:], np.gradient(x[:, 3:], 0.02, axis=0)[5:-5]
    robot, sim = result.problem.robot, result.config.sim
    friction = dq * sim.viscous_friction + np.tanh(dq / 0.1) * sim.coulomb_friction
    true = robot.inverse_dynamics(q, dq, ddq) + robot.gravity(q) + friction
    ours = result.model.torque(q, dq, ddq)
    assert np.std(ours - true) < 0.03 * np.std(true)
    np.testing.assert_allclose(load_model(tmp_path / "out").torque(q, dq, ddq), ours)
    np.testing.assert_allclose(identify("friction", [tmp_path / "out"]).torque(q, dq, ddq), ours)


def test_a_folder_of_the_first_release_gives_a_model(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "samples" / "format1", tmp_path / "old")
    model = load_model(folder)
    q = np.zeros(model.robot.n)
    np.testing.assert_allclose(model.mass_matrix(q), model.robot.mass_matrix(q), atol=0.2)
    assert main(["export", str(folder), "urdf"]) == 0
    with pytest.raises(ConfigError, match="found neither"):
        load_model(tmp_path)


def test_a_model_file_of_format_1_means_what_it_did():
    model = load_model(Path(__file__).parent / "samples" / "format1_model")
    torques = model.torque(*[[0.3, 0.5, -2.8], [0.5, -0.4, 0.3], [1, 2, -1]])
    np.testing.assert_allclose(torques, [32.707, 33.10077, 13.89464], atol=1e-4)
