"""Finding the nerve in every frame of every image."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from radseg.core import progress
from radseg.core.annotation import Annotation, Contour, Mask, Sheet, View
from radseg.core.case import Case
from radseg.errors import RadSegError
from radseg.exams.median_nerve.anatomy import INLET, NAME, NERVE
from radseg.exams.median_nerve.outlining import SURE, Outline, Outliner
from radseg.geometry.tracing import outer_contour, pieces
from radseg.imaging.grid import shifted
from radseg.imaging.image import Image
from radseg.inference.model import Model, detect_with_model
from radseg.inference.picture import Picture, grey_percentiles

_STILL_ZOOMS = (1.0, 0.82, 1.22)
_CINE_ZOOMS = (1.0,)  # The neighbouring frames steady the outline instead.
_TRUSTED = 0.91  # Read off the validation wrists, before any model had learnt from them.
_AT_ONCE = 16  # frames
_THOROUGH_EVERY = 4  # frames, while the nerve stays lost. Else such a loop could not keep up with the probe.
_DRIFT = 12  # How far the nerve may move, in view pixels, before the window is moved after it.


def detect(case: Case) -> Annotation:
    return detect_with_model(NAME, case, _detect)


def _detect(case: Case, model: Model) -> Annotation:
    sheets = {}
    for role, image in case.images.items():
        scan = _Scan(image, model, role == INLET)
        outlines = scan.follow(case.hint("seed", role), case.hint("seed_frame", role) or 0)
        for frame, outline in enumerate(_steadied(outlines)):
            if outline:
                sheets[View(role, frame)] = scan.sheet(outline, frame)
    return Annotation(sheets)


class _Scan:
    """The part of an image that holds the scan, without the scanner's frame around it."""

    def __init__(self, image: Image, model: Model, at_wrist: bool) -> None:
        self._image, self._model, self._at_wrist = image, model, at_wrist
        left, top, right, bottom = scan_box(image)
        self._planes = image.planes[:, top:bottom, left:right]
        self._origin = np.array((left, top))
        self._greys = grey_percentiles(self._planes[:: max(1, len(self._planes) // 8)], (0, 99.95))
        self._zooms = _STILL_ZOOMS if len(self._planes) == 1 else _CINE_ZOOMS
        self._found: dict[int, Outline | None] = {}
        self._rivals: set[int] = set()  # The frames in which a second structure is as likely.

    def follow(self, seed: list[float] | None, start: int) -> list[Outline | None]:
        """Each frame's outline."""
        count = len(self._planes)
        start = start or (round(seed[2]) if seed else 0)
        if start >= count or (seed and not (np.array(seed[1::-1]) < self._image.planes.shape[1:]).all()):
            raise RadSegError("The seed lies outside the image.")
        click = np.array(seed[:2], float) - self._origin if seed else None
        self._sweep(range(start, count), None, click)
        self._sweep(range(start - 1, -1, -1), self._found[start], click)
        return [self._found[frame] for frame in range(count)]

    def _sweep(self, frames: range, last: Outline | None, click: np.ndarray | None) -> None:
        """The longer the nerve stays in its window, the more frames are looked at together."""
        together, lost_for = 1, 0
        while frames:
            progress.report(len(self._found) / len(self._planes))
            run = self._followed(frames[:together], last) if last else []
            if run and self._rivals & {frames[0] - 1, frames[0] + 1}:
                self._rivals.update(frames[: len(run)])
            aim = last.centre if last and click is not None else click
            outlines: list[Outline | None] = [*run] if run else [self._found_afresh(frames[0], aim, lost_for)]
            lost_for = 0 if run else lost_for + 1
            self._found.update(zip(frames, outlines, strict=False))
            frames, last, together = frames[len(outlines) :], outlines[-1], min(2 * len(run) or 1, _AT_ONCE)

    def _followed(self, frames: range, last: Outline) -> list[Outline]:
        """The outlines of the first few frames, for as long as they are sure and near the last one."""
        window, run = replace(last.window, centre=last.centre), []
        for outline in self._outliner(list(frames)).look_at_each(window, self._zooms):
            if outline is None or outline.confidence < SURE:
                break
            run.append(outline)
            if np.linalg.norm((outline.centre - window.centre) / window.steps) > _DRIFT:
                break
        return run

    def _found_afresh(self, frame: int, click: np.ndarray | None, lost_for: int) -> Outline | None:
        if click is not None:
            return self._outliner([frame]).at_click(click, self._zooms)
        found = self._outliner([frame]).search(self._zooms, thorough=lost_for % _THOROUGH_EVERY == 0)
        if len(found) > 1 and found[1].confidence > found[0].confidence - 0.15:
            self._rivals.add(frame)
        return found[0] if found else None

    def sheet(self, outline: Outline, frame: int) -> Sheet:
        image, probability = self._image, outline.probability
        k = frame % image.pixels.shape[1]
        steps, corner = outline.window.steps, outline.to_frame(np.zeros(2)) + self._origin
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
        doubt = self._doubt(outline, everywhere, frame in self._rivals)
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

    def _outliner(self, frames: list[int]) -> Outliner:
        across, down = self._image.pixel_size
        return Outliner(Picture(self._model, self._planes[frames], self._greys), across / down, self._at_wrist)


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
    steadied = list(outlines)
    for frame, own in sure.items():
        total, weights = own.probability.copy(), 1.0
        for offset, weight in ((-2, 0.4), (-1, 0.8), (1, 0.8), (2, 0.4)):
            other = sure.get(frame + offset)
            if other and np.array_equal(other.window.steps, own.window.steps):
                moved = _laid_on(own, other)
                if 2 * np.minimum(moved, own.probability).sum() > 0.85 * (
                    other.probability.sum() + own.probability.sum()
                ):
                    total, weights = total + weight * moved, weights + weight
        steadied[frame] = replace(own, probability=total / weights)
    return steadied


def _laid_on(own: Outline, other: Outline) -> np.ndarray:
    """The other's probability on this one's grid, with their middles together."""
    moved, start = np.zeros_like(own.probability), (own.middle - other.middle).round().astype(int)[::-1]
    low, high = start.clip(0), np.minimum(start + other.probability.shape, moved.shape)
    moved[tuple(map(slice, low, high))] = other.probability[tuple(map(slice, low - start, high - start))]
    return moved
