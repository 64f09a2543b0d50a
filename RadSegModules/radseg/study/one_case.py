"""One case from its files to its results folder."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from radseg.core.annotation import Annotation
from radseg.core.case import Case
from radseg.core.exam import Exam
from radseg.core.findings import Findings, refusal_json
from radseg.errors import RadSegError, explain
from radseg.files import digest
from radseg.imaging.reading import reading
from radseg.inference.model_files import model_file, model_fingerprint
from radseg.study.case_files import edited_findings, write_case
from radseg.study.case_folder import OVERLAY, SCENE, CaseFolder
from radseg.study.jobs import Job, Outcome
from radseg.study.planning import PlannedCase
from radseg.study.results_folder import source_pixels
from radseg.study.review import is_endorsed, review_after
from radseg.version import __version__


class CaseRun(Job):
    """It never touches a result that the user has corrected or accepted, except to measure it anew."""

    def __init__(self, exam: Exam, planned: PlannedCase, out: Path, with_scene: bool = False) -> None:
        super().__init__(exam, planned.name)
        self._planned, self._folder, self._with_scene = planned, CaseFolder(out / planned.name), with_scene
        self._about: dict[str, Any] = {}
        self._earlier: Findings | None = None

    def start(self) -> Case | Outcome:
        stored = self._folder.stored() or {}
        if stored and stored["exam"] != self.exam.name:
            raise RadSegError(f"Its folder holds a {stored['exam']} result. Choose another --out.")
        self._about = {"run": self._key()}
        if self._is_up_to_date(stored):
            return Outcome(self.name, stored["status"], stored["notes"])
        earlier = self._earlier = edited_findings(self._folder)
        images = {role: source.read() for role, source in self._planned.sources.items()}
        scales = {role: one for role, one in earlier.case.calibrations.items() if role in images} if earlier else {}
        reviewers = earlier.case.hints if earlier and is_endorsed(stored) else {}
        case = Case(self.name, images, {**reviewers, **self._planned.hints}, scales)
        pixels = self._about["pixels"] = case.fingerprints()
        if earlier:
            kept = stored["pixels"] if is_endorsed(stored) else {*scales, *(v.role for v in earlier.edits.sheets)}
            if any(stored["pixels"].get(role) != pixels.get(role) for role in kept):
                raise RadSegError("It was corrected or accepted on another image. Choose another --out.")
            if is_endorsed(stored) or stored.get("run") == self._about["run"]:
                self._about["review"] = review_after(stored, earlier)
                return self.finish(case, earlier.detected)
        return case

    def finish(self, case: Case, detected: Annotation) -> Outcome:
        findings = Findings(self.exam, case, detected, self._earlier.edits if self._earlier else Annotation())
        write_case(self._folder, findings, self._about, with_scene=self._with_scene)
        return Outcome(self.name, findings.status, findings.notes)

    def refuse(self, reason: str) -> Outcome:
        with suppress(OSError, RadSegError):  # The reason is still reported when the disk is full.
            stored, earlier = self._folder.stored() or {"exam": self.exam.name}, edited_findings(self._folder)
            users_work = is_endorsed(stored) or (earlier and (earlier.edits.sheets or earlier.case.calibrations))
            if stored["exam"] == self.exam.name and not users_work:
                self._folder.write_refusal(refusal_json(self.exam, self.name, reason))
        return super().refuse(reason)

    def _key(self) -> str:
        """It changes with anything that could change the result."""
        hints, files = self._planned.hints, {}
        for role, source in self._planned.sources.items():
            with reading(source.paths[0].name):
                files[role] = sorted(map(digest, source.paths))
        model = model_fingerprint(model_file(self.exam.model_name(hints), hints))
        known = {name: value for name, value in hints.items() if name not in ("model", "device")}
        everything = json.dumps([__version__, model, known, list(files.items())], sort_keys=True)
        return hashlib.sha256(everything.encode()).hexdigest()[:16]

    def _is_up_to_date(self, stored: Mapping[str, Any]) -> bool:
        whole = all((self._folder.path / name).exists() for name in (OVERLAY, *[SCENE] * self._with_scene))
        return stored.get("run") == self._about["run"] and whole and self._folder.is_as_written(stored)


def measure_case(folder: CaseFolder, sources: Mapping[str, list[Path]]) -> Outcome:
    """New numbers from the edited files. The source images serve the overlay only."""
    name = folder.path.name
    try:
        stored, findings = folder.stored() or {}, edited_findings(folder)
        if findings is None:
            return Outcome(name, "refused", stored["notes"])
        about = {"pixels": stored["pixels"], "run": stored.get("run"), "review": review_after(stored, findings)}
        write_case(folder, findings.with_pixels(source_pixels(sources, stored["pixels"])), about)
    except Exception as error:
        return Outcome(name, "refused", [explain(error)])
    return Outcome(name, findings.status, findings.notes)
