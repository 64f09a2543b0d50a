"""A case from the scene into a results folder."""

from itertools import count
from pathlib import Path

from radseg.imaging.sources import dicom_key
from radseg.scene.scene_case import SceneCase
from radseg.scene.volumes import is_from_dicom
from radseg.study.case_folder import CaseFolder
from radseg.study.planning import folder_name
from radseg.study.results_folder import ResultsFolder


def export_case(case: SceneCase, out: Path) -> Path:
    """Into a new folder each time, so that nothing that was saved or corrected there is lost."""
    results = ResultsFolder(out)
    findings, wanted = case.with_pixels(), exported_name(case)
    name = next(n for n in (wanted if i == 1 else f"{wanted}-{i}" for i in count(1)) if not (out / n).exists())
    fingerprints = {role: image.fingerprint() for role, image in findings.case.given.items()}
    CaseFolder(out / name).write_findings(findings.named(name), fingerprints)
    results.write_measurements()
    return out / name


def exported_name(case: SceneCase) -> str:
    if is_from_dicom(case.volume()):  # Slicer names such a volume from its tags.
        return dicom_key(case.with_pixels().case.image.fingerprint())
    return folder_name(case.volume().GetName())
