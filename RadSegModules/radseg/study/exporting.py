"""A case from the scene into a results folder."""

from itertools import count
from pathlib import Path

from radseg.imaging.sources import dicom_key
from radseg.scene.scene_case import SceneCase
from radseg.scene.volumes import files_of, is_from_dicom
from radseg.study.case_files import write_case
from radseg.study.case_folder import CaseFolder
from radseg.study.planning import folder_name
from radseg.study.results_folder import ResultsFolder


def export_case(case: SceneCase, out: Path) -> Path:
    """Into a new folder each time, so that nothing that was saved or corrected there is lost."""
    results = ResultsFolder(out)
    findings, wanted = case.with_pixels(), exported_name(case)
    name = unused(out, wanted).name
    write_case(CaseFolder(out / name), findings.named(name), {"pixels": findings.case.fingerprints()})
    files = {role: files_of(case.volume(role)) for role in findings.case.given}
    if all(files.values()):
        results.add_sources({name: files})
    results.write_measurements()
    return out / name


def exported_name(case: SceneCase) -> str:
    if is_from_dicom(case.volume()):  # Slicer names such a volume from its tags.
        return dicom_key(case.with_pixels().case.image.fingerprint())
    return folder_name(case.volume().GetName())


def unused(parent: Path, name: str) -> Path:
    return next(path for n in count(1) if not (path := parent / (name if n == 1 else f"{name}-{n}")).exists())
