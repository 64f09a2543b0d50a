"""A whole results folder on one page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from reportlab.platypus import Flowable

from radseg.export import pages
from radseg.export.tables import decision_of, measurement_rows
from radseg.export.wording import label, titled

_PLOTTED, _TABLED, _REASONS = 8, 36, 6
_Key = tuple[str, str]  # A measurement and its unit.


def write_study_report(all_stored: Iterable[Mapping[str, Any]], path: Path) -> None:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    values: dict[_Key, list[float]] = defaultdict(list)
    flags: dict[_Key, Counter[str]] = defaultdict(Counter)
    for stored in all_stored:
        tallies["Status"][stored["status"].replace("_", " ")] += 1
        tallies["Review"][decision_of(stored) or "not reviewed"] += 1
        if stored["status"] != "ok":
            tallies["reasons"][stored["notes"][0]] += 1
        if stored["status"] != "refused":
            tallies["Models"][f"{stored['exam']} {stored['model'] or 'by hand'}"] += 1
        for row in (row for row in measurement_rows(stored) if row["value"] is not None):
            values[key := (row["measurement"], row["unit"])].append(row["value"])
            flags[key].update((row["range"], "provisional" * row["provisional"]))
    reasons = tallies.pop("reasons", Counter()).most_common(_REASONS)
    parts = [
        *(
            pages.text(f"{n}: {', '.join(f'{k} ({count})' for k, count in one.items())}", 9)
            for n, one in tallies.items()
        ),
        *_distributions(values, flags),
        *[pages.heading("The commonest reasons for a review or a refusal")] * bool(reasons),
        *(pages.text(f"{count}: {reason}") for reason, count in reasons),
    ]
    pages.write_page(path, f"Study summary: {tallies['Status'].total()} cases", parts)


def _distributions(values: Mapping[_Key, list[float]], flags: Mapping[_Key, Counter[str]]) -> Iterator[Flowable]:
    if not values:
        return
    names = {key: titled(*key) for key in values}
    figure, plots = pages.small_plots(min(len(values), _PLOTTED), 4)
    for axes, key in zip(plots, values, strict=False):
        axes.hist(values[key], min(20, 4 + len(values[key]) // 5), color="#4a7fb0")
        axes.set_title(names[key], fontsize=6.5)
        axes.locator_params("y", integer=True)
    yield pages.heading("Values of all cases that are not rejected")
    yield pages.plot(figure)
    counted, rows = ("borderline", "outside", "provisional"), []
    for key in list(values)[:_TABLED]:
        low, lower, median, upper, high = (f"{v:.3g}" for v in np.percentile(values[key], (0, 25, 50, 75, 100)))
        spread = (median, f"{lower} to {upper}", f"{low} to {high}")
        rows.append((names[key], str(len(values[key])), *spread, *(str(flags[key][flag]) for flag in counted)))
    header = ("Measurement", "n", "Median", "Quartiles", "Range", *map(label, counted))
    yield pages.table(header, rows, (6, 1, 1.5, 2.8, 2.8, 2, 1.6, 2), 7)
    if len(values) > _TABLED:
        yield pages.text(f"The tables hold {len(values) - _TABLED} more measurements.", 7, colour=pages.GREY)
