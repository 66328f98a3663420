"""The parts of the schema that the learners and the cost terms declare for themselves."""

from collections.abc import Callable, Collection
from dataclasses import Field, dataclass
from typing import Any

from ..errors import BadInput
from .learner import LearnerSettings
from .schema import declared
from .terms import TermSettings


@dataclass(frozen=True)
class Registry:
    """The package hands one to `Config` when it is imported."""

    learners: Collection[str]
    learner_settings: Callable[[str], type[LearnerSettings]]
    terms: Collection[str]
    term_settings: Callable[[str], type[TermSettings]]
    # What else is wrong with a Config, given the names of the settings that could not be read.
    misfits: Callable[[Any, set[str]], list[BadInput]]

    def learner_fields(self) -> dict[str, dict[str, Field[Any]]]:
        """For each `learner.*` setting, its declaration by each learner that has it.

        This imports every learner, so it is called only for a name that the chosen one lacks.
        """
        found: dict[str, dict[str, Field[Any]]] = {}
        for learner in self.learners:
            for key, item in declared(self.learner_settings(learner)).items():
                found.setdefault(key, {})[learner] = item
        return found
