"""A case's files through the scene: writing them, and reading back what the user changed in them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from radseg.core.findings import Findings
from radseg.export.overlay import write_overlay
from radseg.scene import ExamLogic, storage
from radseg.scene.scene_case import SceneCase
from radseg.scene.surfaces import write_stl_files
from radseg.scene.volumes import add_image, remove_image
from radseg.study.case_folder import LANDMARKS, OVERLAY, SCENE, SEGMENTATION, SURFACES, CaseFolder, findings_of


def edited_findings(folder: CaseFolder) -> Findings | None:
    """The stored findings with the edits made in the files since. The images are black."""
    stored = folder.stored() or {}
    findings = findings_of(stored)
    if findings is None or folder.is_as_written(stored):
        return findings
    with _in_the_scene(findings) as case:
        for files in _files_by_view(case):
            present = {node: folder.path / name for node, name in files.items() if (folder.path / name).exists()}
            with case.updating():
                for node, file in present.items():
                    storage.read_node(node, file)
            case.take_edits(*present)
        return case.findings


def write_case(folder: CaseFolder, findings: Findings, about: Mapping[str, Any], *, with_scene: bool = False) -> None:
    """`about` adds keys to findings.json."""
    stored = findings.to_json() | {key: value for key, value in about.items() if value is not None}
    with _in_the_scene(findings, with_images=with_scene) as case, folder.rewriting(stored) as to:
        if not findings.exam.flat:  # First, since writing the segments merges them onto one large grid.
            write_stl_files(case.nodes.segmentation, to / SURFACES)
        for files in _files_by_view(case):
            for node, name in files.items():
                storage.write_node(node, to / name)
        write_overlay(findings, to / OVERLAY)
        if with_scene:
            case.show(findings.view())
            storage.write_scene(to / SCENE)


def add_volumes(findings: Findings) -> dict[str, Any]:
    case = findings.case
    return {r: add_image(image, case.name if r == case.role else f"{case.name} {r}") for r, image in case.given.items()}


@contextmanager
def _in_the_scene(findings: Findings, *, with_images: bool = False) -> Iterator[SceneCase]:
    """In nodes of their own, which leave the scene again."""
    volumes = add_volumes(findings) if with_images else {}
    case = ExamLogic(findings.exam).show(findings, volumes)
    try:
        yield case
    finally:
        case.remove()
        for volume in volumes.values():
            remove_image(volume)


def _files_by_view(case: SceneCase) -> Iterator[dict[Any, str]]:
    """Show each image's reported frame in turn, and yield its nodes with their file names."""
    findings = case.findings
    for role in findings.case.given:
        if case.view != findings.view(role):
            case.show(findings.view(role))
        prefix = "" if role == findings.case.role else f"{role}."
        yield {case.nodes.segmentation: prefix + SEGMENTATION, case.nodes.landmarks: prefix + LANDMARKS}
