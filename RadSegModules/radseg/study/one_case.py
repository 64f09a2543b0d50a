"""One case from its files to its results folder, through the scene."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from radseg.core.findings import Findings, refusal_json
from radseg.errors import RadSegError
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
        if (
            stored
            and edits
            and any(stored["pixels"].get(v.role) != fingerprints.get(v.role) for v in edits.sheets)
        ):
            raise RadSegError("Its corrections were made on another image. Choose another --out.")
        with _in_the_scene(logic, images, planned.name) as volumes:
            (role, main), *others = volumes.items()
            findings, _ = logic.prepare(main, role=role, **dict(others), **planned.hints)
            findings = replace(
                findings, detected=logic.exam.detect(findings.case), edits=edits or findings.edits
            )
            folder.write(logic.show(findings, volumes), fingerprints, with_scene=with_scene)
    except Exception as error:
        reason = _reason(error)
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
        findings = _with_pixels(findings, sources, stored["pixels"])
        case = ExamLogic(findings.exam).show(findings, {})
        try:
            folder.write(case, stored["pixels"], with_scene=False)
        finally:
            case.remove()
    except Exception as error:
        return Outcome(name, "refused", [_reason(error)])
    return Outcome(name, findings.status, findings.notes)


def _with_pixels(
    findings: Findings, sources: Mapping[str, list[Path]], fingerprints: Mapping[str, str]
) -> Findings:
    images = dict(findings.case.given)
    for role in images.keys() & sources.keys():
        with suppress(RadSegError):  # A moved or changed source leaves the overlay's image black.
            source = read_image(sources[role])
            if source.fingerprint() == fingerprints[role]:
                images[role] = replace(images[role], pixels=source.pixels)
    return replace(findings, case=replace(findings.case, given=images))


@contextmanager
def _in_the_scene(
    logic: ExamLogic, images: Mapping[str, Image], name: str
) -> Iterator[dict[str, Any]]:
    volumes = {
        role: add_image(image, f"{name} {role}" if number else name)
        for number, (role, image) in enumerate(images.items())
    }
    try:
        yield volumes
    finally:
        for volume in volumes.values():
            case = logic.case_of(volume)
            if case:
                case.remove()
            remove_image(volume)


def _reason(error: Exception) -> str:
    if isinstance(error, RadSegError):
        return str(error)
    if isinstance(error, OSError):
        return f"Its files cannot be written: {error.strerror}."
    return f"RadSeg failed on this case ({type(error).__name__}: {error}). Please report it."
