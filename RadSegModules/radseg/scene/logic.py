"""What the widgets, the headless script and the command line all call."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.exam import Exam
from radseg.core.findings import Findings
from radseg.scene.open_cases import open_cases
from radseg.scene.scene_case import SceneCase
from radseg.scene.volumes import add_image, image_of


class ExamLogic:
    def __init__(self, exam: Exam) -> None:
        self.exam = exam

    def run(self, volume_node: Any, **hints: Any) -> Findings:
        """Detect, measure and show. The user's edits and calibrations of these volumes stay.

        `hints` takes the exam's options, and further volume nodes by role.
        """
        findings, volumes = self.prepare(volume_node, **hints)
        detected = self.exam.detect(findings.case)
        return self.show(replace(findings, detected=detected), volumes).findings

    def prepare(self, volume_node: Any, **hints: Any) -> tuple[Findings, dict[str, Any]]:
        """The case with nothing detected yet, and its volumes by role. The scene is not changed."""
        volumes, checked = self.exam.split(volume_node, hints)
        images = {role: image_of(volume) for role, volume in volumes.items()}
        case = Case(volume_node.GetName(), images, checked)
        earlier = self.case_of(volume_node)
        if earlier is None:
            return Findings(self.exam, case), volumes
        # What the user did belongs to a volume, whichever role the volume has now.
        before = earlier.findings
        roles = {old: new for old in before.case.given for new in volumes if earlier.volume(old) is volumes[new]}
        edits = {View(roles[v.role], v.frame): s for v, s in before.edits.sheets.items() if v.role in roles}
        scales = {roles[old]: scale for old, scale in before.case.calibrations.items() if old in roles}
        return Findings(self.exam, replace(case, calibrations=scales), edits=Annotation(edits)), volumes

    def show(self, findings: Findings, volumes: Mapping[str, Any]) -> SceneCase:
        findings.view()  # Measuring can refuse a hint, and must do so before anything changes.
        case = self.case_of(volumes.get(findings.case.role)) or open_cases().add(findings)
        case.present(findings, volumes)
        return case

    def open(self, volume_node: Any, **hints: Any) -> SceneCase:
        """The volume's case. A new one has nothing detected: the user can mark it without a model."""
        return self.case_of(volume_node) or self.show(*self.prepare(volume_node, **hints))

    def close(self, volume_node: Any) -> None:
        """Remove the volume's results from the scene."""
        if case := self.case_of(volume_node):
            case.remove()

    def case_of(self, volume_node: Any) -> SceneCase | None:
        """This exam's case whose main image is that volume."""
        cases = [case for case in open_cases().all() if case.findings.exam is self.exam]
        return next((case for case in cases if volume_node and case.volume() is volume_node), None)

    def load_sample(self) -> Any:
        return add_image(self.exam.part("sample").sample(), f"Synthetic {self.exam.title.lower()}")
