"""A picture on a model's device, and what the network says about windows on it."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from radseg.inference.model import Model
from radseg.inference.views import Size, halved, sample_evenly, softened, with_local_contrast
from radseg.networks.pyramid import STRIDE

_GREY_SAMPLES = 90_000


@dataclass(frozen=True, eq=False)
class Window:
    """The columns of `axes` are one view pixel right and down, in pixels of the picture."""

    centre: np.ndarray
    axes: np.ndarray
    size: Size

    @property
    def steps(self) -> np.ndarray:
        """How many pixels of the picture a view pixel spans, along the picture's x and y."""
        return np.asarray(np.hypot(*self.axes.T))

    def to_picture(self, cells: np.ndarray, stride: int = STRIDE) -> np.ndarray:
        """From (x, y) on the network's output maps, or with a stride of 1 from the view's pixels."""
        middle = (np.array(self.size[::-1]) / stride - 1) / 2
        return np.asarray(self.centre + (cells - middle) * stride @ self.axes.T)

    def from_picture(self, places: np.ndarray) -> np.ndarray:
        """To (x, y) in the view's pixels."""
        return np.linalg.solve(self.axes, (places - self.to_picture(np.zeros(2), 1)).T).T

    def varied(self, zoom: float, degrees: float = 0) -> "Window":
        cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return Window(self.centre, zoom * self.axes @ ((cosine, -sine), (sine, cosine)), self.size)

    def mirrored(self) -> "Window":
        return Window(self.centre, self.axes * (-1, 1), self.size)


def grey_percentiles(pixels: np.ndarray, percents: tuple[float, float]) -> tuple[float, float]:
    """Of an even sample of [..., rows, columns] pixels."""
    stride = max(1, round(np.sqrt(pixels.size / _GREY_SAMPLES)))
    ordered = np.sort(pixels[..., ::stride, ::stride].astype(np.float32), axis=None)  # Quicker than np.percentile.
    first, second = ordered[np.multiply(percents, (len(ordered) - 1) / 100).round().astype(int)].tolist()
    return first, second


class Picture:
    """[rows, columns] pixels, or [frame, rows, columns] that are all seen through the same windows."""

    def __init__(
        self, model: Model, pixels: np.ndarray, greys: tuple[float, float] | None = None, *, negative: bool = False
    ) -> None:
        """`greys` are the values of black and white. By default each frame has its own."""
        self.model, self.size = model, np.array(pixels.shape[:-3:-1])
        frames = pixels.reshape(-1, *pixels.shape[-2:])
        ends = [greys or grey_percentiles(one, (99.8, 0.2) if negative else (0.2, 99.8)) for one in frames]
        black, span = model.tensor([(low, (high - low) or 1) for low, high in ends]).T[..., None, None]
        self._halvings = [model.tensor(frames).sub_(black).div_(span).clamp_(0, 1)]

    def views(self, windows: list[Window], padding: str = "zeros") -> Tensor:
        """[window, frame, rows, columns] from 0 to 1, for windows of one size and about one scale."""
        level = int(np.clip(np.log2(windows[0].steps.min()), 0, np.log2(self.size.min()) - 1))
        while len(self._halvings) <= level:
            self._halvings.append(halved(self._halvings[-1]))
        centres = np.array([(one.centre + 0.5) / 2**level - 0.5 for one in windows])
        axes, size = np.array([one.axes / 2**level for one in windows]), windows[0].size
        reach, sides = np.abs(axes) @ size[::-1] / 2 + 3, self.size // 2**level
        low = np.clip((centres - reach).min(0), 0, sides - 1).astype(int)
        high = np.clip((centres + reach).max(0), low + 1, sides).astype(int)
        part = self._halvings[level][None, :, low[1] : high[1], low[0] : high[0]]
        return sample_evenly(softened(part, windows[0].steps / 2**level), centres - low, axes, size, padding)

    def logits(self, windows: list[Window]) -> Tensor:
        """The network's maps for each window and, within that, each frame."""
        return self.model(with_local_contrast(self.views(windows).flatten(0, 1)[:, None]))


def on_the_first(maps: Tensor, windows: list[Window], size: Size | None = None, padding: str = "zeros") -> np.ndarray:
    """Each window's maps on the first window's grid, or a finer one. They share their centre."""
    cells = np.array(maps.shape[:1:-1])
    size = size or (maps.shape[2], maps.shape[3])
    axes = np.array([np.linalg.solve(one.axes, windows[0].axes) for one in windows]) * cells / size[::-1]
    return sample_evenly(maps, np.array([(cells - 1) / 2] * len(windows)), axes, size, padding).cpu().numpy()
