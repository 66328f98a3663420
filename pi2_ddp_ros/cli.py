"""The `pi2-ddp` command. Each subcommand is a module of commands/ with add_arguments and run."""

import argparse
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from .errors import Pi2DdpError

COMMANDS = {
    "learn": "learn a motion and save the policy",
    "init": "write a config for your running robot, or for a URDF",
    "check": "test a real arm's setup before any motion",
    "play": "execute a saved policy",
    "identify": "find an arm's masses and friction from recorded motion",
    "report": "rebuild a session's report, or compare sessions",
    "export": "write a policy, a session or a model in another format",
    "study": "run a grid of settings by seeds",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="pi2-ddp", description="Teach a torque-controlled arm a motion by trial."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary.capitalize())
        # Only the chosen command is imported: some need ROS, or are slow to load.
        if words[:1] == [name]:
            module = import_module(f".commands.{name}", __package__)
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        return int(arguments.run(arguments) or 0)
    except Pi2DdpError as error:
        print(f"pi2-ddp: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print("pi2-ddp: interrupted", file=sys.stderr)
        return 130


def command() -> None:
    """The entry point. A process that has run ROS needs a deadline for its exit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    gc.freeze()  # the modules stay until the exit, so no collection need look at them
    code = main()
    if ros := sys.modules.get(f"{__package__}.ros.process.participant"):
        ros.leave(code)
    gc.freeze()  # nor at those that the command has loaded; that is most of the time of exiting
    sys.exit(code)
