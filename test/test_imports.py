"""Imports point one way, and the library loads nothing that it may not need."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pi2_ddp_ros

PACKAGE = Path(pi2_ddp_ros.__file__).parent
# Each part may import only those before it.
ORDER = """errors share threads interrupts storage policy interpolation policy_file config
    robot costs task problem adjustment plants model safety planning control learners skills results
    identification session __init__ studies ros commands cli __main__""".split()  # noqa: SIM905


def imports():
    """The file, its part of the package, and each name that it imports when it runs."""
    for path in PACKAGE.rglob("*.py"):
        parts, tree = path.relative_to(PACKAGE).with_suffix("").parts, ast.parse(path.read_text())
        if parts[0] != "config":  # which must not even name a type above it
            tree.body = [
                s for s in tree.body if getattr(getattr(s, "test", 0), "id", 0) != "TYPE_CHECKING"
            ]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((path, parts[0], alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                here = ".".join([PACKAGE.name, *parts[:-1]])
                module = resolve_name("." * node.level + (node.module or ""), here)
                yield from ((path, parts[0], f"{module}.{alias.name}") for alias in node.names)


def test_imports_point_one_way():
    for path, part, name in imports():
        top, used, *_ = *name.split("."), ""
        if top == PACKAGE.name:
            used = used if used in ORDER else "__init__"
            assert ORDER.index(used) <= ORDER.index(part), f"{path} imports {name}"
            assert (part, used) != ("learners", "plants"), f"{path} imports {name}"


def test_benchmarks_use_the_testbed_and_not_the_other_way_round():
    for folder in ("test", "testbed"):
        for path in (Path(__file__).parents[1] / folder).rglob("*.py"):
            nodes = ast.walk(ast.parse(path.read_text()))
            modules = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
            assert not any(module.startswith("benchmarks") for module in modules), path


def test_config_imports_nothing_by_name():
    for path, part, name in imports():
        assert part != "config" or not name.startswith(("pkgutil", "importlib")), path


def test_only_the_nodes_import_ros():
    for path, part, name in imports():
        top = name.partition(".")[0]
        assert part == "ros" or not (top == "rclpy" or top.endswith(("_msgs", "_srvs"))), path


def test_the_library_starts_without_the_slow_imports():
    code = "import sys; from pi2_ddp_ros import Config, learn; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"rclpy", "scipy", "matplotlib", "rosbags", "xacro", "tqdm"} & set(loaded)
