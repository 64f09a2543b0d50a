"""One ear, segmented in its own frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from radseg.core.annotation import Mask
from radseg.exams.temporal_bone.bridging import bridge_canals
from radseg.exams.temporal_bone.frames import (
    CLASSES,
    FINE_MM,
    GLANCE,
    GLANCE_SHAPE,
    LABYRINTH,
    WINDOW,
    WINDOW_SHAPE,
    side_of,
)
from radseg.exams.temporal_bone.inputs import network_inputs
from radseg.exams.temporal_bone.scan import Scan
from radseg.exams.temporal_bone.shape_model import Fit, bundled_shape_model
from radseg.geometry.tracing import pieces
from radseg.imaging.grid import box_around, regridded, shifted, transform
from radseg.inference.model import Model
from radseg.inference.views import volume_on

_CLOSING_MM = 2.0
_LOOK_AGAIN_MM = 1.5  # How far the labyrinth may lie from where the window expected it.


@dataclass(frozen=True, eq=False)
class Field:
    """Values that are positive inside a structure, on a small grid around it."""

    values: np.ndarray
    index_to_lps: np.ndarray

    def at(self, lps: np.ndarray) -> np.ndarray:
        index = transform(np.linalg.inv(self.index_to_lps), lps)
        return np.asarray(ndimage.map_coordinates(self.values, np.moveaxis(index[..., ::-1], -1, 0), order=1, cval=-1))

    @cached_property
    def inside(self) -> np.ndarray:
        return transform(self.index_to_lps, np.argwhere(self.values > 0)[:, ::-1])

    def mask(self, grid: np.ndarray) -> Mask:
        reach = transform(np.linalg.inv(grid), self.inside)
        start = np.floor(reach.min(0)) - 2
        shape, own = (tuple((np.ceil(reach.max(0)) + 3 - start).astype(int)[::-1]), shifted(grid, start))
        values = volume_on(torch.from_numpy(self.values), np.linalg.inv(self.index_to_lps) @ own, shape)
        return Mask(values.numpy() > 0, own).cropped()


@dataclass(frozen=True, eq=False)
class Ear:
    """`fit` is in LPS. `units`, `classes` and `logits` are on the grid `window`."""

    window: np.ndarray
    units: np.ndarray
    logits: Tensor  # They stay on the device. Only the boxes around the structures are read.
    classes: np.ndarray
    fit: Fit

    @property
    def side(self) -> str:
        return side_of(self.window)

    @cached_property
    def parts(self) -> dict[str, tuple[Field, float, float]]:
        """Each structure's largest piece, that piece's share of it, and the network's confidence."""
        parts = {}
        for number in range(1, len(CLASSES)):
            box, start = box_around(self.classes == number, 3)
            largest, *others = pieces(self.classes[box] == number) or [np.zeros(0, bool)]
            if largest.sum() < 20:
                continue
            logits = self.logits[:, *box].to(torch.float32, copy=True)
            own, logits[number] = logits[number].clone(), -torch.inf
            lead = (own - logits.amax(0)).clamp(-4, 4).cpu().numpy()
            lead[(lead > 0) & ~largest] = -1
            field = Field(np.pad(lead, 1, constant_values=-4), shifted(self.window, start - 1))
            share = largest.sum() / (largest.sum() + sum(piece.sum() for piece in others))
            parts[CLASSES[number]] = (field, float(share), float((1 / (1 + np.exp(-lead[largest]))).mean()))
        return parts

    @cached_property
    def fields(self) -> dict[str, Field]:
        fields = {name: field for name, (field, _, _) in self.parts.items()}
        if "cochlea_cavity" in fields:
            fields["cochlea"] = self._outer_contour(fields["cochlea_cavity"])
        return fields

    def units_at(self, lps: np.ndarray) -> np.ndarray:
        return Field(self.units, self.window).at(lps)

    def _outer_contour(self, cavity: Field) -> Field:
        """The cavity closed with a ball of 2 mm radius, which takes in the modiolus and the septa."""
        pad = round(_CLOSING_MM / FINE_MM)
        values, grid = (np.pad(cavity.values, pad, constant_values=-4), shifted(cavity.index_to_lps, (-pad,) * 3))
        closed = ndimage.distance_transform_edt(ndimage.distance_transform_edt(values <= 0) <= pad) > pad
        classes = regridded(self.classes, self.window, grid, values.shape, 0)
        closed &= (classes <= 1) | (classes > len(LABYRINTH)) & (classes != CLASSES.index("internal_acoustic_meatus"))
        return Field(np.maximum(values, 8 * ndimage.gaussian_filter(closed.astype(np.float32), 0.7) - 4), grid)


def segment_ear(scan: Scan, model: Model, pose: np.ndarray) -> Ear | None:
    """None where no labyrinth is seen. A window that was off is laid on the labyrinth and read again."""
    # The finder is often 2 to 5 mm off, and a glance corrects that sooner than a whole window would.
    if (glimpsed := _read(scan, model, pose @ GLANCE, GLANCE_SHAPE)) and glimpsed.fit.is_close:
        pose = glimpsed.fit.pose
    ear = None
    for _ in range(3):
        if not (seen := _read(scan, model, pose @ WINDOW, WINDOW_SHAPE)):
            break
        ear, off = seen, transform(seen.fit.pose - pose, bundled_shape_model().mean)
        if np.linalg.norm(off, axis=1).max() < _LOOK_AGAIN_MM:
            break
        pose = ear.fit.pose
    if ear:
        bridge_canals(ear.logits, ear.classes)
    return ear


def _read(scan: Scan, model: Model, window: np.ndarray, shape: tuple[int, ...]) -> Ear | None:
    units = scan.on(window, shape)
    logits = model.unconverted(network_inputs(units))[0]
    classes = _likeliest(logits)
    fit = bundled_shape_model().fit(classes, window, mirrored=side_of(window) == "left")
    return Ear(window, units[0, 0].cpu().numpy(), logits, classes, fit) if fit else None


def _likeliest(logits: Tensor) -> np.ndarray:
    """Nearly all is background, which `amax` tells far sooner than `argmax`."""
    inside = (logits[1:].amax(0) > logits[0]).flatten().nonzero()[:, 0]
    classes = logits.new_zeros(logits[0].numel(), dtype=torch.uint8)
    classes[inside] = logits.flatten(1)[:, inside].float().argmax(0).byte()
    return classes.view(logits.shape[1:]).cpu().numpy()
