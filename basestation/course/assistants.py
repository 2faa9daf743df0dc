"""Loads the policies and models that a course names, before anyone flies it and away from the control loop."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from alight.errors import AlightError
from basestation.assistant.assistant import Assistant, PolicyName
from basestation.assistant.models import Models
from basestation.config import CoreConfig
from basestation.core import Core
from basestation.course.messages import Enrolment
from basestation.course.plan import Course, Task

log = logging.getLogger(__name__)
MAX_MODEL_FOLDERS = 8
Key = tuple[PolicyName | None, Path | None]  # a landing's policy and models


def load_models(course: Course, config: CoreConfig, usual: Path | None) -> dict[Key, Models | None]:
    """For each landing that names a policy or models. `usual` is the base station's own folder."""
    keys: set[Key] = {(task.policy, task.models) for task in course.tasks if task.policy}
    if (count := sum(bool(folder) for _, folder in keys)) > MAX_MODEL_FOLDERS:
        raise AlightError(f"The course names {count} model folders (limit {MAX_MODEL_FOLDERS}). Split it.")
    loaded = {(policy, folder): Models(folder or usual) if policy == "learned" else None for policy, folder in keys}
    for models in filter(None, loaded.values()):
        if misfit := models.manifest.misfit(config.rig):
            raise AlightError(f"The models in {models.folder} do not suit this rig: {misfit}. Name others.")
    return loaded


def check_course(course: Course, config: CoreConfig, usual: Path | None) -> dict[Key, Models | None]:
    """Refuses a course that cannot be flown with this configuration, and returns its models."""
    course.check_fits(config)
    return load_models(course, config, usual)


class Assistants:
    """The base station's own assistant, and those of the course that it flies."""

    def __init__(self, config: CoreConfig, usual: Assistant, usual_folder: Path | None) -> None:
        self._config, self._usual, self._usual_folder = config, usual, usual_folder
        self._loaded: dict[Key, Assistant] = {}
        self._loader = ThreadPoolExecutor(1, "models")
        self._asked: tuple[Enrolment, Future[dict[Key, Assistant]]] | None = None

    def close(self) -> None:
        self._loader.shutdown(cancel_futures=True)

    def for_task(self, task: Task | None) -> Assistant:
        return self._loaded[task.policy, task.models] if task and task.policy else self._usual

    def prepare(self, enrolment: Enrolment) -> None:
        """Begins to load, unless it has begun for this enrolment already."""
        if not self._asked or self._asked[0].id != enrolment.id:
            self._asked = enrolment, self._loader.submit(self._load, enrolment.course)

    def take_prepared(self) -> Enrolment | None:
        """The enrolment, once and as soon as it can be flown. From then on, `for_task` answers for its course."""
        if not self._asked or self.wait:
            return None
        (enrolment, loading), self._asked = self._asked, None
        self._loaded = loading.result()
        return enrolment

    @property
    def wait(self) -> str:
        """Why the course that was asked for cannot be flown yet, for the pilot."""
        if not self._asked:
            return ""
        if not (loading := self._asked[1]).done():
            return "it is being checked and loaded. Wait."
        return f"refused. {error} Then open the cockpit again." if (error := loading.exception()) else ""

    def _load(self, course: Course | None) -> dict[Key, Assistant]:
        """Each is made by a core, as in a replay."""
        if not course:
            return {}
        try:
            loaded = check_course(course, self._config, self._usual_folder)
        except AlightError as error:
            log.error("the course was refused: %s", error)
            raise
        return {
            (policy, folder): Core(self._config.model_copy(update={"policy": policy}), models).assistant
            for (policy, folder), models in loaded.items()
        }
