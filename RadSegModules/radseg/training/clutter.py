"""Things that lie over a radiograph: tubes, wires, collars, plates and screws."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def clutter(size: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """The density that they add, as uint8 [rows, columns]."""
    total = np.zeros(size, np.float32)
    for _ in range(random.integers(1, 5)):
        canvas = Image.new("L", size[::-1])
        random.choice((_tube, _collar, _plate))(ImageDraw.Draw(canvas), random, max(size))  # type: ignore[arg-type]
        total += np.array(canvas.filter(ImageFilter.GaussianBlur(0.8)))
    return total.clip(0, 255).astype(np.uint8)


def _tube(pen: ImageDraw.ImageDraw, random: np.random.Generator, side: int) -> None:
    start, bend, end = random.uniform(-0.3, 1.3, (3, 2)) * side
    along = np.linspace(0, 1, 40)[:, None]
    path = ((1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end).ravel().tolist()
    width, density = int(random.integers(2, 28)), int(random.integers(15, 60))
    pen.line(path, density, width, "curve")
    pen.line(path, density // 3, int(0.7 * width), "curve")
    pen.line(path, int(random.integers(10, 150)), 2)


def _collar(pen: ImageDraw.ImageDraw, random: np.random.Generator, side: int) -> None:
    corners = random.uniform(-0.3, 1.3, (4, 2)) * side
    pen.polygon(corners.ravel().tolist(), int(random.integers(5, 25)), int(random.integers(15, 50)), 4)
    for rivet in random.uniform(0, side, (3, 2)).tolist():
        pen.circle(rivet, random.uniform(4, 16), None, int(random.integers(20, 120)), 3)


def _plate(pen: ImageDraw.ImageDraw, random: np.random.Generator, side: int) -> None:
    top = random.uniform(0.2, 0.7, 2) * side
    bottom = top + (random.normal(0, 15), random.uniform(40, 120))
    pen.line((*top, *bottom), 255, int(random.integers(5, 9)))
    for head in np.linspace(top, bottom, random.integers(2, 5)):
        pen.line((*head, *(head + (random.uniform(25, 42), random.normal(0, 8)))), 255, 8)
