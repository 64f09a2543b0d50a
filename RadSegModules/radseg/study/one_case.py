"""One case from its files to its results folder, through the scene."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from radseg.core.findings import refusal_json
from radseg.errors import RadSegError, explain
from radseg.exams.catalogue import find_exam
from radseg.imaging.image import Image
from radseg.imaging.reading import read_image
from radseg.scene import ExamLogic
from radseg.scene.volumes import add_image, remove_image
from radseg.study.case_folder import CaseFolder
from radseg.study.planning import PlannedCase


@dataclass(frozen=True)
class Outcome:
    case: str
    status: str
    notes: list[str]


def run_case(exam_name: str, planned: PlannedCase, out: Path, with_scene: bool) -> Outcome:
    """A fault refuses this case alone, and never touches a result that the user has corrected."""
    logic, folder = ExamLogic(find_exam(exam_name)), CaseFolder(out / planned.name)
    replaceable = False
    try:
        stored, earlier = folder.stored(), folder.edited_findings()
        if stored and stored["exam"] != exam_name:
            raise RadSegError(f"Its folder holds a {stored['exam']} result. Choose another --out.")
        edits = earlier.edits if earlier and earlier.edits.sheets else None
        replaceable = edits is None
        images = {role: source.read() for role, source in planned.sources.items()}
        fingerprints = {role: image.fingerprint() for role, image in images.items()}
        if stored and edits and any(stored["pixels"].get(v.role) != fingerprints.get(v.role) for v in edits.sheets):
            raise RadSegError("Its corrections were made on another image. Choose another --out.")
        with _in_the_scene(logic, images, planned.name) as volumes:
            (role, main), *others = volumes.items()
            findings, _ = logic.prepare(main, role=role, **dict(others), **planned.hints)
            findings = replace(findings, detected=logic.exam.detect(findings.case), edits=edits or findings.edits)
            folder.write(logic.show(findings, volumes), fingerprints, with_scene=with_scene)
    except Exception as error:
        reason = explain(error)
        if replaceable:
            with suppress(OSError):  # The reason is still reported when the disk is full.
                folder.write_refusal(refusal_json(logic.exam, planned.name, reason))
        return Outcome(planned.name, "refused", [reason])
    return Outcome(planned.name, findings.status, findings.notes)


def measure_case(folder: CaseFolder, sources: Mapping[str, list[Path]]) -> Outcome:
    """New numbers from the edited files. The source images serve the overlay only."""
    name = folder.path.name
    try:
        stored, findings = folder.stored() or {}, folder.edited_findings()
        if findings is None:
            return Outcome(name, "refused", stored["notes"])
        pixels = _source_pixels(sources, stored["pixels"])
        folder.write_findings(findings.with_pixels(pixels), stored["pixels"])
    except Exception as error:
        return Outcome(name, "refused", [explain(error)])
    return Outcome(name, findings.status, findings.notes)


def _source_pixels(sources: Mapping[str, list[Path]], fingerprints: Mapping[str, str]) -> dict[str, np.ndarray]:
    pixels = {}
    for role, paths in sources.items():
        with suppress(RadSegError):  # A moved or changed source leaves the overlay's image black.
            source = read_image(paths)
            if source.fingerprint() == fingerprints.get(role):
                pixels[role] = source.pixels
    return pixels


@contextmanager
def _in_the_scene(logic: ExamLogic, images: Mapping[str, Image], name: str) -> Iterator[dict[str, Any]]:
    volumes = {
        role: add_image(image, f"{name} {role}" if number else name)
        for number, (role, image) in enumerate(images.items())
    }
    try:
        yield volumes
    finally:
        for volume in volumes.values():
            logic.close(volume)
            remove_image(volume)
