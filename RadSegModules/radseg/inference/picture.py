"""A picture on a model's device, and what the network says about windows on it."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn import functional

from radseg.inference.model import Model
from radseg.inference.views import Size, sample, sample_smoothly, view_positions, with_local_contrast
from radseg.networks.pyramid import STRIDE


@dataclass(frozen=True, eq=False)
class Window:
    """The columns of `axes` are one view pixel right and down, in pixels of the picture."""

    centre: np.ndarray
    axes: np.ndarray
    size: Size

    @property
    def middle_cell(self) -> np.ndarray:
        return np.asarray((np.array(self.size[::-1]) / STRIDE - 1) / 2)

    def to_picture(self, cells: np.ndarray) -> np.ndarray:
        """From (x, y) on the network's output maps."""
        return np.asarray(self.centre + (cells - self.middle_cell) * STRIDE @ self.axes.T)

    def varied(self, zoom: float, degrees: float) -> "Window":
        cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return Window(self.centre, zoom * self.axes @ ((cosine, -sine), (sine, cosine)), self.size)


class Picture:
    def __init__(self, model: Model, pixels: np.ndarray, *, negative: bool = False) -> None:
        self._model, self.size = model, np.array(pixels.shape[::-1])
        stride = max(1, round(np.sqrt(pixels.size) / 300))
        black, white = np.percentile(pixels[::stride, ::stride], (99.8, 0.2) if negative else (0.2, 99.8))
        greys = model.tensor(pixels).sub_(float(black)).div_(float(white - black) or 1).clamp_(0, 1)
        self._halvings = [greys[None, None]]

    def holds(self, position: np.ndarray, margin: float = 0) -> bool:
        return bool((position >= margin).all() and (position <= self.size - 1 - margin).all())

    def logits(self, windows: list[Window]) -> Tensor:
        """The network's maps for windows of one size and about one scale."""
        step = min(np.linalg.norm(windows[0].axes, axis=0))
        level = int(np.clip(np.log2(step), 0, np.log2(self.size.min()) - 1))
        while len(self._halvings) <= level:
            self._halvings.append(functional.avg_pool2d(self._halvings[-1], 2))
        centres = self._model.tensor([(one.centre + 0.5) / 2**level - 0.5 for one in windows])
        axes = self._model.tensor([one.axes / 2**level for one in windows])
        greys = self._halvings[level].expand(len(windows), -1, -1, -1)
        views = sample_smoothly(greys, view_positions(centres, axes, windows[0].size))
        return self._model(with_local_contrast(views))

    def on_the_first(self, maps: Tensor, windows: list[Window]) -> np.ndarray:
        """Each window's maps on the first window's grid. They share their centre."""
        first, tensor = windows[0], self._model.tensor
        axes = tensor([np.linalg.solve(one.axes, first.axes) for one in windows])
        positions = view_positions(tensor([first.middle_cell] * len(windows)), axes, (maps.shape[2], maps.shape[3]))
        return sample(maps, positions).cpu().numpy()
