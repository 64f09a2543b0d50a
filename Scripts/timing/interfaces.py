"""One input through each interface that users call."""

import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import radseg
from radseg.cli.main import main as command_line
from radseg.core.exam import Exam
from radseg.imaging.image import Image
from radseg.imaging.sources import only_source
from radseg.inference.device import choose_device
from radseg.inference.model import load_model
from radseg.scene import ExamLogic
from radseg.scene.volumes import add_image, remove_image, voxels_of
from timing.baselines import nnunet_seconds, papers_seconds
from timing.clock import fresh_python, in_networks, seconds


def figures(exam: Exam, path: Path, hints: Mapping[str, Any], folder: Path) -> dict[str, float]:
    image = only_source(path).read()
    names = [exam.model_name({}), *["temporal-bone-finder"] * (exam.name == "temporal-bone")]

    def analysis() -> str:
        return radseg.analyze(path, exam.name, **hints).status

    library = seconds(analysis)
    networks, sizes = in_networks([load_model(name, hints).network for name in names], analysis)
    return {
        "Library s": library,
        "Networks %": 100 * networks / library,
        "Paper x": papers_seconds(exam, path, hints, library - networks, sizes, folder) / library,
        "Reading %": 100 * seconds(lambda: only_source(path).read()) / library,
        "nnU-Net x": nnunet_seconds(exam, image, choose_device(hints["device"]), folder) / library,
        "From pixels s": seconds(lambda: radseg.analyze(image, exam.name, **hints).status),
        **_in_the_scene(exam, image, hints),
        **_on_the_command_line(exam, path, hints, folder),
    }


def _in_the_scene(exam: Exam, image: Image, hints: Mapping[str, Any]) -> dict[str, float]:
    logic, volume = ExamLogic(exam), add_image(image, exam.name)

    def run() -> None:
        logic.close(volume)
        logic.run(volume, **hints)

    times, case = {"Logic s": seconds(run)}, logic.open(volume)
    points, segments = case.nodes.landmarks, case.nodes.segmentation.GetSegmentation()
    masks = case.findings.annotation[case.view].masks

    def drag() -> None:
        number = points.GetControlPointIndexByLabel(next(n for n in case.findings.landmarks() if n in exam.landmarks))
        points.SetNthControlPointPosition(number, *np.add(points.GetNthControlPointPosition(number), 0.05))

    def stroke() -> None:
        segment = segments.GetSegment(list(masks)[-1])
        voxels = voxels_of(segment.GetRepresentation("Binary labelmap")).ravel()
        voxels[np.flatnonzero(voxels == segment.GetLabelValue())[0]] = 0
        segments.InvokeEvent(segments.SourceRepresentationModified)

    for name, edit in (("Drag ms", drag), ("Stroke ms", stroke)) if masks else ():
        before, times[name] = case.findings, 1000 * seconds(edit)
        assert case.findings is not before, "The edit was not measured."
    logic.close(volume)
    remove_image(volume)
    return times


def _on_the_command_line(exam: Exam, path: Path, hints: Mapping[str, Any], folder: Path) -> dict[str, float]:
    def into_a_new_folder(*arguments: object) -> list[str]:
        shutil.rmtree(out := folder / str(arguments[0]), ignore_errors=True)
        return [*map(str, arguments), "--out", str(out)]

    def warm(*arguments: object) -> None:
        assert command_line(into_a_new_folder(*arguments)) == 0

    run = ("run", exam.name, path, *(f"--set={name}={value}" for name, value in hints.items()))
    starts = [
        (*fresh_python("-m", "radseg", *into_a_new_folder(*run)), fresh_python("-c", "import torch, slicer")[0])
        for _ in range(3)
    ]
    cold, memory, imports = np.median(starts, axis=0).tolist()
    formats = ("--pdf", *["--dicom"] * only_source(path).is_dicom)
    return {
        "Warm s": seconds(partial(warm, *run)),
        "Cold s": cold,
        "Over imports": cold / imports,
        "Peak GB": memory,
        "Export s": seconds(partial(warm, "export", folder / "run", *formats)),
    }
