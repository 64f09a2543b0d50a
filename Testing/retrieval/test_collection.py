import json
from contextlib import closing

import numpy as np
import openpyxl
import pytest
from PIL import Image as Pillow

from made_up import film, vertebrae
from radseg import RadSegError
from radseg.exams.spine_shape.body import Body
from radseg.retrieval.collection import Collection, Entry, Shape
from radseg.retrieval.features import disc_features, spur_features
from radseg.retrieval.search import Query, search


@pytest.fixture
def collection(tmp_path):
    shapes = vertebrae(40).reshape(20, 2, -1)
    with closing(Collection(tmp_path / "c.sqlite", create=True)) as opened:
        for n, (neck, back) in enumerate(shapes):
            fields = {"age": str(50 + n), "sex": ("Female", "M")[n % 2], "subject": f"p{n // 2}", "note": "it's; --"}
            opened.put(Entry(f"film{n}", [Shape("C3", neck), Shape("L3", back)], fields))
        yield opened


def found(collection, **options):
    return {(m.case, m.level) for m in search(collection, Query.like(collection, "film0", "C3"), top=99, **options)}


def test_a_search_stays_in_its_region_and_leaves_out_its_subject(collection):
    assert found(collection) == {(f"film{n}", "C3") for n in range(2, 20)}
    assert len(found(collection, region="all", own_subject=True)) == 39


def test_filters_are_bound_and_never_run(collection):
    assert found(collection, where=["Age >= 66 and SEX=f"]) == {("film16", "C3"), ("film18", "C3")}
    assert len(found(collection, where=['note="it\'s; --"'])) == 18
    assert found(collection, where=["sex=x'; DROP TABLE cases; --"]) == set()
    for wrong, cause in (("1=1", "no field"), ("age>old", "needs a number"), ("age>1 or sex=F", "not a filter")):
        with pytest.raises(RadSegError, match=cause):
            found(collection, where=[wrong])


def test_updating_and_removing_take_effect_at_once_and_a_failure_changes_nothing(collection):
    twin = collection.entry("film0").shapes[0]
    assert found(collection)
    collection.put(Entry("film9", [Shape("C5", twin.outline)]))
    assert search(collection, Query(twin.outline), "tokens", top=2)[1].distance == pytest.approx(0, abs=1e-3)
    assert collection.entry("film9").fields["age"] == "59"
    with pytest.raises(ValueError):
        collection.put(Entry("film9", [Shape("T9", twin.outline)]))
    assert ("film9", "C5") in found(collection)
    collection.remove("film9")
    assert len(found(collection)) == 17


@pytest.mark.parametrize("descriptor", ["polygon", "tokens"])
def test_a_shortlist_gives_what_comparing_with_each_gives(tmp_path, descriptor):
    shapes = vertebrae(2401)
    with closing(Collection(tmp_path / "c", create=True)) as many:
        many.put(
            *(Entry(str(n), [Shape("C3", a), Shape("C4", b)]) for n, (a, b) in enumerate(shapes[1:].reshape(-1, 2, 64)))
        )
        quick, slow = (search(many, Query(shapes[0]), descriptor, exhaustive=each) for each in (False, True))
    assert [(m.case, m.level) for m in quick] == [(m.case, m.level) for m in slow]


@pytest.mark.parametrize("extension", ["xml", "json"])
def test_outlines_go_out_and_come_back(collection, radseg, tmp_path, extension):
    file = tmp_path / f"outlines.{extension}"
    assert radseg("shapes", "export", "--collection", tmp_path / "c.sqlite", "--out", file) == 0
    assert radseg("shapes", "import", file, "--collection", tmp_path / "copy.sqlite") == 0
    with closing(Collection(tmp_path / "copy.sqlite")) as copy:
        before, after = (one.entry("film7").shapes[1] for one in (collection, copy))
    assert (after.level, after.placed_by, after.placed_at) == ("L3", "model", before.placed_at)
    assert after.outline == pytest.approx(before.outline, abs=1e-3)


def test_films_are_indexed_and_a_mirrored_twin_is_found_by_example_part_and_sketch(radseg, tmp_path, capsys):
    (tmp_path / "in").mkdir()
    pictures = {"a": film(1), "b": film(2), "twin": film(1).mirrored().resized((0.8, 0.8))}
    for name, one in pictures.items():
        Pillow.fromarray(one.picture).save(tmp_path / f"in/{name}.png")
    book = openpyxl.Workbook()
    for row in (["Survey"], [], ["Case", "Age"], ["a.png", 70], ["b", 50], ["twin", 70.5]):
        book.active.append(row)
    book.save(tmp_path / "fields.xlsx")
    at = ("--collection", tmp_path / "c.sqlite")
    assert radseg("shapes", "index", tmp_path / "in", "--fields", tmp_path / "fields.xlsx", *at) == 0
    (tmp_path / "sketch.json").write_text(json.dumps(film(2).labels.outlines["C7"].tolist()))

    def results(*query):
        capsys.readouterr()
        assert radseg("shapes", "search", *query, *at, "--json", "--top", 3) == 0
        return [(one["case"], one["level"]) for one in json.loads(capsys.readouterr().out)]

    assert ("twin", "C4") in results("--like", "a:C4")
    assert {case for case, _ in results("--like", "a:C4", "--part", "anterior_inferior", "--where", "age<60")} == {"b"}
    assert ("b", "C7") in results("--sketch", tmp_path / "sketch.json")


@pytest.mark.parametrize("task", ["osteophyte", "narrowing"])
def test_a_classifier_learns_known_spurs_and_narrowed_discs(radseg, tmp_path, task):
    entries, grades, random = [], ["case,level,abnormal"], np.random.default_rng(0)
    for n, outline in enumerate(vertebrae(120)):
        spur = n % 2 * random.uniform(1.5, 3) * np.exp(-((np.arange(64) - 48) ** 2) / 6)
        upper, lower = Body(outline - spur), Body(outline + 1j * (random.uniform(17, 18) - 2.5 * (n % 2)))
        features = spur_features(upper, lambda at: random.normal(size=at.shape)) | disc_features(upper, lower)
        entries.append(Entry(str(n), [Shape("C4", upper.outline, features=features)]))
        grades += [f"{n},C4,{('no', 'yes')[n % 2]}"] * (n < 80)
    (tmp_path / "grades.csv").write_text("\n".join(grades))
    with closing(Collection(tmp_path / "c", create=True)) as graded:
        graded.put(*entries)
    at, model = ("--collection", tmp_path / "c"), tmp_path / "model.json"
    assert radseg("shapes", "train", task, "--grades", tmp_path / "grades.csv", "--out", model, *at) == 0
    assert radseg("shapes", "classify", "--classifier", model, "--out", radseg.out / "p.csv", *at) == 0
    unseen = radseg.table("p.csv")[80:]
    assert np.mean([(float(row["probability"]) > 0.5) == int(row["case"]) % 2 for row in unseen]) >= 0.9


def test_a_tree_looks_at_few_shapes_and_takes_in_new_ones(tmp_path, monkeypatch):
    monkeypatch.setattr("radseg.retrieval.tree.WORTHWHILE", 2000)
    shapes = vertebrae(2401)
    with closing(Collection(tmp_path / "c", create=True)) as many:
        many.put(*(Entry(str(n), [Shape("C3", one)]) for n, one in enumerate(shapes[1:])))
        many.vectors.grow_trees()
        many.put(Entry("new", [Shape("C3", shapes[0])]))
        tree, key = many.vectors.tree("tokens"), many.vectors.all("tokens.key")[-1]
        rows = tree.near(np.linalg.norm(tree.centres - key, axis=1), 100, lambda rows: rows % 2 == 0)
        assert (2400 in rows, 100 <= len(rows) < 400, (rows % 2).any()) == (True, True, False)
        assert search(many, Query(shapes[0]), "tokens")[0].case == "new"


def test_a_film_whose_outlines_were_imported_is_not_added_twice(collection, radseg, tmp_path, capsys):
    Pillow.fromarray(film(1).picture).save(tmp_path / "film3.png")
    assert radseg("shapes", "index", tmp_path / "film3.png", "--collection", tmp_path / "c.sqlite") == 1
    assert "imported under its name" in capsys.readouterr().err
    assert [shape.level for shape in collection.entry("film3").shapes] == ["C3", "L3"]
    assert len(collection.paths()) == 20


def test_a_column_keeps_its_name_as_a_field(collection, radseg, tmp_path):
    (tmp_path / "fields.csv").write_text("case,site\nfilm5,Leeds\n")
    assert radseg("shapes", "fields", tmp_path / "fields.csv", "--collection", tmp_path / "c.sqlite") == 0
    assert found(collection, where=["site=Leeds"]) == {("film5", "C3")}
