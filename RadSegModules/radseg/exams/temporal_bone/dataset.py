"""The trials that the exam is evaluated on."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from radseg.core.annotation import Annotation, Mask, Sheet, View
from radseg.core.case import Case
from radseg.exams.temporal_bone.abnormalities import KINDS, with_abnormality
from radseg.exams.temporal_bone.anatomy import HEAD
from radseg.exams.temporal_bone.exam import EXAM
from radseg.exams.temporal_bone.examples import TRAINING_HEADS, TRAINING_MAPS, examples
from radseg.exams.temporal_bone.frames import CLASSES
from radseg.exams.temporal_bone.simulation import densities, scan
from radseg.exams.temporal_bone.tissues import read_tissues
from radseg.imaging.grid import transform
from radseg.imaging.image import Image
from radseg.imaging.reading import read_image
from radseg.training.evaluation import Trial

__all__ = ["examples", "trials"]
_VOXELS = {"cone-beam": (0.2, 0.2, 0.2), "targeted": (0.3, 0.3, 0.5), "whole-head": (0.49, 0.49, 0.625)}


def trials(data: Path, split: str) -> dict[str, Iterator[Trial]]:
    """There is no ear to spare for validation, so that part is the training ears."""
    folder = data / "temporal"
    maps = ("LT151_0.192mm",) if split == "test" else TRAINING_MAPS[::3]
    heads = ("head_ge_boneplus",) if split == "test" else TRAINING_HEADS
    scans = [path for head in heads for path in sorted((folder / head).glob("*.nrrd")) if "2mm" not in path.name]
    return {
        "simulated": (trial for name in maps for trial in _simulated(folder, name, abnormal=False)),
        "abnormal": (trial for name in maps for trial in _simulated(folder, name, abnormal=True)),
        "real": (Trial(_case(f"{path.parent.name}-{path.stem}", read_image([path]))) for path in scans),
        "turned": _turned(next(path for path in scans if path.stem == "slab")),
        "soft-kernel": (_against_the_bone_series(path) for path in scans if path.stem.startswith("soft_")),
        "no-ear": _without_an_ear(data),
    }


def _case(name: str, image: Image) -> Case:
    return Case(name, {HEAD: image})


def _simulated(folder: Path, name: str, *, abnormal: bool) -> Iterator[Trial]:
    labels, random = read_tissues(folder / f"jhu_labels/{name}.nrrd"), np.random.default_rng(0)
    side, normal = "left" if name.startswith("L") else "right", densities(labels.pixels[0], random)
    masks = {
        f"{side}_{part}": Mask(labels.pixels[0] == n, labels.index_to_lps).cropped()
        for n, part in enumerate(CLASSES)
        if n
    }
    for kind in KINDS if abnormal else ("normal",):
        units = with_abnormality(normal, labels, kind) if abnormal else normal
        for scanner, voxel in _VOXELS.items():
            truth = Annotation() if abnormal else Annotation({View(HEAD): Sheet(masks=masks)})
            yield Trial(_case(f"{name}-{kind}-{scanner}", scan(units, labels.index_to_lps, voxel, random)), truth)


def _turned(path: Path) -> Iterator[Trial]:
    """Here the reference is the model's own result on the original."""
    image, random = read_image([path]), np.random.default_rng(0)
    found = EXAM.detect(_case("original", image))[View(HEAD)]

    def moved(name: str, motion: np.ndarray, stored: Image) -> Trial:
        swap = {"left": "right", "right": "left"} if np.linalg.det(motion) < 0 else {}
        masks = {}
        for own, mask in found.masks.items():
            side, part = own.split("_", 1)
            masks[f"{swap.get(side, side)}_{part}"] = replace(mask, index_to_lps=motion @ mask.index_to_lps)
        case = _case(name, replace(stored, index_to_lps=motion @ stored.index_to_lps))
        return Trial(case, Annotation({View(HEAD): Sheet(masks=masks)}))

    yield moved("mirrored", np.diag((-1.0, 1, 1, 1)), image)
    yield moved("axis-order", np.eye(4), image.with_axes((2, 0, 1)))
    for number, axis in enumerate((*np.eye(3), *-np.eye(3), *random.normal(size=(2, 3)))):
        motion = np.eye(4)
        motion[:3, :3] = Rotation.from_rotvec(30 * axis / np.linalg.norm(axis), degrees=True).as_matrix()
        yield moved(f"turned-{number}", motion, image)


def _against_the_bone_series(soft: Path) -> Trial:
    """The reference is the model's result on the same ear's bone series, after a rigid registration."""
    import SimpleITK

    bone = soft.with_stem(soft.stem.removeprefix("soft_"))
    fixed, moving = (SimpleITK.ReadImage(path, SimpleITK.sitkFloat32) for path in (bone, soft))
    motion, method = SimpleITK.Euler3DTransform(), SimpleITK.ImageRegistrationMethod()
    motion.SetCenter(centre := fixed.TransformIndexToPhysicalPoint([side // 2 for side in fixed.GetSize()]))
    method.SetMetricAsCorrelation()
    method.SetOptimizerAsRegularStepGradientDescent(1, 1e-3, 100, gradientMagnitudeTolerance=1e-8)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([3])
    method.SetSmoothingSigmasPerLevel([0.6])
    method.SetInitialTransform(motion)
    method.Execute(fixed, moving)
    matrix = np.eye(4)
    matrix[:3, :3] = np.reshape(motion.GetMatrix(), (3, 3))
    matrix[:3, 3] = motion.TransformPoint(centre) - matrix[:3, :3] @ centre
    found = EXAM.detect(_case("bone", read_image([bone])))[View(HEAD)]
    masks = {name: replace(mask, index_to_lps=matrix @ mask.index_to_lps) for name, mask in found.masks.items()}
    points = {name: replace(point, lps=transform(matrix, point.lps)) for name, point in found.points.items()}
    return Trial(_case(soft.stem, read_image([soft])), Annotation({View(HEAD): Sheet(points, masks=masks)}))


def _without_an_ear(data: Path) -> Iterator[Trial]:
    for name in ("siemens_weasis", "visible_female"):
        neck = read_image([data / f"xray/neck_ct/{name}.nrrd"])
        yield Trial(_case(f"{name}-neck", replace(neck, pixels=neck.pixels[:, :135])))
        yield Trial(_case(f"{name}-face", replace(neck, pixels=neck.pixels[:, :, :75])))
