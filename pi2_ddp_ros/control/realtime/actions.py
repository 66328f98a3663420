"""Things to ask of a driver. Nothing here blocks, since the arm must be held meanwhile."""

import math
import os
import shutil
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping
from typing import Protocol, TypeAlias, TypeVar

T = TypeVar("T", covariant=True)

PATIENCE = 15.0  # s for an attempt; the `ros2` command alone can take 4

# Yields while it waits, and returns why it failed, or nothing.
Attempt: TypeAlias = Generator[None, None, str]


class Reply(Protocol[T]):
    """The future answer to a request."""

    def done(self) -> bool: ...

    def result(self) -> T: ...


def awaited(reply: Reply[T]) -> Generator[None, None, T]:
    while not reply.done():
        yield
    return reply.result()


class Action(ABC):
    """One way to engage the effort controller, or to take the arm from it."""

    def __init__(self, setting: str) -> None:
        self.setting = setting
        self.attempt: Attempt | None = None  # the one under way
        self.began = -math.inf

    @abstractmethod
    def objection(self) -> str:
        """What can be seen to be amiss without trying."""

    @abstractmethod
    def run(self) -> Attempt:
        """Try once."""

    def poll(self, now: float) -> str | None:
        """Try, or go on trying. None until the attempt is over; then why it failed, or nothing."""
        if not self.attempt:
            self.attempt, self.began = self.run(), now
        try:
            next(self.attempt)
        except StopIteration as end:
            self.attempt = None
            return end.value
        if now - self.began > PATIENCE:
            self.cancel()
            return f"no answer in {PATIENCE:g} s ({self.setting})"
        return None

    def cancel(self) -> None:
        if self.attempt:
            self.attempt.close()
            self.attempt = None


class Program(Action):
    """A command from the config, run without a shell."""

    def __init__(self, setting: str, words: tuple[str, ...], variables: Mapping[str, str]) -> None:
        super().__init__(setting)
        self.words, self.variables = words, variables

    def objection(self) -> str:
        found = shutil.which(self.words[0])
        return "" if found else f"there is no program {self.words[0]} ({self.setting})"

    def run(self) -> Attempt:
        # Were this process killed, a program that waits for its driver would act on the next one.
        mortal = ["timeout", "--signal=KILL", f"{PATIENCE + 1:g}", *self.words]
        try:
            # In a session of its own, so that a second Ctrl-C does not reach it.
            process = subprocess.Popen(
                mortal,
                stdin=subprocess.DEVNULL,
                env={**os.environ, **self.variables},
                start_new_session=True,
            )
        except OSError as error:
            return f"{self.setting}: {error}"
        try:
            while (code := process.poll()) is None:
                yield
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        return f"{self.setting} exited with {code}" if code else ""
