"""The labelled slices, and the examples that the network is trained on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from radseg.exams.pelvic_mri.synthesis import synthetic_slice
from radseg.imaging.grid import spacing_of
from radseg.imaging.labelled import Labelled, Labels
from radseg.imaging.reading import read_image
from radseg.imaging.sources import only_source
from radseg.training.from_findings import as_bytes
from radseg.training.index import read_index
from radseg.training.pack import Example

FOLDS = 3
PACKED_MM = 0.7


def entries(data: Path) -> list[dict[str, Any]]:
    """Each with its `source`, and the `fold` that holds its patient out."""
    found = []
    for source in ("men_t2", "women_t1"):
        own = read_index(data / "pelvis" / source)
        patients = sorted({entry["patient"] for entry in own})
        found += [{**entry, "source": source, "fold": patients.index(entry["patient"]) % FOLDS} for entry in own]
    return found


def kind_at(off_midline_mm: float, source: str) -> str:
    return source if off_midline_mm == 0 else "beside" if off_midline_mm < 5 else "aside"


def synthetic_examples(count: int = 30) -> Iterator[Example]:
    random = np.random.default_rng(0)
    for number in range(count):
        descent = random.uniform(0, 75) * random.uniform(0.2, 1.2, 3) * (1, 1.2, 0.7) * (number % 4 > 0)
        drawn = synthetic_slice(1000 + number, descent.tolist(), any_contrast=number % 3 == 0)
        yield Example.of(drawn, kind="synthetic", off=0)


def examples(data: Path, _teacher: Path | None = None) -> Iterator[Example]:
    """The neighbouring slices take the labels of the middle one, and say how far off it they lie."""
    for entry in entries(data):
        whole = "series" in entry
        image = only_source(entry["series" if whole else "image"]).read()
        middle, labels = (
            entry["labelled_slice_in_series" if whole else "labelled_slice"],
            Labels.read(entry["labels"]),
        )
        zoom = min(1.0, entry["mm_per_pixel"] / PACKED_MM)
        for k, plane in enumerate(image.planes):
            off = abs(k - middle) * float(spacing_of(image.index_to_lps)[2])
            kind = kind_at(off, entry["source"])
            one = Labelled(as_bytes(plane), entry["mm_per_pixel"], labels).resized((zoom, zoom))
            yield Example.of(one, kind=kind, off=off, fold=entry["fold"], inferred=entry["source"] == "women_t1")
        for row in range(40, image.planes.shape[1], 60) if whole else ():
            axial = Labelled(as_bytes(image.planes[:, row].T), PACKED_MM).resized((9, 1))
            yield Example.of(axial, kind="other", off=30, fold=entry["fold"])
    yield from synthetic_examples(150)
    films = [e for e in read_index(data / "xray/cephalograms") if e["split"] == "train"][:4]
    others = [read_image([entry["image"]]).planes[0][::3, ::3] for entry in films]
    head = read_image([data / "xray/neck_ct/siemens_weasis.nrrd"]).pixels[0, ::-1].clip(-200, 600) + 200
    others += [*head[20:200:25], *head[:, :, 40:130:20].transpose(2, 0, 1)]
    yield from (Example.of(Labelled(as_bytes(one), 1.0), kind="other", off=30) for one in others)
