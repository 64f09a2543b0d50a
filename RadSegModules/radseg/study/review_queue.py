"""Stepping through a results folder in the scene, least certain first."""

from contextlib import suppress
from typing import Any

from radseg.core.findings import STATE, Findings
from radseg.errors import RadSegError
from radseg.scene import ExamLogic
from radseg.scene.scene_case import SceneCase
from radseg.scene.volumes import remove_image
from radseg.study.case_files import add_volumes, edited_findings, write_case
from radseg.study.case_folder import CaseFolder
from radseg.study.results_folder import ResultsFolder, with_sources
from radseg.study.review import Review, certainty, review_of


class ReviewQueue:
    """One case is in the scene at a time. Its corrections are saved before it leaves."""

    def __init__(self, logic: ExamLogic, results: ResultsFolder) -> None:
        self._logic, self.results, self.reviewer = logic, results, ""
        ranks = {}
        for folder in results.cases():
            with suppress(RadSegError):  # The table names a damaged case.
                stored = folder.stored() or {}
                if stored.get("exam") == logic.exam.name and "state" in stored:
                    ranks[folder] = certainty(stored)
        if not ranks:
            raise RadSegError(f"{results.path} holds no {logic.exam.name} results.")
        self.folders = sorted(ranks, key=ranks.__getitem__)
        self.unreviewed = {folder for folder, (reviewed, *_) in ranks.items() if not reviewed}
        self.position = 0
        self._volumes: dict[str, Any] = {}
        self._saved: Findings | None = None

    @property
    def folder(self) -> CaseFolder:
        return self.folders[self.position]

    @property
    def case(self) -> SceneCase | None:
        return self._logic.case_of(next(iter(self._volumes.values()), None))

    def open(self, position: int) -> SceneCase:
        self.close()
        self.position = position % len(self.folders)
        findings = edited_findings(self.folder)
        if findings is None:
            raise RadSegError(f"The case {self.folder.path.name} has been refused since the folder was opened.")
        self._saved = with_sources(findings, self.folder, self.results.sources())
        self._volumes = add_volumes(self._saved)
        return self._logic.show(self._saved, self._volumes)

    def decide(self, *, rejected: bool) -> None:
        """Accepting confirms what the model only proposed."""
        if self.case is None:
            raise RadSegError("No case of the folder is open.")
        if self.case.unconfirmed and not rejected:
            self.case.confirm()
        self._save(self.case.findings, review_of(self.case.findings, self.reviewer, rejected=rejected))

    def save_corrections(self) -> None:
        """A typed age or a new run is saved too, but is no decision."""
        now, saved = self.case and self.case.findings, self._saved
        if now and saved and any(store(now) != store(saved) for store in STATE.values()):
            corrected = now.corrected and (STATE["edits"](now), now.case.calibrations) != (
                STATE["edits"](saved),
                saved.case.calibrations,
            )
            earlier = (self.folder.stored() or {}).get("review") if now.detected is saved.detected else None
            self._save(now, review_of(now, self.reviewer) if corrected else earlier)

    def close(self) -> None:
        self.save_corrections()
        if self.case:
            self.case.remove()
        for volume in self._volumes.values():
            remove_image(volume)
        self._volumes = {}

    def _save(self, findings: Findings, review: Review | None) -> None:
        about = {
            "pixels": findings.case.fingerprints(),
            "run": (self.folder.stored() or {}).get("run"),
            "review": review,
        }
        write_case(self.folder, findings.named(self.folder.path.name), about)
        self._saved = findings
        (self.unreviewed.discard if review else self.unreviewed.add)(self.folder)
        self.results.write_measurements(self.folder.path.name)
