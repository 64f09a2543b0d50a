"""Text and marks like those that scanners burn into a picture."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def lettering(size: tuple[int, int], random: np.random.Generator, words: int = 8) -> np.ndarray:
    """White words and calliper crosses on black, as uint8 [rows, columns]."""
    canvas = Image.new("L", size[::-1])
    pen = ImageDraw.Draw(canvas)
    letters = list(string.ascii_letters + string.digits + "  +.%/")
    for _ in range(words):
        text = "".join(random.choice(letters, random.integers(1, 14)))
        font = ImageFont.load_default(int(random.integers(7, 20)))
        x, y = random.uniform(-0.1, 1, 2) * canvas.size
        pen.text((x, y), text if random.random() < 0.8 else "+", fill=255, font=font)
    return np.array(canvas)
