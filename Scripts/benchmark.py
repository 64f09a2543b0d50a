#!/usr/bin/env python3
"""Each exam's time on the CPU through each interface, beside nnU-Net's network in the same run.

The baseline is MONAI's DynUNet, untrained, with a plan like nnU-Net's, half-overlapping windows and no
mirroring. One window is timed and multiplied by their number, so it counts neither reading nor resampling.
"""

import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from monai.networks.nets import DynUNet
from pydicom import dcmread, uid

import radseg
from radseg.errors import RadSegError
from radseg.exams.catalogue import exam_names, find_exam
from radseg.imaging.dicom_writing import write_synthetic_dicom
from radseg.imaging.image import Image
from radseg.scene import ExamLogic
from radseg.scene.volumes import add_image, remove_image


def larger(exam: str, image: Image) -> Image:
    """A loop of 60 frames, a whole head with two ears, or a full-size film."""
    if exam == "temporal-bone":
        ear = image.resampled(image.index_to_lps @ np.diag((1.4, 1.4, 1.25, 1)), (60, 80, 102))
        head = np.full((1, 300, 512, 512), 40, np.int16)
        head[:, 120:180, 200:280, 128:230], head[:, 120:180, 200:280, 282:384] = ear.pixels, ear.pixels[..., ::-1]
        return replace(image, pixels=head, index_to_lps=ear.index_to_lps, calibration=image.typed_scale(0.49))
    if exam == "pelvic-mri":
        return replace(image, pixels=np.concatenate([image.pixels, image.pixels[::-1]] * 3))
    if exam == "median-nerve":
        return replace(image, pixels=np.array([np.roll(image.pixels[0], n // 2, -1) for n in range(60)]))
    return Image.flat(
        image.planes[0].repeat(3, 0).repeat(3, 1), image.typed_scale(image.pixel_size[0] / 3), image.header
    )


def saved(image: Image, folder: Path) -> Path:
    """An ultrasound loop must be one file, since separate files are separate stills."""
    if image.header.modality != "US" or len(image.planes) == 1:
        return write_synthetic_dicom(image, folder, "input")
    path = write_synthetic_dicom(image.plane(0), folder, "input")
    loop = dcmread(path)
    loop.SOPClassUID = uid.UltrasoundMultiFrameImageStorage
    loop.set_pixel_data(image.planes, "MONOCHROME2", loop.BitsStored)
    loop.save_as(path)
    return path


def seconds(work: Callable[[], object], repeats: int = 2) -> float:
    """The best of several, so the first warms up."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def nnunet_seconds(exam: str, image: Image) -> float:
    in_3d = exam == "temporal-bone"
    sides = image.pixels.shape[1 if in_3d else 2 :]
    window = [min(128 if in_3d else 1024, math.ceil(side / 64) * 64) for side in sides]
    stages = int(math.log2(min(window) / 4)) + 1
    while any(side % 2 ** (stages - 1) for side in window):
        stages -= 1
    widths = [min(32 * 2**stage, 320 if in_3d else 512) for stage in range(stages)]
    network = DynUNet(len(sides), 1, 2, [3] * stages, [1] + [2] * (stages - 1), [2] * (stages - 1), widths).eval()
    windows = math.prod(math.ceil(max(side - own, 0) / (own / 2)) + 1 for side, own in zip(sides, window, strict=True))
    with torch.inference_mode():
        return seconds(partial(network, torch.zeros(1, 1, *window))) * windows * len(image.pixels)


def in_the_scene(exam: str, image: Image) -> tuple[float, float]:
    """A run of the module's logic, and one step of a drag."""
    logic, volume = ExamLogic(find_exam(exam)), add_image(image, exam)
    run, case = seconds(partial(logic.run, volume), 1), logic.open(volume)
    points = case.nodes.landmarks

    def drag() -> None:
        points.SetNthControlPointPosition(0, *np.add(points.GetNthControlPointPosition(0), 0.05))

    step = seconds(drag, 10)
    logic.close(volume)
    remove_image(volume)
    return run, step


def row(exam: str, image: Image) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = saved(image, Path(folder))
        try:
            library = seconds(lambda: radseg.analyze(path, exam).status)
        except RadSegError as refusal:
            return f"  refused: {refusal}"
        command = [sys.executable, "-m", "radseg", "run", exam, str(path), "--out", f"{folder}/out"]
        cold = seconds(partial(subprocess.run, command, check=True, capture_output=True), 1)
    (logic, drag), peer = in_the_scene(exam, image), nnunet_seconds(exam, image)
    return f"{library:7.2f} s{logic:7.2f} s{cold:8.1f} s{1000 * drag:6.0f} ms{peer:8.1f} s{peer / library:7.1f}"


def main() -> None:
    print(f"{'':24}{'library':>9}{'logic':>9}{'cold CLI':>10}{'drag':>9}{'nnU-Net':>10}{'ratio':>7}")
    for exam in sys.argv[1:] or exam_names():
        small = find_exam(exam).part("sample").sample()
        for size, image in (("small", small), ("large", larger(exam, small))):
            print(f"{exam + ', ' + size:24}{row(exam, image)}", flush=True)


if __name__ == "__main__":
    main()
