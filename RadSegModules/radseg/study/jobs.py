"""Work on one case, in two halves around its detection, so that the detection can run elsewhere."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from radseg.core.annotation import Annotation
from radseg.core.case import Case
from radseg.core.exam import Exam
from radseg.errors import explain

if TYPE_CHECKING:
    from radseg.inference.worker import Worker


@dataclass(frozen=True)
class Outcome:
    case: str
    status: str
    notes: list[str]


class Job(ABC):
    def __init__(self, exam: Exam, name: str) -> None:
        self.exam, self.name = exam, name

    @abstractmethod
    def start(self) -> Case | Outcome:
        """The case to detect, or the outcome if there is no need."""

    @abstractmethod
    def finish(self, case: Case, detected: Annotation) -> Outcome: ...

    def refuse(self, reason: str) -> Outcome:
        return Outcome(self.name, "refused", [reason])

    def run(self) -> Outcome:
        """A fault refuses this case alone."""
        try:
            case = self.start()
            return case if isinstance(case, Outcome) else self.finish(case, self.exam.detect(case))
        except Exception as error:
            return self.refuse(explain(error))


class JobQueue:
    """Runs jobs in small steps with the detection in a worker, so that Slicer stays usable."""

    def __init__(self, jobs: Iterable[Job], worker: "Worker") -> None:
        self.waiting, self._worker = deque(jobs), worker
        self.outcomes: list[Outcome] = []
        self._running: Case | None = None

    def step(self) -> bool:
        """Whether it finished a job."""
        job = self.waiting[0]
        try:
            outcome = self._advance(job)
        except Exception as error:
            outcome = job.refuse(explain(error))
        if outcome:
            self.waiting.popleft()
            self.outcomes.append(outcome)
            self._running = None
        return outcome is not None

    def stop(self) -> None:
        if self._running:
            self._worker.stop()
        self.waiting.clear()

    def _advance(self, job: Job) -> Outcome | None:
        if self._running:
            detected = self._worker.poll()
            return job.finish(self._running, detected) if detected else None
        if not self._worker.busy:
            case = job.start()
            if isinstance(case, Outcome):
                return case
            self._worker.submit(job.exam.name, case)
            self._running = case
        return None
