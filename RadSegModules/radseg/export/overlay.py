"""A picture of the findings: the image, what was marked on it, and the numbers."""

import textwrap
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFilter, ImageFont

from radseg.core.annotation import View
from radseg.core.findings import DISCLAIMER, Findings
from radseg.export.wording import label, remarks
from radseg.files import replacing

_SIDE = 900
_COLUMN = 400
_LINE_COLOUR, _USER_COLOUR, _GREY = "#40d0ff", "#ff70d0", "#b0b0b0"
_VERDICT_COLOURS = {"outside": "#ff7060", "borderline": "#ffc040"}


def write_overlay(findings: Findings, path: Path) -> None:
    pictures = [_annotated(findings, findings.view(role)) for role in findings.case.images]
    if findings.curve(findings.case.role):
        pictures.append(_curve(findings, pictures[0].width))
    text = _numbers(findings)
    width = max(picture.width for picture in pictures)
    page = Pillow.new("RGB", (width + _COLUMN, max(sum(p.height for p in pictures), text.height)))
    top = 0
    for picture in pictures:
        page.paste(picture, (0, top))
        top += picture.height
    page.paste(text, (width, 0))
    with replacing(path) as draft:
        page.save(draft, compress_level=1)


def _annotated(findings: Findings, view: View) -> Pillow.Image:
    image = findings.case.images[view.role]
    plane = image.planes[view.frame]
    extent = np.array(plane.shape[::-1]) * image.pixel_size
    columns, rows = np.maximum(extent * _SIDE / extent.max(), 1).round().astype(int).tolist()
    zoom = np.array((columns, rows)) / plane.shape[::-1]
    picture = _greys(plane, (columns, rows)).convert("RGB")
    # The page's own grid: pixel (0, 0) of the page, in the image's indices.
    to_index = np.diag((*1 / zoom, 1, 1))
    to_index[:3, 3] = (*(0.5 / zoom - 0.5), view.frame % image.pixels.shape[1])
    for name, mask in findings.annotation[view].masks.items():
        inside = mask.on_grid(image.index_to_lps @ to_index, (1, rows, columns))[0]
        edge = Pillow.fromarray(inside).convert("L").filter(ImageFilter.FIND_EDGES)
        picture.paste(
            tuple(round(255 * part) for part in findings.exam.structures[name].colour), edge
        )

    def on_page(lps: np.ndarray) -> np.ndarray:
        return np.asarray((image.to_index(lps)[..., :2] + 0.5) * zoom - 0.5)

    pen = ImageDraw.Draw(picture)
    for measurement in findings.reading(view).measurements.values():
        for drawing in measurement.drawings:
            pen.line(on_page(drawing.points).ravel().tolist(), _LINE_COLOUR)
    for point in findings.landmarks(view).values():
        colour = _USER_COLOUR if point.placed_by == "user" else _LINE_COLOUR
        pen.circle(on_page(point.lps).tolist(), 2, colour)
    caption = [label(view.role)] * (len(findings.exam.roles) > 1)
    caption += [f"frame {view.frame}"] * (len(image.planes) > 1)
    pen.text((6, rows - 22), ", ".join(caption), _GREY, ImageFont.load_default(15))
    return picture


def _greys(plane: np.ndarray, size: tuple[int, int]) -> Pillow.Image:
    values = np.array(
        Pillow.fromarray(plane.astype(np.float32)).resize(size, Pillow.Resampling.BILINEAR)
    )
    black, white = np.percentile(values[::4, ::4], (0.2, 99.9))
    return Pillow.fromarray(
        ((values - black) * 255 / (white - black or 1)).clip(0, 255).astype(np.uint8)
    )


def _curve(findings: Findings, width: int) -> Pillow.Image:
    role, height, margin = findings.case.role, 170, 30
    points = np.array(findings.curve(role))
    top = 1.15 * points[:, 1].max()
    frames = len(findings.case.image.planes)
    places = (margin, height - margin) + points * (
        (width - 2 * margin) / (frames - 1),
        (2 * margin - height) / top,
    )
    picture = Pillow.new("RGB", (width, height))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(13)
    pen.rectangle((margin, margin, width - margin, height - margin), outline="#505050")
    pen.line(places.ravel().tolist(), "#505050")
    for (frame, _), place in zip(points, places.tolist(), strict=True):
        view = View(role, int(frame))
        colour = (
            _LINE_COLOUR if findings.reading(view).confident else _VERDICT_COLOURS["borderline"]
        )
        pen.circle(place, 5 if view == findings.view() else 2, colour)
    title = f"{findings.exam.curve}, 0 to {top:.1f}, over frames 0 to {frames - 1}. Amber: unsure. Large: reported."
    pen.text((margin, 8), title, _GREY, font)
    return picture


def _numbers(findings: Findings) -> Pillow.Image:
    status_colour = "white" if findings.status == "ok" else _VERDICT_COLOURS["borderline"]
    lines = [
        (f"{findings.exam.title}: {findings.status.replace('_', ' ')}", status_colour),
        ("", _GREY),
    ]
    for name, found in findings.measurements.items():
        colour = _GREY if found.value is None else _VERDICT_COLOURS.get(found.range or "", "white")
        lines.append((f"{label(name)}: {found.text}  {remarks(found)}", colour))
    for note in (*findings.notes, DISCLAIMER):
        lines += [("", _GREY), (note, _GREY)]
    wrapped = [(part, colour) for text, colour in lines for part in textwrap.wrap(text, 52) or [""]]
    picture = Pillow.new("RGB", (_COLUMN, 20 * len(wrapped) + 20))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(15)
    for row, (text, colour) in enumerate(wrapped):
        # Pillow's own font has no superscripts.
        pen.text((14, 10 + 20 * row), text.translate(str.maketrans("²³", "23")), colour, font)
    return picture
