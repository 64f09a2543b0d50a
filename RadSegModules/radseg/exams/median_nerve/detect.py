"""Finding the nerve in every frame of every image."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import ndimage
from torch.nn import functional

from radseg.core import progress
from radseg.core.annotation import Annotation, Contour, Mask, Sheet, View
from radseg.core.case import Case
from radseg.errors import RadSegError
from radseg.exams.median_nerve.anatomy import INLET, NAME, NERVE
from radseg.exams.median_nerve.outlining import SURE, Outline, Outliner, Window
from radseg.geometry.tracing import outer_contour, pieces
from radseg.imaging.grid import shifted
from radseg.imaging.image import Image
from radseg.inference.model import Model, detect_with_model

_STILL_ZOOMS = (0.82, 1.0, 1.22)
_CINE_ZOOMS = (1.0,)  # The neighbouring frames steady the outline instead.
_TRUSTED = 0.91  # All but one of the validation wrists are above it.
_WIDEST = 900  # pixels; wider scans are shrunk first, so that the views do not alias.


def detect(case: Case) -> Annotation:
    return detect_with_model(NAME, case, _detect)


def _detect(case: Case, model: Model) -> Annotation:
    sheets = {}
    for role, image in case.images.items():
        scan = _Scan(image, model, role == INLET)
        outlines, rivals = scan.follow(case.hint("seed", role), case.hint("seed_frame", role) or 0)
        for frame, outline in enumerate(_steadied(outlines)):
            if outline:
                sheets[View(role, frame)] = scan.sheet(outline, frame, frame in rivals)
    return Annotation(sheets)


class _Scan:
    """The part of an image that holds the scan, without the scanner's frame around it."""

    def __init__(self, image: Image, model: Model, at_wrist: bool) -> None:
        self._image, self._model, self._at_wrist = image, model, at_wrist
        left, top, right, bottom = scan_box(image)
        self._planes = image.planes[:, top:bottom, left:right]
        self._shrink = max(1, min(-(-(right - left) // _WIDEST), bottom - top))
        self._origin = np.array((left, top)) + (self._shrink - 1) / 2
        some = self._planes[:: max(1, len(self._planes) // 8)]
        self._black, self._white = float(some.min()), float(np.percentile(some, 99.95))

    def follow(self, seed: list[float] | None, start: int) -> tuple[list[Outline | None], set[int]]:
        """Each frame's outline, and the frames in which a second structure is as likely."""
        count = len(self._planes)
        zooms = _STILL_ZOOMS if count == 1 else _CINE_ZOOMS
        outlines: list[Outline | None] = [None] * count
        rivals, done = set(), itertools.count()
        start = start or (round(seed[2]) if seed else 0)
        if seed and (start >= count or not (np.array(seed[1::-1]) < self._image.planes.shape[1:]).all()):
            raise RadSegError("The seed lies outside the image.")

        def sweep(frames: Iterable[int], last: Outline | None, click: np.ndarray | None) -> None:
            for frame in frames:
                progress.report(next(done) / count)
                outliner = self._outliner(frame)
                outline = outliner.look(Window(last.centre, last.window.steps), zooms) if last else None
                if outline is None or outline.confidence < SURE:
                    if click is not None:
                        outline = outliner.at_click(last.centre if last else click, zooms)
                    else:
                        found = outliner.search(zooms)
                        outline = found[0] if found else None
                        if len(found) > 1 and found[1].confidence > found[0].confidence - 0.15:
                            rivals.add(frame)
                elif rivals & {frame - 1, frame + 1}:
                    rivals.add(frame)
                outlines[frame] = last = outline

        click = (np.array(seed[:2]) - self._origin) / self._shrink if seed else None
        sweep(range(start, count), None, click)
        sweep(range(start - 1, -1, -1), outlines[start], click)
        return outlines, rivals

    def sheet(self, outline: Outline, frame: int, has_rival: bool) -> Sheet:
        image, probability = self._image, outline.probability
        k = frame % image.pixels.shape[1]
        steps = outline.window.steps * self._shrink
        corner = outline.window.to_frame(np.zeros(2)) * self._shrink + self._origin
        size = np.array(image.pixels.shape[:1:-1])
        nerve = probability > 0.5
        loops = [
            (corner + steps * outer_contour(np.where(nerve & ~piece, 0, probability))).clip(-0.5, size - 0.5)
            for piece in pieces(nerve)
        ]
        everywhere = np.concatenate(loops)
        low, high = (np.floor(everywhere.min(0)).clip(0), np.ceil(everywhere.max(0)).clip(0, size - 1))
        shape = (high - low + 1).astype(int)[::-1]
        scale, offset = 1 / steps[::-1], ((low - corner) / steps)[::-1]
        voxels = ndimage.affine_transform(probability, np.diag(scale), offset, shape, order=1) > 0.5
        doubt = self._doubt(outline, everywhere, has_rival)
        confidence = round(outline.confidence, 3)
        grid = shifted(image.index_to_lps, (*low, k))
        mask = Mask(voxels[None], grid, confidence=confidence, doubt=doubt).cropped()
        in_space = tuple(image.from_plane(loop * image.pixel_size, k) for loop in loops)
        contour = Contour(in_space, confidence=confidence, doubt=doubt)
        return Sheet(contours={NERVE: contour}, masks={NERVE: mask})

    def _doubt(self, outline: Outline, points: np.ndarray, has_rival: bool) -> str | None:
        # The model rounds off a nerve that is cut, a little short of the edge.
        within, margin = points - self._origin, 0.012 * max(self._planes.shape[1:])
        if not self._at_wrist:
            return "The model has learnt from no real image at this site."
        if within.min() < margin or (within > np.array(self._planes.shape[:0:-1]) - 1 - margin).any():
            return "The nerve touches the edge of the scan, so part of it may be missing."
        if has_rival:
            return "A second structure looks as much like the nerve."
        return "The model is unsure of the outline." if outline.confidence < _TRUSTED else None

    def _outliner(self, frame: int) -> Outliner:
        pixels = self._model.tensor(self._planes[frame])[None, None]
        pixels = ((pixels - self._black) / max(self._white - self._black, 1e-9)).clamp(0, 1)
        across, down = self._image.pixel_size
        pixels = functional.avg_pool2d(pixels, self._shrink)
        return Outliner(self._model, pixels, across / down, self._at_wrist)


def scan_box(image: Image) -> tuple[int, int, int, int]:
    """Left, top, right, bottom. Text and rulers fill few pixels of a column; the scan fills many."""
    rows, columns = image.pixels.shape[2:]
    left, top, right, bottom = image.header.field_of_view or (0, 0, columns, rows)
    if min(right - left, bottom - top) < 32:
        left, top, right, bottom = 0, 0, columns, rows
    part = image.planes[len(image.planes) // 2, top : bottom + 1, left : right + 1]
    black, white = float(part.min()), float(part.max())
    lit = part > black + 0.02 * (white - black)
    used = np.flatnonzero(lit.mean(0) > 0.3 * lit.mean(0).max())
    if len(used) >= 32:
        left, right = left + int(used[0]), left + int(used[-1])
    return left, top, min(right + 1, columns), min(bottom + 1, rows)


def _steadied(outlines: list[Outline | None]) -> list[Outline | None]:
    """Blend each sure outline with its neighbours in time, moved onto it, to stop the flicker."""
    sure = {n: one for n, one in enumerate(outlines) if one and one.confidence >= SURE}
    centres = {n: one.centre for n, one in sure.items()}
    steadied = list(outlines)
    for frame, own in sure.items():
        total, weights = own.probability.copy(), 1.0
        for offset, weight in ((-2, 0.4), (-1, 0.8), (1, 0.8), (2, 0.4)):
            other = sure.get(frame + offset)
            if other and np.array_equal(other.window.steps, own.window.steps):
                move = centres[frame] - own.window.centre - centres[frame + offset] + other.window.centre
                moved = np.roll(other.probability, (move / own.window.steps).round().astype(int), (1, 0))
                if 2 * np.minimum(moved, own.probability).sum() > 0.85 * (moved + own.probability).sum():
                    total, weights = total + weight * moved, weights + weight
        steadied[frame] = replace(own, probability=total / weights)
    return steadied
