"""The package's exceptions."""


class Pi2DdpError(Exception):
    """The root of every error that this package raises on purpose."""

    exit_code = 1


class ConfigError(Pi2DdpError, ValueError):
    """Bad input, found before anything moves."""

    exit_code = 2

    def __init__(self, *problems: str, source: str = "") -> None:
        self.problems = problems
        self.source = source
        where = f"{source}: " if source else ""
        if len(problems) == 1:
            super().__init__(where + problems[0])
        else:
            super().__init__("\n  - ".join([f"{where}{len(problems)} problems", *problems]))


class SessionError(Pi2DdpError):
    """A session that had begun could not go on."""
