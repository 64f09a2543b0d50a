"""`radseg shapes`: a collection of vertebral outlines, and the search in it."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict

from tqdm import tqdm

from radseg.core.options import choice, snake_case
from radseg.errors import RadSegError
from radseg.exams.spine_shape.exam import EXAM
from radseg.export.tables import write_table
from radseg.retrieval.classifier import Classifier, train_classifier
from radseg.retrieval.collection import Collection, Entry, Shape
from radseg.retrieval.descriptors import DEFAULT, PARTS, WHOLE
from radseg.retrieval.outline_files import read_outlines, write_outlines
from radseg.retrieval.search import Query, search
from radseg.study import indexing
from radseg.study.case_table import naming_the_line
from radseg.study.typed_table import read_typed_table

_ABNORMAL = choice("abnormal", "", ("1", "0"), yes="1", true="1", abnormal="1", no="0", false="0", normal="0")


def shapes(call: Namespace) -> int:
    for path in getattr(call, "inputs", ()):
        if not path.exists():
            raise RadSegError(f"{path} does not exist.")
    with closing(Collection(call.collection, create=call.action in ("index", "import"))) as collection:
        return _ACTIONS[call.action](collection, call) or 0


def _index(collection: Collection, call: Namespace) -> int:
    refused, hints = 0, EXAM.split(None, {"model": call.model, "device": call.device})[1]
    for job in tqdm(indexing.films_to_index(collection, call.inputs, hints), unit="film", disable=None):
        if (outcome := job.run()).status == "refused":
            refused += 1
            tqdm.write(f"{job.name}: refused. {outcome.notes[0]}", sys.stderr)
    collection.vectors.grow_trees()
    if call.fields:
        _fields(collection, call)
    vertebrae = len(collection.vectors.shape_index()[0])
    print(f"{call.collection} holds {vertebrae} vertebrae of {len(collection.paths())} films.")
    return 1 if refused else 0


def _fields(collection: Collection, call: Namespace) -> None:
    print(f"{indexing.add_fields(collection, call.fields)} cases got fields from {call.fields}.")


def _search(collection: Collection, call: Namespace) -> None:
    if call.like:
        case, _, level = call.like.rpartition(":")
        query = Query.like(collection, case or level, level.upper())
    else:
        sketch = read_outlines(call.sketch)[0][1]
        query = Query(sketch.outline, sketch.level or None)
    descriptor = (
        choice("--part", "", PARTS).read(call.part)
        if call.part
        else choice("--descriptor", "", WHOLE).read(call.descriptor or DEFAULT)
    )
    matches = search(
        collection, query, descriptor, where=call.where, top=call.top, region=call.region, own_subject=call.own_subject
    )
    lines = [f"{match.distance:8.4f}  {match.case}:{match.level}" for match in matches]
    print(json.dumps([asdict(match) for match in matches]) if call.json else "\n".join(lines) or "Nothing matches.")


def _import(collection: Collection, call: Namespace) -> None:
    by_case: dict[str, dict[str, Shape]] = {}
    for case, shape in read_outlines(call.file):
        if not (case and shape.level):
            raise RadSegError(f"Each outline in {call.file} needs a case and a level.")
        by_case.setdefault(case, {})[shape.level] = shape
    entries = [Entry(case, [own[level] for level in sorted(own)]) for case, own in by_case.items()]
    collection.put(*(indexing.merged(collection, entry) for entry in entries))
    collection.vectors.grow_trees()


def _train(collection: Collection, call: Namespace) -> None:
    features, abnormal, subjects = [], [], []
    for line, row in read_typed_table(call.grades, ("case",)).items():
        with naming_the_line(call.grades, line):
            entry = collection.entry(row.get("key", ""))
            level = snake_case(row.get("level", "")).upper()[:2]
            own = next((shape.features for shape in entry.shapes if shape.level == level), {})
            if not any(name.startswith(call.task) for name in own):
                raise RadSegError(f"the level '{level}' has no {call.task} features in '{entry.name}'.")
            abnormal.append(_ABNORMAL.read(row.get("abnormal", "")) == "1")
        features.append(own)
        subjects.append(entry.fields.get("subject", entry.name))
    classifier, accuracy = train_classifier(call.task, features, abnormal, subjects)
    classifier.save(call.out)
    print(f"Wrote {call.out}. Balanced accuracy on held-out subjects: {accuracy:.1%} of {len(features)} vertebrae.")


def _classify(collection: Collection, call: Namespace) -> None:
    classifier = Classifier.load(call.classifier)
    rows = (
        {"case": name, "level": shape.level, "probability": classifier.probability(shape.features)}
        for name in collection.paths()
        for shape in collection.entry(name).shapes
    )
    write_table(call.out, ("case", "level", "probability"), rows)


_ACTIONS: dict[str, Callable[[Collection, Namespace], int | None]] = {
    "index": _index,
    "fields": _fields,
    "search": _search,
    "remove": lambda collection, call: collection.remove(*call.cases),
    "export": lambda collection, call: write_outlines(map(collection.entry, collection.paths()), call.out),
    "import": _import,
    "train": _train,
    "classify": _classify,
}
