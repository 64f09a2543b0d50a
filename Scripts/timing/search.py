"""The shape search's speed, in a large collection that is made by varying some outlines."""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from radseg.exams.lateral_film.protocol import bodies_of
from radseg.exams.lateral_film.synthesis import synthetic_film
from radseg.exams.spine_shape.outlines import through_points
from radseg.retrieval.collection import Collection, Entry, Shape
from radseg.retrieval.descriptors import WHOLE
from radseg.retrieval.search import Query, search
from radseg.retrieval.shapes import normalised
from timing.clock import fresh_python

TOP = 25


def synthetic_outlines() -> list[np.ndarray]:
    return [
        through_points(body @ (1, 1j)) for seed in range(20) for body in bodies_of(synthetic_film(seed).labels).values()
    ]


def report_search(outlines: list[np.ndarray], count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _build(path := Path(folder, "large.sqlite"), outlines, count)
        _report_speed(path, _varied(outlines, 12, np.random.default_rng(1)))


def _build(path: Path, real: list[np.ndarray], count: int) -> None:
    random = np.random.default_rng(0)
    with closing(Collection(path, create=True)) as collection:
        for start in range(len(collection.paths()), count // 5, 1000):
            outlines = _varied(real, 5000, random).reshape(1000, 5, -1)
            shapes = ([Shape(f"C{3 + n}", outline) for n, outline in enumerate(five)] for five in outlines)
            collection.put(*(Entry(str(start + n), own, {"age": str(20 + n % 70)}) for n, own in enumerate(shapes)))
        collection.vectors.grow_trees()


def _varied(real: list[np.ndarray], count: int, random: np.random.Generator) -> np.ndarray:
    spread = np.array([through_points(one) for one in np.eye(8)])
    moves = random.normal(0, 0.004, (count, 8, 2)) @ (1, 1j) @ spread
    return normalised(np.array(real))[random.integers(len(real), size=count)] + moves


def _report_speed(path: Path, queries: np.ndarray) -> None:
    print("descriptor   first query  next query  each compared  same top 25")
    for name, descriptor in WHOLE.items():
        with closing(Collection(path)) as collection:

            def timed(outline: np.ndarray, exhaustive: bool = False, name: str = name) -> tuple[float, set[object]]:
                start = time.perf_counter()
                matches = search(collection, Query(outline), name, where=["age>=30"], top=TOP, exhaustive=exhaustive)
                return time.perf_counter() - start, {(match.case, match.level) for match in matches}

            quick = [timed(outline) for outline in queries]
            line = f"{name:12}{quick[0][0]:10.3f} s{np.median([seconds for seconds, _ in quick[1:]]):10.3f} s"
            if descriptor.key:
                slow = [timed(outline, exhaustive=True) for outline in queries]
                same = np.mean([len(a[1] & b[1]) for a, b in zip(quick, slow, strict=True)]) / TOP
                line += f"{np.median([seconds for seconds, _ in slow[1:]]):13.3f} s{same:12.1%}"
        print(line)
    call = ("shapes", "search", "--collection", path, "--like", "0:C5", "--where", "age>=30")
    print("On the command line: {:.2f} s, {:.2f} GB".format(*fresh_python("-m", "radseg", *call)))
