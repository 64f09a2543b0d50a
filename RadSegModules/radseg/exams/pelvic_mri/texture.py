"""The method of Onal et al. 2013: three clicks, the pubis by its texture, and two corners.

The slice faces left. Places are pixels of a window around a click.
"""

import numpy as np
from scipy import ndimage, optimize
from skimage import feature, morphology

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.from_labels import sheet_of
from radseg.errors import RadSegError
from radseg.exams.pelvic_mri import block_texture
from radseg.exams.pelvic_mri.anatomy import CLICKS, PUBIC_BONE
from radseg.exams.pelvic_mri.maps import MODEL
from radseg.exams.pelvic_mri.sagittal import sagittal
from radseg.geometry.contours import resampled, signed_area
from radseg.geometry.tracing import filled, pieces
from radseg.imaging.grid import lies_within
from radseg.imaging.labelled import Labels
from radseg.inference.fitted import Arrays, detect_with_fitted
from radseg.training.pack import LOSSY, Pack

_MM, _SIDE = 0.56, 125  # A window of 70 mm.
_MIDDLE = (_SIDE - 1) / 2
_DISK, _CORNER_REACH, _POINTS = 3, 12, 48
_DOUBT = "The texture method's points are rough. Check them, then confirm."
# How far the mean shape is expected to shift, turn and grow, and how much straying costs in Dice.
_USUAL_CHANGE, _STIFFNESS = np.array((7, 7, 0.2, 0.1)), 0.02


def detect(case: Case) -> Annotation:
    return detect_with_fitted(f"{MODEL}-texture", case, _detect)


def fit(pack: Pack) -> Arrays:
    features, bone, subjects, outlines = [], [], [], []
    for number, example in enumerate(e for e in pack.examples if e.about["kind"] in ("men_t2", "women_t1")):
        labels, mm = example.labels_in_mm(), example.about["mm_per_pixel"]
        outline = resampled(labels.outlines[PUBIC_BONE], 200)
        centre = outline.mean(0)
        features.append(block_texture.block_features(_window(example.arrays[LOSSY], np.full(2, mm), centre)))
        inside = filled((outline - centre) / _MM + _MIDDLE, (_SIDE, _SIDE))
        bone.append(inside[2 :: block_texture.BLOCK, 2 :: block_texture.BLOCK].ravel())
        subjects.append(np.full(len(bone[-1]), number))
        outline = outline if signed_area(outline) > 0 else outline[::-1]
        start = np.linalg.norm(outline - labels.points["pubis_superior"], axis=1).argmin()
        outlines.append(resampled(np.roll(outline, -start, 0), _POINTS) @ (1, 1j) / _MM)
    classifier = block_texture.fit_classifier(*map(np.concatenate, (features, bone, subjects)))
    return classifier | {"shape": _mean_shape(np.array(outlines)).view(float).reshape(-1, 2)}


def _detect(case: Case, fitted: Arrays) -> Annotation:
    given = case.image
    if not all(name in case.hints for name in CLICKS) or given.calibration is None:
        raise RadSegError(f"The texture method needs a scale, and the options {', '.join(CLICKS)}.")
    image, frame = sagittal(given), case.hint("frame", case.role) or 0
    indices = image.to_index(given.to_lps([case.hints[name] for name in CLICKS]))
    if not lies_within(indices, np.array(image.pixels.shape[:0:-1]), -0.5) or frame >= len(image.pixels):
        raise RadSegError("A click, or the frame, lies outside the image.")
    k, facing = round(indices[0, 2]), np.array((np.sign(indices[2, 0] - indices[0, 0]) or 1, 1))
    mm = image.pixel_size * facing
    windows, clicks = [_window(image.pixels[frame, k], mm, click[:2] * mm) for click in indices], indices[:, :2]

    def on_the_slice(places: np.ndarray, window: int) -> np.ndarray:
        return clicks[window] + (places - _MIDDLE) * _MM / mm

    outline = _registered(fitted["shape"] @ (1, 1j), _bone_mask(windows[0], fitted))
    top, bottom = (on_the_slice(tip, 0) for tip in _skeleton_tips(outline))
    promontory, coccyx = (on_the_slice(_front_corner(windows[n]), n) for n in (1, 2))
    outline = on_the_slice(outline, 0)
    points = {"pubis_superior": top, "pubis_inferior": bottom, "promontory": promontory, "coccyx_tip": coccyx}
    points["pubis_posterior"] = outline[np.linalg.norm((outline - promontory) * mm, axis=1).argmin()]
    sheet = sheet_of(image, Labels(points, {PUBIC_BONE: outline}), k)
    return Annotation({View(case.role, frame): sheet.with_doubted_points(_DOUBT)})


def _window(plane: np.ndarray, mm: np.ndarray, centre_mm: np.ndarray) -> np.ndarray:
    """Greys from 0 to 1. A negative width mirrors the slice."""
    places = ((np.moveaxis(np.indices((_SIDE, _SIDE))[::-1], 0, -1) - _MIDDLE) * _MM + centre_mm) / mm
    greys = ndimage.map_coordinates(plane, (places[..., 1], places[..., 0]), float, order=1, mode="nearest")
    return np.interp(greys, np.percentile(greys, (1, 99)), (0, 1))


def _bone_mask(window: np.ndarray, fitted: Arrays) -> np.ndarray:
    """The piece nearest the click, after an opening has cut the leaks."""
    blocks = block_texture.is_bone(block_texture.block_features(window), fitted).reshape(
        _SIDE // block_texture.BLOCK, -1
    )
    mask = ndimage.binary_fill_holes(blocks).repeat(block_texture.BLOCK, 0).repeat(block_texture.BLOCK, 1)
    found = [piece for piece in pieces(ndimage.binary_opening(mask, morphology.disk(_DISK))) if piece.sum() >= 100]
    return min(found, key=lambda piece: np.abs(np.argwhere(piece) - _MIDDLE).sum(1).min(), default=mask)


def _registered(shape: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The mean shape, laid on the mask by a similarity transform."""

    def placed(change: np.ndarray) -> np.ndarray:
        x, y, turn, growth = change * _USUAL_CHANGE
        return (shape * np.exp(growth + 1j * turn) + complex(x, y)).view(float).reshape(-1, 2) + _MIDDLE

    def cost(change: np.ndarray) -> float:
        own = filled(placed(change), mask.shape)
        return _STIFFNESS * change @ change - 2 * (own & mask).sum() / (own.sum() + mask.sum())

    start = {"initial_simplex": np.vstack((np.zeros(4), np.eye(4))), "xatol": 0.02}
    return placed(optimize.minimize(cost, np.zeros(4), method="Nelder-Mead", options=start).x)


def _skeleton_tips(outline: np.ndarray) -> list[np.ndarray]:
    """The two ends of the skeleton, carried on to the outline. The upper one is first."""
    skeleton = np.argwhere(morphology.skeletonize(filled(outline, (_SIDE, _SIDE))))[:, ::-1]
    along = np.linalg.svd(outline - outline.mean(0))[2][0]
    dense, tips = resampled(outline, 400), []
    for way in (-along * np.sign(along[1]), along * np.sign(along[1])):
        offsets = dense - skeleton[(skeleton @ way).argmax()]
        tips.append(dense[(offsets @ way / np.linalg.norm(offsets, axis=1)).argmax()])
    return tips


def _front_corner(window: np.ndarray) -> np.ndarray:
    """Of the strong Harris corners near the click, the one furthest forward."""
    start, end = int(_MIDDLE) - _CORNER_REACH, int(_MIDDLE) + _CORNER_REACH + 1
    response = feature.corner_harris(window, k=0.04, sigma=1.5)[start:end, start:end]
    corners = feature.corner_peaks(response, 2, threshold_rel=0.5, exclude_border=False)[:, ::-1] + start
    return corners[corners[:, 0].argmin()] if len(corners) else np.full(2, _MIDDLE)


def _mean_shape(outlines: np.ndarray) -> np.ndarray:
    """Aligned by translation, scale and rotation, and then given their usual size and tilt."""
    outlines = outlines - outlines.mean(1, keepdims=True)
    factors = outlines @ outlines.mean(0).conj()
    sizes = np.linalg.norm(outlines, axis=1)
    return (outlines / (sizes * factors / np.abs(factors))[:, None]).mean(0) * sizes.mean()
