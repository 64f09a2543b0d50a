"""A case from the scene into a results folder."""

from itertools import count
from pathlib import Path

from radseg.errors import RadSegError
from radseg.imaging.sources import dicom_key
from radseg.scene.scene_case import SceneCase
from radseg.scene.volumes import image_of, is_from_dicom
from radseg.study.case_folder import CaseFolder
from radseg.study.planning import folder_name
from radseg.study.results_folder import ResultsFolder


def export_case(case: SceneCase, out: Path) -> Path:
    """Into a new folder each time, so that nothing that was saved or corrected there is lost."""
    volumes = {role: case.volume(role) for role in case.findings.case.given}
    if None in volumes.values():
        raise RadSegError("An image of this case has been removed from the scene.")
    images = {role: image_of(volume) for role, volume in volumes.items()}
    fingerprints = {role: image.fingerprint() for role, image in images.items()}
    wanted = folder_name(case.volume().GetName())
    if is_from_dicom(case.volume()):  # Slicer names such a volume from its tags.
        wanted = dicom_key(repr(fingerprints))
    name = next(n for n in (wanted if i == 1 else f"{wanted}-{i}" for i in count(1)) if not (out / n).exists())
    findings = case.findings.with_pixels({role: image.pixels for role, image in images.items()})
    CaseFolder(out / name).write_findings(findings.named(name), fingerprints)
    ResultsFolder(out).write_measurements()
    return out / name
