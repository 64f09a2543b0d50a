"""One case's files: writing them, and reading them back with what the user changed in them."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from radseg.core.findings import Findings, check_format
from radseg.errors import RadSegError
from radseg.exams.catalogue import find_exam
from radseg.export.overlay import write_overlay
from radseg.files import replacing
from radseg.scene import ExamLogic, storage
from radseg.scene.scene_case import SceneCase
from radseg.scene.surfaces import write_stl_files

FINDINGS, _FINISHED = "findings.json", ".finished"
_SCENE, _OVERLAY, _SURFACES = "scene.mrb", "overlay.png", "surfaces"
_SEGMENTATION, _LANDMARKS = "segmentation.seg.nrrd", "landmarks.mrk.json"


class CaseFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def stored(self) -> dict[str, Any] | None:
        """The content of findings.json, if there is one."""
        self._move_finished_files_in()
        file = self.path / FINDINGS
        if not file.exists():
            if any((self.path / name).exists() for name in (_SEGMENTATION, _LANDMARKS, _OVERLAY, _SCENE, _SURFACES)):
                raise RadSegError(
                    f"{self.path} holds files that a result would replace. Move them, or use another folder."
                )
            return None
        try:
            stored: dict[str, Any] = json.loads(file.read_bytes())
            check_format(stored["format"], str(file))
        except (ValueError, KeyError, TypeError) as error:
            raise RadSegError(f"{file} is damaged. Restore it, or delete its folder.") from error
        return stored

    def edited_findings(self) -> Findings | None:
        """The stored findings with the edits made in the files since. The images are black."""
        stored = self.stored()
        if stored is None or "state" not in stored:
            return None
        exam = find_exam(stored["exam"])
        case = ExamLogic(exam).show(Findings.from_state(exam, stored["state"]), {})
        try:
            for files in _files_by_view(case):
                present = {node: self.path / name for node, name in files.items() if (self.path / name).exists()}
                with case.updating():
                    for node, file in present.items():
                        storage.read_node(node, file)
                case.take_edits(*present)
            return case.findings
        finally:
            case.remove()

    def write(self, case: SceneCase, fingerprints: Mapping[str, str], *, with_scene: bool) -> None:
        """All the files are finished before the first of them replaces an old one."""
        self.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=self.path) as scratch:
            drafts = Path(scratch)
            for files in _files_by_view(case):
                for node, name in files.items():
                    storage.write_node(node, drafts / name)
            write_overlay(case.findings, drafts / _OVERLAY)
            if not case.findings.exam.flat:
                write_stl_files(case.nodes.segmentation, drafts / _SURFACES)
            if with_scene:
                case.show(case.findings.view())
                storage.write_scene(drafts / _SCENE)
            _write_json(drafts / FINDINGS, {**case.findings.to_json(), "pixels": fingerprints})
            drafts.rename(self.path / _FINISHED)
        self._move_finished_files_in()

    def _move_finished_files_in(self) -> None:
        """Also after a kill in mid-move: old files beside new findings would pass for the user's edits."""
        finished = self.path / _FINISHED
        if finished.is_dir():
            for file in finished.iterdir():
                if file.is_dir():
                    shutil.rmtree(self.path / file.name, ignore_errors=True)
                file.replace(self.path / file.name)
            finished.rmdir()

    def write_findings(self, findings: Findings, fingerprints: Mapping[str, str]) -> None:
        """Through nodes of their own, which leave the scene again."""
        case = ExamLogic(findings.exam).show(findings, {})
        try:
            self.write(case, fingerprints, with_scene=False)
        finally:
            case.remove()

    def write_refusal(self, refusal: Mapping[str, Any]) -> None:
        _write_json(self.path / FINDINGS, refusal)
        for pattern in (f"*{_SEGMENTATION}", f"*{_LANDMARKS}", f"{_SURFACES}/*.stl", _OVERLAY):
            for outdated in self.path.glob(pattern):
                outdated.unlink()


def _files_by_view(case: SceneCase) -> Iterator[dict[Any, str]]:
    """Show each image's reported frame in turn, and yield its nodes with their file names."""
    findings = case.findings
    for role in findings.case.given:
        case.show(findings.view(role))
        prefix = "" if role == findings.case.role else f"{role}."
        yield {case.nodes.segmentation: prefix + _SEGMENTATION, case.nodes.landmarks: prefix + _LANDMARKS}


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=1), "utf-8")
