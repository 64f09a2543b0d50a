"""Marking a film with a U-Net of Shim et al. 2022, which gives masks. The points are read off their outlines."""

import numpy as np
from PIL import Image as Pillow

from radseg.core.annotation import Annotation, View
from radseg.core.from_labels import sheet_of
from radseg.exams.lateral_film.protocol import CERVICAL_BODIES, CORNERS
from radseg.exams.lateral_film.sheets import the_film
from radseg.exams.xray_taod.anatomy import FILM, STRUCTURES
from radseg.geometry.tracing import outline_of_map
from radseg.imaging.image import Image
from radseg.imaging.labelled import Labels
from radseg.inference.model import Model

SIDE = 512
_DOUBT = "This model only outlines. Its points are read off the outlines; check them."
_TOWARDS = dict(zip(CORNERS, ((-1, -1), (1, -1), (1, 1), (-1, 1)), strict=True))
# Each point is its bone's furthest in a direction: (back, down).
_TIPS = {
    "basion": ("basion", (0.6, 1)),
    "opisthion": ("opisthion", (-1, 0.3)),
    "occiput_lowest": ("opisthion", (0, 1)),
    "hard_palate": ("hard_palate", (1, 0)),
    "dens_tip": ("C2", (0, -1)),
    **{f"C2_{corner}": ("C2", _TOWARDS[corner]) for corner in CORNERS if "inferior" in corner},
    **{f"{level}_{corner}": (level, way) for level in CERVICAL_BODIES for corner, way in _TOWARDS.items()},
}


def preprocessed(film: np.ndarray) -> np.ndarray:
    """Squeezed into a square, with CLAHE on 8 by 8 tiles."""
    from skimage.exposure import equalize_adapthist

    square = np.array(Pillow.fromarray(film.astype(np.float32)).resize((SIDE, SIDE), Pillow.Resampling.BILINEAR))
    square = (square - square.min()) / (np.ptp(square) or 1)
    return (4 * equalize_adapthist(square, SIDE // 8, clip_limit=2 / 256) - 2).astype(np.float32)


def detect_by_masks(image: Image, model: Model) -> Annotation:
    """The network knows only films that face left, so both ways are tried."""
    film = the_film(image)
    square = preprocessed(film)
    both = model(model.tensor([[square], [square[:, ::-1]]])).sigmoid().cpu().numpy()
    mirrored = int((both[:, 1:5] ** 4).sum((2, 3)).min(1).argmax())
    cell = np.array(film.shape[::-1]) / both.shape[2]
    outlines = {name: outline_of_map(one) for name, one in zip(STRUCTURES, both[mirrored], strict=True)}
    in_mm = {name: (loop + 0.5) * cell * image.pixel_size for name, loop in outlines.items() if loop is not None}
    points = {name: in_mm[bone][(in_mm[bone] @ way).argmax()] for name, (bone, way) in _TIPS.items() if bone in in_mm}
    if "C2" in in_mm:
        level = (points["dens_tip"][1] + points["C2_posterior_inferior"][1]) / 2
        points["C2_posterior_superior"] = in_mm["C2"][
            (in_mm["C2"][:, 0] - 5 * np.abs(in_mm["C2"][:, 1] - level)).argmax()
        ]
    labels = Labels(points, in_mm).moved(lambda at: at / image.pixel_size - 0.5)
    sheet = sheet_of(image, labels.moved(lambda at: at * (-1, 1) + (film.shape[1] - 1, 0)) if mirrored else labels)
    return Annotation({View(FILM): sheet.with_doubted_points(_DOUBT)})
