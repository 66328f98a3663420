"""xacro's command, in which $(find) looks where package:// does.

python run_xacro.py SECONDS FILE [NAME:=VALUE ...]

It is a script, since importing the package would take longer than expanding most files.
"""

import runpy
import signal
import sys
from pathlib import Path

PACKAGES = Path(__file__).parents[1] / "config" / "packages.py"


def main() -> None:
    import xacro
    from xacro import substitution_args

    seconds, folder = float(sys.argv.pop(1)), Path(sys.argv[1]).parent
    package_folders = runpy.run_path(str(PACKAGES))["package_folders"]

    def find(package: str) -> str:
        # A package that is missing matters only if a file is read from it. Most are Gazebo's.
        return str(next(package_folders(package, folder), f"package://{package}"))

    substitution_args._eval_find = substitution_args._eval_dict["find"] = find
    signal.setitimer(signal.ITIMER_PROF, seconds)
    xacro.main()


if __name__ == "__main__":
    main()
