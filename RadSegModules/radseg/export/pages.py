"""What the PDF pages share: one A4 sheet, its type, its tables and its pictures."""

import io
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import matplotlib
from matplotlib.figure import Figure
from PIL import Image as Pillow
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, Image, KeepInFrame, Paragraph, SimpleDocTemplate, Table

from radseg.core.findings import DISCLAIMER
from radseg.files import replacing
from radseg.version import __version__

_MARGIN = 36
WIDTH, _HEIGHT = A4[0] - 2 * _MARGIN - 12, A4[1] - 2 * _MARGIN - 14
GREY = "#555555"


def write_page(path: Path, title: str, parts: Iterable[Flowable]) -> None:
    """What is too long for the sheet is shrunk."""
    content = [
        text(title, 15, bold=True),
        *parts,
        text(f"RadSeg {__version__}, {date.today()}. {DISCLAIMER}", 7, colour=GREY, above=8),
    ]
    with replacing(path) as draft:
        margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
        sheet = SimpleDocTemplate(str(draft), pagesize=A4, title=title, author="RadSeg", **margins)  # type: ignore[arg-type]
        sheet.build([KeepInFrame(WIDTH, _HEIGHT, content, mode="shrink")])


def text(words: str, size: float = 8, *, bold: bool = False, colour: str = "#000000", above: float = 0) -> Paragraph:
    """The words are never read as markup."""
    style = ParagraphStyle(
        "", fontName=_font(bold), fontSize=size, leading=1.25 * size, textColor=HexColor(colour), spaceBefore=above
    )
    return Paragraph(escape(words), style)


def heading(words: str) -> Paragraph:
    return text(words, 10, bold=True, above=8)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], shares: Sequence[float], size: float = 7.5) -> Table:
    """A cell is a string or a `text`. `shares` are the columns' widths, in proportion."""
    cells = [[text(cell, size) if isinstance(cell, str) else cell for cell in row] for row in rows]
    style: list[Any] = [
        ("LINEBELOW", (0, 0), (-1, 0), 0.6, HexColor("#000000")),
        ("ROWBACKGROUNDS", (0, 1), (-1, -1), (None, HexColor("#f1f1f1"))),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        *((f"{side}PADDING", (0, 0), (-1, -1), 1.5) for side in ("TOP", "BOTTOM", "LEFT", "RIGHT")),
    ]
    widths = [WIDTH * share / sum(shares) for share in shares]
    return Table(
        [[text(name, size, bold=True) for name in header], *cells], widths, style=style, spaceBefore=4, hAlign="LEFT"
    )


def in_columns(header: Sequence[str], rows: Sequence[Sequence[Any]], shares: Sequence[float], size: float) -> Table:
    """A long, narrow table, set side by side."""
    count = 2 if len(rows) <= 60 else 3
    length = -(-len(rows) // count)
    padded = [*rows, *[[""] * len(header)] * (count * length - len(rows))]
    lines = [[cell for row in padded[number::length] for cell in row] for number in range(length)]
    return table([*header] * count, lines, [*shares] * count, size - count + 2)


def picture(image: Pillow.Image, height: float) -> Image:
    image.save(file := io.BytesIO(), "JPEG", quality=92, subsampling=0)
    return Image(file, WIDTH, height, kind="proportional")


def plot(figure: Figure) -> Image:
    figure.savefig(file := io.BytesIO(), format="png", dpi=300)
    return Image(file, WIDTH, _HEIGHT, kind="proportional")


def small_plots(count: int, across: int) -> tuple[Figure, list[Any]]:
    rows = -(-count // across)
    figure = Figure((WIDTH / 72, rows * min(2.0, 0.75 * WIDTH / 72 / across)), layout="constrained")
    plots = [figure.add_subplot(rows, across, number + 1) for number in range(count)]
    for axes in plots:
        axes.locator_params(nbins=4)
        axes.tick_params(labelsize=6, length=2)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, plots


@cache
def _font(bold: bool) -> str:
    """Matplotlib's DejaVu has the Greek and Cyrillic letters that PDF's own fonts lack."""
    name = "DejaVuSans-Bold" if bold else "DejaVuSans"
    pdfmetrics.registerFont(TTFont(name, Path(matplotlib.get_data_path(), "fonts/ttf", f"{name}.ttf")))
    return name
