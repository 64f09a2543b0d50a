"""A comparison on one page, and in full as tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from reportlab.platypus import Flowable

from radseg.export import pages
from radseg.export.tables import write_table
from radseg.export.wording import label, titled
from radseg.study.agreement import statistics
from radseg.study.agreement.comparison import Comparison
from radseg.study.agreement.overlap import DICE, POINT, SCORES

_PLOTTED, _TABLED = 6, 12
_METHOD = (
    "Differences are the first reading less the reference. Brackets hold 95 % confidence intervals. The limits of "
    "agreement are the bias ± 1.96 SD. ICC is two-way, for absolute agreement of single readings. Missed counts what "
    "the reference has and the first reading lacks; a missed outline scores 0 in Dice and IoU. Cases are taken as "
    "independent, also where they share a subject. agreement.csv holds every row."
)


def write_agreement(comparison: Comparison, measurements: Sequence[str], out: Path) -> None:
    """The page shows these measurements, or else the first ones."""
    write_table(out / "agreement.csv", ("name", "statistic", "value", "low", "high", "n", "missed"), comparison.rows())
    write_table(out / "pairs.csv", ("case", "name", "score", "first", "reference"), _pairs(comparison))
    reasons = ", ".join(f"{count} {reason}" for reason, count in Counter(comparison.left_out.values()).items())
    parts = [
        pages.text(f"{comparison.cases} cases. Left out: {reasons or 'none'}.", 9),
        *_measurements(comparison, list(measurements or comparison.values)[:_TABLED]),
        *_outlines(comparison),
        *_landmarks(comparison),
        pages.text(_METHOD, 7, colour=pages.GREY, above=8),
    ]
    pages.write_page(out / "agreement.pdf", "Agreement with the reference", parts)


def _pairs(comparison: Comparison) -> Iterator[dict[str, Any]]:
    for name, by_case in comparison.values.items():
        for case, (first, reference) in by_case.items():
            yield {"case": case, "name": name, "first": None if np.isnan(first) else first, "reference": reference}
    for (name, score), scores in comparison.scores.items():
        for case, value in scores.items():
            yield {"case": case, "name": name, "score": score, "first": None if np.isnan(value) else round(value, 4)}


def _measurements(comparison: Comparison, names: list[str]) -> Iterator[Flowable]:
    if not names:
        return
    titles = {n: titled(n, comparison.units[n]) for n in names}
    figure, plots = pages.small_plots(min(len(names), _PLOTTED), 3)
    for axes, name in zip(plots, names, strict=False):
        _bland_altman(axes, comparison, name)
        axes.set_title(titles[name], fontsize=7.5)
    yield pages.plot(figure)
    rows = []
    for name in names:
        count, estimates = len(comparison.pairs(name)), comparison.agreement(name)
        counts = (str(count), str(len(comparison.values[name]) - count))
        rows.append((titles[name], *counts, *(one.text() for one in estimates.values())))
    yield pages.table(("Measurement", "n", "Missed", *estimates), rows, (3.2, 0.8, 1.2, 3.3, 3.5, 3.3, 3, 3), 6)


def _bland_altman(axes: Any, comparison: Comparison, name: str) -> None:
    pairs = comparison.pairs(name)
    axes.plot(pairs.mean(1), pairs[:, 0] - pairs[:, 1], "o", color="#1f4e79", markersize=2.2, alpha=0.7)
    for estimate, style in zip(comparison.agreement(name).values(), ("-", "--", "--"), strict=False):
        axes.axhline(estimate.value, color="black", linestyle=style, linewidth=0.7)
        axes.axhspan(estimate.low, estimate.high, color="black", alpha=0.07, linewidth=0)
    axes.set_xlabel("Mean of the two", fontsize=6.5)
    axes.set_ylabel("Difference", fontsize=6.5)


def _outlines(comparison: Comparison) -> Iterator[Flowable]:
    rows = []
    for name in [name for name, score in comparison.scores if score == DICE][: 2 * _TABLED]:
        overlaps = comparison.found(name, DICE)
        means = (statistics.mean(comparison.found(name, score)).text() for score in SCORES[:-1])
        rows.append((label(name), str(len(overlaps)), str((overlaps == 0).sum()), *means))
    if rows:
        yield pages.table(("Outline", "n", "No overlap", *SCORES[:-1]), rows, (3.2, 0.8, 1.2, 3, 3, 3.3, 3.3, 3.5), 6)


def _landmarks(comparison: Comparison) -> Iterator[Flowable]:
    cells = []
    for name in [name for name, score in comparison.scores if score == POINT][: 3 * _TABLED]:
        errors = comparison.found(name, POINT)
        missed = len(comparison.scores[name, POINT]) - len(errors)
        cells.append((label(name), str(len(errors)), str(missed), statistics.mean(errors).text()))
    if cells:
        yield pages.in_columns(("Landmark", "n", "Missed", "Error (mm)"), cells, (4, 0.8, 1.2, 3.5), 6)
