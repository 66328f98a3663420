"""`pi2-ddp report`: rebuild a session's report, or compare several sessions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import ConfigError
from ..results.output import REPORT
from ..results.report import write_report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="result folders")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE.html",
        help="the page to write (DIR/report.html for one session, comparison.html for several)",
    )


def run(arguments: Namespace) -> None:
    folders = arguments.folders
    path = arguments.out or (folders[0] / REPORT if len(folders) == 1 else Path("comparison.html"))
    if path.suffix not in (".html", ".htm"):
        raise ConfigError(f"--out: expected a name that ends in .html, found {path}")
    try:
        write_report(folders, path)
    except OSError as error:
        raise ConfigError(f"cannot be written: {error.strerror}", source=str(path)) from None
    print(f"Wrote {path}")
