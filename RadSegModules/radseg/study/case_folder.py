"""One case's folder, as far as it can be read and written without a scene."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from radseg.core.findings import Findings, check_format
from radseg.errors import RadSegError
from radseg.exams.catalogue import find_exam
from radseg.files import digest, replacing

FINDINGS, SCENE, OVERLAY, SURFACES = "findings.json", "scene.mrb", "overlay.png", "surfaces"
SEGMENTATION, LANDMARKS = "segmentation.seg.nrrd", "landmarks.mrk.json"
_DRAFT, _FINISHED = ".draft", ".finished"


class CaseFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def stored(self) -> dict[str, Any] | None:
        """The content of findings.json, if there is one."""
        self._move_finished_files_in()
        file = self.path / FINDINGS
        if not file.exists():
            if any((self.path / name).exists() for name in (SEGMENTATION, LANDMARKS, OVERLAY, SCENE, SURFACES)):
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

    def is_as_written(self, stored: Mapping[str, Any]) -> bool:
        """Whether the files that can be edited are untouched since `stored` was written."""
        return stored.get("files") == _digests(self.path)

    @contextmanager
    def rewriting(self, findings: Mapping[str, Any]) -> Iterator[Path]:
        """Yield a folder for the new files. All are finished before the first of them replaces an old one."""
        drafts = self.path / _DRAFT
        shutil.rmtree(drafts, ignore_errors=True)
        drafts.mkdir(parents=True)
        try:
            yield drafts
            _write_json(drafts / FINDINGS, {**findings, "files": _digests(drafts)})
            drafts.rename(self.path / _FINISHED)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)
        self._move_finished_files_in()

    def write_refusal(self, refusal: Mapping[str, Any]) -> None:
        _write_json(self.path / FINDINGS, refusal)
        for pattern in (f"*{SEGMENTATION}", f"*{LANDMARKS}", f"{SURFACES}/*.stl", OVERLAY):
            for outdated in self.path.glob(pattern):
                outdated.unlink()

    def _move_finished_files_in(self) -> None:
        """Also after a kill in mid-move: old files beside new findings would pass for the user's edits."""
        finished = self.path / _FINISHED
        if finished.is_dir():
            for file in finished.iterdir():
                if file.is_dir():
                    shutil.rmtree(self.path / file.name, ignore_errors=True)
                file.replace(self.path / file.name)
            finished.rmdir()


def findings_of(stored: Mapping[str, Any] | None) -> Findings | None:
    """None for a refused case. The images are black."""
    return Findings.from_state(find_exam(stored["exam"]), stored["state"]) if stored and "state" in stored else None


def _digests(folder: Path) -> dict[str, str]:
    return {file.name: digest(file) for end in (SEGMENTATION, LANDMARKS) for file in sorted(folder.glob(f"*{end}"))}


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=1), "utf-8")
