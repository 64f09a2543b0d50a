"""The outlining of Long et al. 2003: a Hough transform finds the neck, an active shape model fits it, and an active
contour finishes each body. Places are complex numbers, in units of the film's `pixel_size`.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.from_labels import sheet_of
from radseg.exams.lateral_film.sheets import the_film
from radseg.exams.spine_shape import hough, outlines
from radseg.exams.spine_shape.anatomy import FILM, LANDMARKS, NAME
from radseg.exams.spine_shape.hough import Pose
from radseg.exams.spine_shape.sheets import body_sheet, greys
from radseg.geometry.contours import as_pairs
from radseg.imaging.image import Image
from radseg.imaging.labelled import Labels
from radseg.inference.fitted import Arrays, detect_with_fitted
from radseg.training.pack import LOSSY, Pack

_BODIES = ("C3", "C4", "C5", "C6")
# The bodies look alike. C1 and C2 hold the shape at the right level.
_NAMED = (
    "C2_anterior_inferior", "C2_posterior_inferior", "C2_posterior_superior", "C2_spinolaminar", "dens_tip",
    "C1_anterior_arch", "C1_posterior_arch",
)  # fmt: skip
_PATCH_MM, _PATCH = 0.7, 9  # A patch reaches this many pixels to each side.
_MODES, _CANDIDATES = 16, 10
_SEARCHES = ((7, 2.5), (5, 1.8), (4, 1.2), (3, 0.8))  # Pixels of reach, and the millimetres that a match may be off.
_FRAME = _PATCH_MM * (np.arange(-64, 80) + 1j * np.arange(-104, 108)[:, None])
_DOUBT = "The shape model cannot tell when it has failed. Check the levels and the outlines."
GreyAt = Callable[[np.ndarray], np.ndarray]


def detect(case: Case) -> Annotation:
    return detect_with_fitted(f"{NAME}-shape-model", case, _detect)


def fit(pack: Pack) -> Arrays:
    necks = [e for e in pack.examples if "labelled" in e.about["kind"] and e.about["outlines"].keys() >= set(_BODIES)]
    labelled = [example.labels_in_mm() for example in necks]
    shapes = np.array(
        [np.vstack([*(o.outlines[b] for b in _BODIES), *(o.points[n] for n in _NAMED)]) for o in labelled]
    )
    shapes = shapes @ (1, 1j)
    mean = (shapes - shapes.mean(1, keepdims=True)).mean(0)
    poses = [Pose.laying(mean, shape, False) for shape in shapes]
    aligned = np.array([pose.from_film(shape) for pose, shape in zip(poses, shapes, strict=True)])
    _, strengths, modes = np.linalg.svd((aligned - mean).view(float), full_matrices=False)
    tables, patches, anywhere, random = [], [], [], np.random.default_rng(0)
    for example, pose, shape in zip(necks, poses, aligned, strict=True):
        grey_at = _smoothed(
            Image(example.arrays[LOSSY][None, None], np.diag([example.about["mm_per_pixel"]] * 3 + [1])), 0.3
        )
        tables.append(hough.edges(grey_at(pose.to_film(hough.TABLE))))
        features = _features(grey_at, pose)
        patches.append(_around(features, shape, 0)[:, 0, 0])
        anywhere.append(_around(features, shape + random.normal(0, 4, (len(shape), 2)) @ (1, 1j), 0)[:, 0, 0])
    table = np.mean(tables, 0)
    table -= ndimage.gaussian_filter(table, (0, 6, 6))
    return {
        "mean": mean.view(float),
        "modes": modes[:_MODES] * strengths[:_MODES, None] / np.sqrt(len(shapes)),
        "table": table.view(float),
        "filters": _discriminants(np.mean(patches, 0), np.concatenate(anywhere)),
    }


def _detect(case: Case, fitted: Arrays) -> Annotation:
    image = case.image
    extent = np.array(the_film(image).shape[::-1]) * image.pixel_size
    sizes = np.geomspace(0.85, 1.4, 6) if image.calibration else extent.max() / np.geomspace(120, 380, 12)
    grey_at, table, voted = _smoothed(image, 0.3 * sizes[len(sizes) // 2]), fitted["table"].view(np.complex64), []
    for size in sizes * hough.MM:
        shrunk = grey_at(size * (np.arange(extent[0] / size) + 1j * np.arange(extent[1] / size)[:, None]))
        voted += [*hough.poses(shrunk, table, size, False), *hough.poses(shrunk[:, ::-1], table, size, True)]
    distinct: list[Pose] = []
    for _, pose in sorted(voted, key=lambda one: -one[0]):
        if len(distinct) < _CANDIDATES and all(_differs(pose, other) for other in distinct):
            distinct.append(pose)
    shape = max((_fitted(grey_at, pose, fitted) for pose in distinct), key=lambda one: one[0])[1]
    named = dict(zip(_NAMED, as_pairs(shape[32:]) / image.pixel_size, strict=True))
    sheet = sheet_of(image, Labels({name: at for name, at in named.items() if name in LANDMARKS}))
    sheet = sheet.with_doubted_points(_DOUBT)
    for level, eight in zip(_BODIES, shape[:32].reshape(4, 8), strict=True):
        outline = outlines.on_the_cortex(outlines.through_points(eight), greys(image))
        sheet = sheet.under(body_sheet(image, level, outline, doubt=_DOUBT))
    return Annotation({View(FILM): sheet})


def _differs(pose: Pose, other: Pose) -> bool:
    ends = np.array((-40j, 40j))
    return pose.mirrored != other.mirrored or np.abs(other.from_film(pose.to_film(ends)) - ends).max() > 7


def _fitted(grey_at: GreyAt, pose: Pose, fitted: Arrays) -> tuple[float, np.ndarray]:
    """Each point moves to where its surroundings match best, and the shape follows as far as real necks do."""
    mean, modes = fitted["mean"].astype(float).view(complex), fitted["modes"]
    shape = mean
    for reach, tolerance in _SEARCHES:
        features, steps = _features(grey_at, pose), np.arange(-reach, reach + 1) * _PATCH_MM
        offered = _on_the_frame(shape)[:, None, None] + steps + 1j * steps[:, None]
        matches = np.einsum("pyxf,pf->pyx", _around(features, shape, reach), fitted["filters"])
        for _ in range(3):
            weights = np.exp(2 * matches - np.abs(offered - shape[:, None, None]) ** 2 / (2 * (1.5 * tolerance) ** 2))
            targets = (weights * offered).sum((1, 2)) / weights.sum((1, 2))
            shape, change = _plausible(targets, mean, modes, tolerance / 2)
        found = pose.to_film(shape)
        pose = Pose.laying(change.from_film(shape), found, pose.mirrored)
        shape = pose.from_film(found)
    return float(matches.max((1, 2)).mean()), found


def _plausible(targets: np.ndarray, mean: np.ndarray, modes: np.ndarray, noise: float) -> tuple[np.ndarray, Pose]:
    pose = Pose.laying(mean, targets, False)
    solver = np.linalg.solve(modes @ modes.T + noise**2 * np.eye(len(modes)), modes)
    weights = (solver @ (pose.from_film(targets) - mean).view(float)).clip(-4, 4)
    return pose.to_film(mean + (weights @ modes).view(complex)), pose


def _smoothed(image: Image, sigma: float) -> GreyAt:
    """Beyond the film its edge goes on, so that the border is no edge."""
    plane = ndimage.gaussian_filter(image.planes[0].astype(np.float32), sigma / image.pixel_size[::-1])
    return greys(replace(image, pixels=plane[None, None]))


def _features(grey_at: GreyAt, pose: Pose) -> np.ndarray:
    """[rows, columns, feature] in the mean neck's frame: grey levels at even contrast, and edges."""
    values = grey_at(pose.to_film(_FRAME))
    detail = values - ndimage.gaussian_filter(values, 4)
    detail /= ndimage.gaussian_filter(np.abs(detail), 8) + 1e-3 * np.abs(detail).mean() + 1e-12
    edges = hough.edges(values)[1]
    return np.stack((detail.clip(-3, 3) / 3, edges.real, edges.imag), -1).astype(np.float32)


def _on_the_frame(places: np.ndarray) -> np.ndarray:
    """The nearest places of the frame's grid."""
    return ((places - _FRAME[0, 0]) / _PATCH_MM).round() * _PATCH_MM + _FRAME[0, 0]


def _around(features: np.ndarray, places: np.ndarray, reach: int) -> np.ndarray:
    """[point, rows, columns, values]: the patch at each place within `reach` of each point."""
    cells, steps = ((places - _FRAME[0, 0]) / _PATCH_MM).round(), np.arange(-reach, reach + 1) - _PATCH
    patches = sliding_window_view(features, (2 * _PATCH + 1,) * 2, (0, 1))
    y, x = (
        (part.astype(int)[:, None] + steps).clip(0, n - 1)
        for part, n in zip((cells.imag, cells.real), patches.shape, strict=False)
    )
    return patches[y[:, :, None], x[:, None]].reshape(len(places), len(steps), len(steps), -1)


def _discriminants(typical: np.ndarray, anywhere: np.ndarray) -> np.ndarray:
    """For each point, the filter that best tells its patch from one nearby, in that one's standard deviations."""
    spread = np.cov(anywhere.T)
    filters = np.linalg.solve(
        spread + 2 * spread.diagonal().mean() * np.eye(len(spread)), (typical - anywhere.mean(0)).T
    ).T
    return filters / (anywhere @ filters.T).std(0)[:, None]
