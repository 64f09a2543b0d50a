"""A picture of the findings: the image, what was marked on it, and the numbers."""

import textwrap
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFilter, ImageFont

from radseg.core.annotation import View
from radseg.core.exam import Cut
from radseg.core.findings import DISCLAIMER, Findings
from radseg.export.wording import CURVE_COLOURS, label, remarks
from radseg.files import replacing
from radseg.imaging.grid import shifted, spacing_of, transform

_SIDE, _SMALL_SIDE = 900, 420
_COLUMN, _ROWS = 400, 44
_NEAR_THE_PLANE = 0.8
_LINE_COLOUR, _USER_COLOUR, _GREY = "#40d0ff", "#ff70d0", "#b0b0b0"
_VERDICT_COLOURS = {"outside": "#ff7060", "borderline": "#ffc040"}


def write_overlay(findings: Findings, path: Path) -> None:
    pictures = []
    for role in findings.case.images:
        pictures.append(annotated(findings, findings.view(role)))
        if findings.curves(role):
            pictures.append(_curves(findings, role, pictures[-1].width))
    page = side_by_side([_stacked(pictures), _numbers(findings)])
    with replacing(path) as draft:
        page.save(draft, compress_level=1)


def annotated(findings: Findings, view: View) -> Pillow.Image:
    cuts = list(findings.exam.cuts(findings.case.images[view.role], findings.annotation[view], view.frame))
    pictures = [_annotated(findings, view, cut, _SIDE if len(cuts) == 1 else _SMALL_SIDE) for cut in cuts]
    rows = [side_by_side(pictures[start : start + 3]) for start in range(0, len(pictures), 3)]
    return _stacked(rows or [Pillow.new("RGB", (1, 1))])


def side_by_side(pictures: Sequence[Pillow.Image]) -> Pillow.Image:
    height = max(picture.height for picture in pictures)
    return Pillow.fromarray(np.hstack([np.array(picture.crop((0, 0, picture.width, height))) for picture in pictures]))


def _stacked(pictures: Sequence[Pillow.Image]) -> Pillow.Image:
    width = max(picture.width for picture in pictures)
    return Pillow.fromarray(np.vstack([np.array(picture.crop((0, 0, width, picture.height))) for picture in pictures]))


def _annotated(findings: Findings, view: View, cut: Cut, side: int) -> Pillow.Image:
    image, plane = cut.image, cut.image.planes[0]
    extent = np.array(plane.shape[::-1]) * image.pixel_size
    columns, rows = np.maximum(extent * side / extent.max(), 1).round().astype(int).tolist()
    zoom = np.array((columns, rows)) / plane.shape[::-1]
    picture = _greys(plane, (columns, rows)).convert("RGB")
    page = shifted(image.index_to_lps, (*(0.5 / zoom - 0.5), 0)) @ np.diag((*1 / zoom, 1, 1))
    for name, mask in findings.annotation[view].masks.items():
        inside = Pillow.fromarray(mask.on_grid(page, (1, rows, columns))[0]).convert("L")
        if box := inside.getbbox():
            box = (box[0] - 1, box[1] - 1, box[2] + 1, box[3] + 1)
            colour = tuple(round(255 * part) for part in findings.exam.structures[name].colour)
            picture.paste(colour, box, inside.crop(box).filter(ImageFilter.FIND_EDGES))
    pen, to_page = ImageDraw.Draw(picture), np.linalg.inv(page)
    near = max(0.5, _NEAR_THE_PLANE / spacing_of(page)[2])
    for measurement in findings.reading(view).measurements.values():
        for places in (transform(to_page, drawing.points) for drawing in measurement.drawings):
            if np.abs(places[:, 2]).max() <= near:
                colour_name = _VERDICT_COLOURS.get(measurement.range or "", _LINE_COLOUR)
                pen.line(places[:, :2].ravel().tolist(), colour_name, 1 + (side == _SIDE))
    for point in findings.landmarks(view).values():
        *place, depth = transform(to_page, point.lps).tolist()
        if abs(depth) <= near:
            pen.circle(place, 2, _USER_COLOUR if point.placed_by == "user" else _LINE_COLOUR)
    caption = filter(None, (label(view.role) * (len(findings.exam.roles) > 1), cut.caption))
    pen.text(
        (6, rows - 22),
        _plain(", ".join(caption)),
        "white",
        ImageFont.load_default(15),
        stroke_width=1,
        stroke_fill="black",
    )
    return picture


def _plain(text: str) -> str:
    """Pillow's own font has no superscripts or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def _greys(plane: np.ndarray, size: tuple[int, int]) -> Pillow.Image:
    values = np.array(Pillow.fromarray(plane.astype(np.float32)).resize(size, Pillow.Resampling.BILINEAR))
    black, white = np.percentile(values[::4, ::4], (0.2, 99.9))
    return Pillow.fromarray(((values - black) * 255 / (white - black or 1)).clip(0, 255).astype(np.uint8))


def _curves(findings: Findings, role: str, width: int) -> Pillow.Image:
    curves, height, margin = findings.curves(role), 190, 34
    points = np.array([point for curve in curves.values() for point in curve.items()])
    low, high = np.minimum(points.min(0), 0), np.maximum(points.max(0), 1e-6)
    picture = Pillow.new("RGB", (width, height))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(13)
    pen.rectangle((margin, margin, width - margin, height - margin), outline="#505050")
    for number, ((name, curve), colour) in enumerate(zip(curves.items(), CURVE_COLOURS, strict=False)):
        shares = (np.array(list(curve.items())) - low) / (high - low)
        places = (margin, height - margin) + shares * (width - 2 * margin, 2 * margin - height)
        pen.line(places.ravel().tolist(), colour)
        for frame, place in zip(curve, places.tolist(), strict=True):
            pen.circle(place, 5 if frame == findings.view(role).frame else 2, colour)
        pen.text((margin + 190 * number, 10), label(name), colour, font)
    pen.text((2, margin - 6), f"{high[1]:.0f}", _GREY, font)
    pen.text((2, height - margin - 8), f"{low[1]:.0f}", _GREY, font)
    pen.text((margin, height - 26), f"Frames 0 to {high[0]:.0f}. The large dot is the reported frame.", _GREY, font)
    return picture


def _numbers(findings: Findings) -> Pillow.Image:
    status_colour = "white" if findings.status == "ok" else _VERDICT_COLOURS["borderline"]
    lines = [(f"{findings.exam.title}: {findings.status.replace('_', ' ')}", status_colour), ("", _GREY)]
    for name, found in findings.measurements.items():
        colour = _GREY if found.value is None else _VERDICT_COLOURS.get(found.range or "", "white")
        lines.append((f"{label(name)}: {found.text}  {remarks(found)}", colour))
    for note in (*findings.notes, DISCLAIMER):
        lines += [("", _GREY), (note, _GREY)]
    wrapped = [(part, colour) for text, colour in lines for part in textwrap.wrap(text, 52) or [""]]
    pages, font = [], ImageFont.load_default(15)
    for start in range(0, len(wrapped), _ROWS):
        pages.append(Pillow.new("RGB", (_COLUMN, 20 * min(len(wrapped), _ROWS) + 20)))
        for row, (text, colour) in enumerate(wrapped[start : start + _ROWS]):
            ImageDraw.Draw(pages[-1]).text((14, 10 + 20 * row), _plain(text), colour, font)
    return side_by_side(pages)
