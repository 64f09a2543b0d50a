"""An annotation as JSON, as findings.json and a saved scene hold it."""

import base64
import math
import zlib
from dataclasses import fields
from typing import Any

import numpy as np

from radseg.core.annotation import Annotation, Contour, Mark, Mask, Point, Sheet, View


def annotation_to_json(annotation: Annotation) -> dict[str, Any]:
    sheets = [
        {
            **view._asdict(),
            "points": {
                name: {**_origin(point), "lps": point.lps.tolist(), "spread": point.spread}
                for name, point in sheet.points.items()
            },
            "contours": {
                name: {**_origin(contour), "loops": [packed(loop) for loop in contour.loops]}
                for name, contour in sheet.contours.items()
            },
            "masks": {name: _mask_to_json(mask) for name, mask in sheet.masks.items()},
            "removed": sorted(sheet.removed),
        }
        for view, sheet in annotation.sheets.items()
    ]
    return {
        "sheets": sheets,
        "concerns": list(annotation.concerns),
        "notes": list(annotation.notes),
        "model": annotation.model,
        "facts": dict(annotation.facts),
    }


def annotation_from_json(stored: dict[str, Any]) -> Annotation:
    sheets = {
        View(sheet["role"], sheet["frame"]): Sheet(
            {n: Point(**{**p, "lps": np.array(p["lps"])}) for n, p in sheet["points"].items()},
            {n: _contour_from_json(**contour) for n, contour in sheet["contours"].items()},
            {n: _mask_from_json(**mask) for n, mask in sheet["masks"].items()},
            frozenset(sheet["removed"]),
        )
        for sheet in stored["sheets"]
    }
    return Annotation(sheets, tuple(stored["concerns"]), tuple(stored["notes"]), stored["model"], stored["facts"])


def _origin(mark: Mark) -> dict[str, Any]:
    return {part.name: getattr(mark, part.name) for part in fields(Mark)}


def _mask_to_json(mask: Mask) -> dict[str, Any]:
    return {
        **_origin(mask),
        "shape": list(mask.voxels.shape),
        "index_to_lps": mask.index_to_lps.tolist(),
        "bits": packed(np.packbits(mask.voxels)),
    }


def _mask_from_json(shape: list[int], index_to_lps: Any, bits: str, **origin: Any) -> Mask:
    voxels = np.unpackbits(unpacked(bits, "u1"), count=math.prod(shape))
    return Mask(voxels.reshape(shape).astype(bool), np.array(index_to_lps), **origin)


def _contour_from_json(loops: list[str], **origin: Any) -> Contour:
    return Contour(tuple(unpacked(loop, "<f8").reshape(-1, 3) for loop in loops), **origin)


def packed(array: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()


def unpacked(text: str, dtype: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)
