from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "pi2_ddp_ros"
SHARE = f"share/{PACKAGE}"
# From Jazzy's wheels to Kilted's. locks/ pins every wheel of each.
ROS = [
    "ros-rclpy[fastrtps]>=7.1.6,<=9.1.2",
    "ros-ament-index-python>=1.8.1,<=1.11.0",
    "ros-rosgraph-msgs>=2.0.3,<=2.3.0",
    *(
        f"ros-{name}>=5.3.6,<=5.5.1"
        for name in (
            "diagnostic-msgs",
            "geometry-msgs",
            "sensor-msgs",
            "std-srvs",
            "trajectory-msgs",
            "visualization-msgs",
        )
    ),
]


def shared(*folders):
    files = [path for folder in folders for path in sorted(Path(folder).rglob("*.*"))]
    return [(f"{SHARE}/{path.parent}", [str(path)]) for path in files if path.suffix != ".pyc"]


setup(
    name=PACKAGE,
    version="0.1.0",
    description="Teach a torque-controlled arm a motion in a handful of trials, with PI²-DDP",
    license="Apache-2.0",
    zip_safe=False,
    python_requires=">=3.10",
    packages=find_packages(include=[f"{PACKAGE}*"]),
    package_data={"": ["py.typed", "*.html", "*.js", "*.css", "*.xml", "*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (SHARE, ["package.xml"]),
        (f"{SHARE}/hook", ["resource/command_path.dsv"]),  # colcon.pkg names it
        *shared("config", "examples", "launch", "urdf"),
    ],
    # The oldest are Ubuntu 22.04's, for Humble.
    install_requires=[
        "joblib>=0.17",
        "matplotlib>=3.5",
        "numpy>=1.21",
        "pin>=3.3",
        "pyyaml>=5.4",
        "rosbags",
        "scipy>=1.8",
        "threadpoolctl>=3",
        "tqdm",
        "xacro",
    ],
    extras_require={
        "ros": ROS,
        "dask": ["distributed"],
        "mujoco": ["mujoco>=3.3.7"],
        "robots": ["example-robot-data"],
        "dev": [
            "gymnasium[mujoco]",
            "mcap-ros2-support",
            "mypy",
            "playwright",
            "pytest",
            "pytest-timeout",
            "pytest-xdist",
            "ruff",
            "types-PyYAML",
        ],
        "benchmarks": ["cma", "crocoddyl", "example-robot-data", "mujoco"],
    },
    entry_points={
        "console_scripts": [
            f"pi2-ddp = {PACKAGE}.cli:command",
            f"learner = {PACKAGE}.ros.learner:main",
            f"controller = {PACKAGE}.ros.controller:main",
            f"simulator = {PACKAGE}.ros.simulator:main",
            f"server = {PACKAGE}.ros.server:main",
            f"viewer = {PACKAGE}.ros.viewer:main",
        ]
    },
)
