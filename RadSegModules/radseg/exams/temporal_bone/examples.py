"""What the two networks are trained on."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage

from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.exams.temporal_bone import tissues
from radseg.exams.temporal_bone.anatomy import HEAD
from radseg.exams.temporal_bone.exam import EXAM
from radseg.exams.temporal_bone.frames import COARSE_MM, SIDES, box, side_of
from radseg.exams.temporal_bone.lessons import examples_of, synthetic_examples
from radseg.exams.temporal_bone.shape_model import aligned_meshes, bundled_shape_model
from radseg.exams.temporal_bone.simulation import densities
from radseg.geometry.fitting import nearest_orthogonal
from radseg.imaging.grid import regridded, transform
from radseg.imaging.image import Image
from radseg.imaging.reading import read_image
from radseg.training.pack import Example

TRAINING_MAPS = ("LT143_0.192mm", "RT138_0.192mm", "RT143_0.096mm", "RT147_0.192mm")
TRAINING_HEADS = ("head_ge_pcir", "head_siemens_weasis", "head_visible_female")
_FAR_AWAY = box(np.full(3, 1e4), 1, (1, 1, 1))


def examples(data: Path, teacher: Path | None = None) -> Iterator[Example]:
    """With a `teacher`, it labels the real training heads too."""
    random = np.random.default_rng(0)
    for name in TRAINING_MAPS:
        labels, pose = label_map(data, name)
        stored = regridded(labels.pixels[0], labels.index_to_lps, pose @ tissues.STORED, tissues.STORED_SHAPE, 0)
        yield Example({"tissues": stored}, {"kind": "simulated"})
        smooth = ndimage.gaussian_filter(densities(labels.pixels[0], random)[::2, ::2, ::2], 2)
        grid = box(labels.to_lps(np.array(labels.pixels.shape[:0:-1]) / 2), COARSE_MM, (24, 24, 24))
        block = regridded(smooth, labels.index_to_lps @ np.diag((2, 2, 2, 1)), grid, (24, 24, 24), 1)
        yield _head("block", block, grid, {side_of(pose): pose})
    yield next(synthetic_examples())
    yield Example({"moves": _moves_to_other_shapes(data)}, {"kind": "shapes"})
    for name in TRAINING_HEADS:
        folder = data / "temporal" / name
        head, poses = read_image([folder / "head_2mm.nrrd"]), fitted_poses(folder / "ears.json")
        yield _head("head", head.pixels[0], head.index_to_lps, poses)
        if teacher:
            yield from (one for side in SIDES for one in _self_labelled(folder / f"{side}.nrrd", side, teacher))


def _self_labelled(crop: Path, side: str, teacher: Path) -> Iterator[Example]:
    """Nothing where the teacher's labels fail the product's own checks."""
    case = Case(crop.stem, {HEAD: read_image([crop])}, {"model": teacher, "side": side})
    findings = Findings(EXAM, case, EXAM.detect(case))
    if not any(concern.startswith(side.capitalize()) for concern in findings.detected.concerns):
        yield from examples_of(findings, teacher)


def label_map(data: Path, name: str) -> tuple[Image, np.ndarray]:
    labels = tissues.read_tissues(data / f"temporal/jhu_labels/{name}.nrrd", mended=True)
    fit = bundled_shape_model().fit(labels.pixels[0], labels.index_to_lps, mirrored=name.startswith("L"))
    assert fit is not None
    return labels, fit.pose


def fitted_poses(path: Path) -> dict[str, np.ndarray]:
    poses = {side: np.array(ear["mean_right_to_lps"]) for side, ear in json.loads(path.read_text()).items()}
    for pose in poses.values():
        pose[:3, :3] = nearest_orthogonal(pose[:3, :3])
    return poses


def _head(kind: str, units: np.ndarray, grid: np.ndarray, poses: dict[str, np.ndarray]) -> Example:
    in_indices = [(np.linalg.inv(grid) @ poses.get(side, _FAR_AWAY)).tolist() for side in SIDES]
    return Example({"ct": (units.clip(-1000, 3000) // 10 * 10).astype(np.int16)}, {"kind": kind, "poses": in_indices})


def _moves_to_other_shapes(data: Path) -> np.ndarray:
    """For each mesh, the smooth field that carries it onto the mean one, every 2 mm."""
    meshes, mean, _ = aligned_meshes(data)
    places = np.moveaxis(np.indices((23, 23, 23))[::-1], 0, -1).reshape(-1, 3)
    weights = np.exp(-np.square(transform(tissues.STORED, places * 10)[:, None] - mean).sum(-1) / (2 * 1.6**2))
    weights /= weights.sum(1, keepdims=True) + 0.05
    return np.array([(weights @ (mean - mesh)).T.reshape(3, 23, 23, 23) for mesh in meshes], np.float16)
