"""A film's findings as an entry of a collection."""

import io

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw

from radseg.core.findings import STATE, Findings
from radseg.exams.spine_shape.body import Body
from radseg.exams.spine_shape.sheets import bodies_on, greys
from radseg.geometry.contours import as_pairs
from radseg.retrieval.collection import Entry, Shape
from radseg.retrieval.features import GreyAt, disc_features, spur_features
from radseg.retrieval.shapes import normalised

THUMBNAIL = 112


def entry_of(findings: Findings, path: str | None) -> Entry:
    """The findings must have their pixels."""
    case, sheet = findings.case, findings.annotation[findings.view()]
    bodies, grey_at, shapes = bodies_on(case.image, sheet), greys(case.image), []
    for level, body in bodies.items():
        below = bodies.get(f"{level[0]}{int(level[1]) + 1}")
        features = spur_features(body, grey_at) | (disc_features(body, below) if below else {})
        shapes.append(
            Shape(level, body.outline, sheet.contours[level].placed_by, None, features, _thumbnail(body, grey_at))
        )
    known = {
        "subject": case.hints.get("subject") or case.image.header.subject,
        "age": case.patient("age"),
        "sex": case.patient("sex"),
    }
    fields = {name: str(value) for name, value in {**known, "status": findings.status}.items() if value is not None}
    state = {part: to_json(findings) for part, to_json in STATE.items()}
    return Entry(case.name, shapes, fields, path, case.image.fingerprint(), state)


def _thumbnail(body: Body, grey_at: GreyAt) -> bytes:
    """Upright and facing left, like every other, with the outline drawn."""
    on_page = normalised(body.outline[None])[0] * 2.1 * THUMBNAIL + (THUMBNAIL - 1) / 2 * (1 + 1j)
    to_film = np.linalg.lstsq(np.column_stack((as_pairs(on_page), np.ones(len(on_page)))), body.outline, rcond=None)[0]
    rows, columns = np.indices((THUMBNAIL, THUMBNAIL))
    values = grey_at(columns * to_film[0] + rows * to_film[1] + to_film[2])
    picture = Pillow.fromarray(np.interp(values, np.percentile(values, (1, 99.5)), (0, 255)).astype(np.uint8)).convert(
        "RGB"
    )
    ImageDraw.Draw(picture).polygon(as_pairs(on_page).ravel().tolist(), outline="#ffd933")
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()
