#!/usr/bin/env python3
"""Each exam's time and memory through each interface, beside two baselines in the same run.

nnU-Net is MONAI's DynUNet, untrained, with a plan like nnU-Net's, half-overlapping windows and no mirroring. One
window is timed and multiplied by their number, so it counts neither reading nor resampling. The paper's network is
untrained too, and takes the place of ours in the same pipeline.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from monai.networks.nets import DynUNet
from pydicom import dcmread, uid

import radseg
from radseg.cli.main import main as command_line
from radseg.exams.catalogue import exam_names, find_exam
from radseg.imaging.dicom_writing import write_synthetic_dicom
from radseg.imaging.image import Image
from radseg.inference.model import load_model
from radseg.inference.weights import save_model
from radseg.networks.catalogue import build_network
from radseg.scene import ExamLogic
from radseg.scene.volumes import add_image, remove_image, voxels_of

PAPERS = {"median-nerve": "unet", "xray-taod": "attention-unet", "temporal-bone": "dsd-net"}
BATCH = 120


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


def in_the_networks(exam: str, path: Path) -> tuple[float, list[torch.Size]]:
    """Their time in one analysis, and the sizes that the main one was given."""
    names = [find_exam(exam).model_name({}), *["temporal-bone-finder"] * (exam == "temporal-bone")]
    networks, moments, sizes = [load_model(name, {}).network for name in names], [], []
    hooks = [networks[0].register_forward_pre_hook(lambda _, given: sizes.append(given[0].shape))]
    for network in networks:
        hooks.append(network.register_forward_pre_hook(lambda *_: moments.append(-time.perf_counter())))
        hooks.append(network.register_forward_hook(lambda *_: moments.append(time.perf_counter())))
    radseg.analyze(path, exam)
    for hook in hooks:
        hook.remove()
    return sum(moments), sizes


def papers_seconds(exam: str, path: Path, rest: float, sizes: list[torch.Size]) -> float:
    """The film's U-Net has a pipeline of its own. The others get the views that our network got."""
    if exam not in PAPERS:
        return math.nan
    design = find_exam(exam).part("recipe").RECIPES[PAPERS[exam]].design
    save_model(file := path.with_name("paper.safetensors"), build_network(design), exam, design)
    if exam == "xray-taod":
        return seconds(lambda: radseg.analyze(path, exam, model=file).status)
    model = load_model(exam, {"model": file})
    with torch.inference_mode():
        return rest + sum(sizes.count(size) * seconds(partial(model, torch.zeros(size))) for size in set(sizes))


def in_the_scene(exam: str, image: Image) -> tuple[float, float, float]:
    """A run of the module's logic, one step of a drag, and one brush stroke."""
    logic, volume = ExamLogic(find_exam(exam)), add_image(image, exam)
    run, case = seconds(partial(logic.run, volume), 1), logic.open(volume)
    points, segments = case.nodes.landmarks, case.nodes.segmentation.GetSegmentation()
    name = next(n for n in case.findings.annotation[case.view].masks if n != "C2")

    def drag() -> None:
        points.SetNthControlPointPosition(0, *np.add(points.GetNthControlPointPosition(0), 0.05))

    def stroke() -> None:
        voxels = voxels_of(segments.GetSegment(name).GetRepresentation("Binary labelmap")).ravel()
        voxels[np.flatnonzero(voxels == segments.GetSegment(name).GetLabelValue())[0]] = 0
        segments.InvokeEvent(segments.SourceRepresentationModified)

    step, before = seconds(drag, 10), case.findings
    painting = seconds(stroke, 3)
    assert case.findings is not before
    logic.close(volume)
    remove_image(volume)
    return run, step, painting


def fresh_process(*arguments: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in GB. A small Python starts it, so that none of this one's is counted."""
    peak = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    peak += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    start = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", peak, sys.executable, *map(str, arguments)])
    return time.perf_counter() - start, int(kilobytes) / 1e6


def figures(exam: str, image: Image, folder: Path) -> dict[str, float]:
    path = saved(image, folder)
    library, (networks, sizes) = seconds(lambda: radseg.analyze(path, exam).status, 3), in_the_networks(exam, path)
    cold, memory = fresh_process("-m", "radseg", "run", exam, path, "--out", folder / "cold")

    def anew(*arguments: object) -> None:
        shutil.rmtree(out := folder / str(arguments[0]), ignore_errors=True)
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
            assert command_line([*map(str, arguments), "--out", str(out)]) == 0

    warm, export = (
        seconds(partial(anew, *call)) for call in (("run", exam, path), ("export", folder / "run", "--pdf", "--dicom"))
    )
    logic, drag, stroke = in_the_scene(exam, image)
    return {
        "library s": library,
        "networks %": 100 * networks / library,
        "logic s": logic,
        "warm s": warm,
        "cold s": cold,
        "GB": memory,
        "export s": export,
        "drag ms": 1000 * drag,
        "stroke ms": 1000 * stroke,
        "nnU-Net x": nnunet_seconds(exam, image) / library,
        "paper x": papers_seconds(exam, path, library - networks, sizes) / library,
    }


def batch_gain(folder: Path) -> str:
    film = find_exam("xray-taod").part("sample").sample()
    for number in range(BATCH):
        write_synthetic_dicom(replace(film, pixels=np.roll(film.pixels, number - 60, -1)), folder / "in", str(number))
    cores, times = sorted(os.sched_getaffinity(0)), []
    for jobs in (1, 2):
        os.sched_setaffinity(0, cores[:jobs])
        call = ("-m", "radseg", "run", "xray-taod", folder / "in", "--out", folder / str(jobs), "--jobs", jobs)
        times.append(fresh_process(*call)[0])
    os.sched_setaffinity(0, cores)
    return f"{BATCH} films: {times[0]:.1f} s on one core, {times[1]:.1f} s on two, {times[0] / times[1]:.2f} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exams", nargs="*", metavar="EXAM")
    exams = parser.parse_args().exams
    print(f"Importing torch and slicer: {seconds(partial(fresh_process, '-c', 'import torch, slicer')):.2f} s")
    for exam in exams or exam_names():
        small = find_exam(exam).part("sample").sample()
        for size, image in (("small", small), ("large", larger(exam, small))):
            with tempfile.TemporaryDirectory() as folder:
                found = figures(exam, image, Path(folder))
            print(f"{exam}, {size}:", ", ".join(f"{name} {value:.3g}" for name, value in found.items()), flush=True)
    if not exams:
        with tempfile.TemporaryDirectory() as folder:
            print(batch_gain(Path(folder)))


if __name__ == "__main__":
    main()
