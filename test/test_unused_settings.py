"""A setting that cannot apply gets a warning that says why, and no other does."""

import shutil

import pytest
from task_helpers import refusal
from test_session import Arm

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.config import unused
from pi2_ddp_ros.config.unused import unused_settings
from pi2_ddp_ros.share import bundled, share_folder
from pi2_ddp_ros.studies import Study

PLANT, ROS = {"plant": True}, {"ros": True}
REHEARSAL = {"control.driver": False, "sim.real_time": True, "sim.latency": 0.01}
VIA = {"terms.via_point.joints": 0.0}


@pytest.mark.parametrize(
    ("name", "value", "others", "where", "why"),
    [
        ("learner.noise", 3, {}, {}, "serves pi2_ddp_reuse, importance_pg, reinforce, but"),
        ("learner.urdf_prior", True, {"learner.algorithm": "pi2"}, {}, "serves pi2_ddp_memory"),
        ("learner.without", ["armijo"], {}, {}, "learner.algorithm is pi2_ddp_memory"),
        ("learner.lambda_ls", 0.5, {"learner.algorithm": "saddp"}, {}, "algorithm is saddp"),
        ("learner.start_spread", 0.01, {"learner.algorithm": "pi2_ddp"}, {}, "variant v2"),
        ("learner.first_gains", 1, {"learner.algorithm": "reinforce"}, {}, "policy is knots"),
        ("sim.latency", 0.01, {}, ROS, "needs sim.real_time"),
        ("sim.coulomb_friction", 1, {}, PLANT, "your plant"),
        ("sim.substeps", 9, {"control.driver": True}, ROS, "the driver takes the place"),
        ("control.latency", 0.01, {}, PLANT, "not for a plant"),
        ("control.latency", 0.01, {}, ROS, "needs control.driver or sim.real_time"),
        ("control.brake_service", "brake", {}, ROS, "needs control.driver"),
        ("control.arms", ["a", "b"], {}, {}, "without ROS"),
        ("task.angle_tolerance", 0.1, {}, {}, "needs task.tool_orientation"),
        ("terms.via_point.speed_tolerance", 1, VIA, {}, "has no velocity"),
    ],
)
def test_each_kind_is_explained(name, value, others, where, why):
    found = unused_settings(Config.load("paper", others | {name: value}), **where)
    assert list(found) == [name] and why in found[name]


def test_the_tables_name_real_settings():
    tables = [names for table, names in vars(unused).items() if table.startswith("NEED_")]
    assert tables and set(sum(tables, ())) <= set(Config.load().schema())


@pytest.mark.parametrize("name", bundled("config", ".yaml") | bundled("examples", ".yaml"))
def test_a_bundled_config_never_warns(name):
    for where in ({}, PLANT, ROS):
        assert not unused_settings(Config.load(name), **where)
    assert not unused_settings(Config.load(name, {"learner.algorithm": "pi2_ddp_reuse"}))


def test_a_drivers_config_is_rehearsed_in_silence(tmp_path):
    copy = shutil.copy(share_folder() / "config" / "hardware" / "task.yaml", tmp_path)
    for changes in ({"control.watchdog": True}, REHEARSAL):
        assert not unused_settings(Config.load(copy, changes), ros=True)


def test_another_learners_setting_waits_for_that_learner():
    config = Config.load("paper", {"learner.samples": 7})
    assert not hasattr(config.learner, "samples")
    assert config.override({"learner.algorithm": "pi2"}).learner.samples == 7
    assert config.override({"learner.samples": None}) == Config.load("paper")
    assert "expected a whole number" in refusal(config.override, {"learner.samples": 0.5})
    assert "did you mean learner.samples?" in refusal(config.override, {"learner.sampels": 7})


def test_the_defaults_of_other_learners_are_as_if_not_given():
    everything = {"learner.samples": 15, "learner.without": [], "learner.policy": "knots"}
    assert Config.load("paper", everything) == Config.load("paper")


def test_a_plant_is_warned_of_the_simulator_but_not_refused_for_it(caplog):
    config = Config.load("paper", {"learner.max_rollouts": 2})
    unfit = config.override({"sim.viscous_friction": 400, "sim.position_noise": [1, 2]})
    assert "sim.substeps" in refusal(learn, unfit)
    assert learn(unfit, plant=Arm(config)).rollouts == 2
    assert [message.split()[0] for message in caplog.messages] == [
        "sim.viscous_friction",
        "sim.position_noise",
    ]


@pytest.mark.parametrize("way", ["--no-ros", pytest.param("--overwrite", marks=pytest.mark.nodes)])
def test_the_command_warns_once(way, tmp_path, caplog):
    changes = "--set=learner.max_rollouts=1", "--set=learner.noise=3"
    main(["learn", way, f"--out={tmp_path / 'out'}", *changes])
    assert caplog.text.count("learner.noise has no effect: it serves") == 1


def test_a_study_warns_only_of_what_no_variant_uses(tmp_path, caplog):
    study = {"set.learner.beta": 10, "set.learner.knots": 3}
    study["grid.learner.algorithm"] = ["pi2", "pi2_ddp_memory"]
    Study.from_settings(study, tmp_path / "study.yaml")
    assert [message.split()[0] for message in caplog.messages] == ["learner.knots"]


@pytest.mark.parametrize("name", bundled("config/studies", ".yaml"))
def test_a_bundled_study_never_warns(name, caplog):
    assert Study.load(name).variants and not caplog.messages


def test_check_warns_too(caplog):
    assert main(["check", "--set=sim.jitter=0.01"]) == 0
    assert "sim.jitter has no effect" in caplog.text
