import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import SimpleITK
from pypdf import PdfReader

from made_up import dicom, scan, true_area, wrist_png

NERVE = "median-nerve"
SCALE = ("--mm-per-pixel", 0.08)


def edit_segmentation(path, change):
    image = SimpleITK.ReadImage(path)
    edited = SimpleITK.GetImageFromArray(change(SimpleITK.GetArrayFromImage(image)))
    edited.CopyInformation(image)
    for key in image.GetMetaDataKeys():
        edited.SetMetaData(key, image.GetMetaData(key))
    SimpleITK.WriteImage(edited, path)


def keep_left_part(voxels):
    voxels[..., int(np.nonzero(voxels)[2].mean()) :] = 0
    return voxels


def test_the_sample_gives_every_file_of_a_result(radseg, tmp_path):
    assert radseg("sample", NERVE, "--out", tmp_path / "in") == 0
    assert radseg.run(NERVE, tmp_path / "in", "--scene") == 0
    findings = radseg.findings()
    assert (findings["format"], findings["status"]) == (1, "ok")
    assert findings["calibration"]["mm_per_pixel"] == pytest.approx([0.08, 0.08])
    assert float(radseg.table()[0]["value"]) == radseg.value("CSA") == pytest.approx(9, rel=0.1)
    files = {path.name for path in (radseg.out / findings["case"]).iterdir()}
    assert files == {"findings.json", "segmentation.seg.nrrd", "landmarks.mrk.json", "overlay.png", "scene.mrb"}


def test_the_files_lie_on_the_inputs_grid(radseg, tmp_path, mrml):
    before = mrml.GetNumberOfNodes()
    radseg.run(NERVE, wrist_png(tmp_path / "wrist.v2.png"), *SCALE)
    found = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(radseg.out / "wrist.v2/segmentation.seg.nrrd"))[0] > 0
    truth = scan(1, 10.0)[1]
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.93
    markups = json.loads((radseg.out / "wrist.v2/landmarks.mrk.json").read_text())["markups"][0]
    for point in markups["controlPoints"]:
        assert point["position"] == pytest.approx(radseg.findings()["landmarks"][point["label"]]["index"], abs=0.01)
    assert mrml.GetNumberOfNodes() <= before + 1  # The subject hierarchy may be new.


def test_measure_takes_up_edits_and_a_new_run_keeps_them(radseg, tmp_path):
    picture = wrist_png(tmp_path / "a.png")
    radseg.run(NERVE, picture, *SCALE)
    untouched = radseg.findings()
    assert radseg("measure", radseg.out) == 0
    assert radseg.findings() == untouched
    edit_segmentation(radseg.out / "a/segmentation.seg.nrrd", keep_left_part)
    assert radseg("measure", radseg.out) == 0
    edited = radseg.findings()
    assert radseg.value("CSA") == pytest.approx(untouched["measurements"]["CSA"]["value"] / 2, rel=0.1)
    assert radseg.value("D1") < 0.6 * untouched["measurements"]["D1"]["value"]
    assert radseg.run(NERVE, picture, *SCALE) == 0
    assert radseg.findings() == edited


def test_a_moved_landmark_is_measured_without_the_source_image(radseg, tmp_path):
    radseg.run(NERVE, wrist_png(tmp_path / "a.png"), *SCALE)
    (tmp_path / "a.png").unlink()
    before, file = radseg.value("D1"), radseg.out / "a/landmarks.mrk.json"
    markups = json.loads(file.read_text())
    markups["markups"][0]["controlPoints"][1]["position"][0] += 25
    file.write_text(json.dumps(markups))
    assert radseg("measure", radseg.out / "a") == 0
    assert radseg.value("D1") == pytest.approx(before + 2, abs=0.1)
    assert [row["edited"] for row in radseg.table()[:3]] == ["False", "False", "True"]


def test_corrections_are_never_lost_to_a_changed_or_broken_input(radseg, tmp_path):
    radseg.run(NERVE, picture := wrist_png(tmp_path / "a.png"), *SCALE)
    edit_segmentation(file := radseg.out / "a/segmentation.seg.nrrd", keep_left_part)
    corrected = file.read_bytes()
    assert radseg.run(NERVE, wrist_png(picture, seed=2), *SCALE) == 1
    picture.write_bytes(b"")
    assert radseg.run(NERVE, picture, *SCALE) == 1
    assert file.read_bytes() == corrected


def test_a_broken_file_is_refused_and_the_rest_go_on_under_unique_names(radseg, tmp_path):
    for name in ("in/x/a.png", "in/y/A.png", "in/=1+1.png"):
        wrist_png(tmp_path / name)
    (tmp_path / "in/broken.png").write_bytes(b"\x89PNG")
    (tmp_path / "in/notes.txt").write_text("no image")
    assert radseg.run(NERVE, tmp_path / "in", "--jobs", 2) == 1
    statuses = {row["case"]: row["status"] for row in radseg.table()}
    assert statuses == {"a": "ok", "A-2": "ok", "'=1+1": "ok", "broken": "refused"}
    assert "broken.png cannot be read" in radseg.findings("broken")["notes"][0]


def test_results_among_the_inputs_are_not_analysed(radseg, tmp_path):
    wrist_png(tmp_path / "a.png")
    for _ in range(2):
        radseg.run(NERVE, tmp_path)
    assert [row["case"] for row in radseg.table("sources.csv")] == ["a"]


def test_options_fill_in_only_what_the_file_lacks_and_no_identity_leaks(radseg, tmp_path, capsys):
    secrets = {"PatientName": "Zyxwv^Qrstu", "PatientID": "ID987654", "PatientBirthDate": "19510203"}
    dicom(tmp_path / "in/IM1", scan(1, 10.0)[0], PixelSpacing=[0.08, 0.08], PatientAge="012Y", **secrets)
    radseg.run(NERVE, tmp_path / "in", "--mm-per-pixel", 0.5, "--age", 60, "--scene")
    assert (radseg.findings()["age"], radseg.findings()["calibration"]["source"]) == (12, "PixelSpacing")
    assert radseg("export", radseg.out, "--out", radseg.out / "export", "--pdf") == 0
    assert radseg("inspect", tmp_path / "in") == 0
    written = str(capsys.readouterr()).encode()
    for path in radseg.out.rglob("*.*"):
        written += bytes(path) + path.read_bytes()
        if path.suffix == ".pdf":
            written += PdfReader(path).pages[0].extract_text().encode()
        elif zipfile.is_zipfile(path):
            written += b"".join(map(zipfile.ZipFile(path).read, zipfile.ZipFile(path).namelist()))
    assert not [secret for secret in (b"Zyxwv", b"ID987654", b"19510203") if secret in written]


@pytest.mark.parametrize("through_table", [False, True])
def test_a_forearm_image_joins_its_wrist(radseg, tmp_path, through_table):
    wrist = wrist_png(tmp_path / "in/w.png", 2, 14.0)
    forearm = wrist_png(tmp_path / "in/f.png", 5, 7.0, forearm=True)
    table = (
        "\ufeffMy study;;;;\n\nCase;Subject;Side;Role;MM per pixel\nW.PNG;p1;L;;0,08\n;;;;\nf;P1;left;Forearm;0,08\n"
    )
    (tmp_path / "cases.csv").write_text(table, "utf-8")
    by_table = (tmp_path / "in", "--cases", tmp_path / "cases.csv")
    assert radseg.run(NERVE, *by_table if through_table else (wrist, "--with", f"forearm={forearm}", *SCALE)) == 0
    assert radseg.value("forearm_CSA") == pytest.approx(true_area(scan(5, 7.0, forearm=True)[1]), rel=0.12)
    assert radseg.value("wrist_to_forearm_ratio") == pytest.approx(
        true_area(scan(2, 14.0)[1]) / radseg.value("forearm_CSA"), rel=0.08
    )
    assert (radseg.out / "w/forearm.segmentation.seg.nrrd").exists()


def test_a_rows_scale_is_for_its_own_image_and_its_age_for_the_whole_case(radseg, tmp_path, capsys):
    wrist_png(tmp_path / "in/w.png", 2, 14.0)
    wrist_png(tmp_path / "in/f.png", 5, 7.0, forearm=True)

    def run(wrist_age, *flags):
        rows = f"case,subject,site,mm_per_pixel,age\nw,p1,inlet,0.08,{wrist_age}\nf,p1,forearm,,12\n"
        (tmp_path / "cases.csv").write_text(rows)
        return radseg.run(NERVE, tmp_path / "in", "--cases", tmp_path / "cases.csv", *flags)

    assert run("", "--age", 50) == 0
    assert (radseg.findings()["age"], radseg.value("forearm_CSA"), radseg.value("CSA") is None) == (12, None, False)
    assert run("", "--mm-per-pixel", 0.07) == 0
    scales = (radseg.findings()["calibration"], radseg.findings()["other_images"]["forearm"]["calibration"])
    assert [one["mm_per_pixel"][0] for one in scales] == [0.08, 0.07]
    assert run(61) == 2
    assert "differ in age" in capsys.readouterr().err


def test_a_linked_folder_is_listed_as_skipped(radseg, tmp_path, capsys):
    wrist_png(tmp_path / "in/a.png")
    (tmp_path / "in/more").symlink_to(wrist_png(tmp_path / "elsewhere/b.png").parent)
    assert radseg("inspect", tmp_path / "in") == 0
    assert "more: It is a link to a folder" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--mm-per-pixel", "0"), "mm_per_pixel must be a number"),
        (("--age", "nan"), "age must be a number"),
        (("--set", "colour=red"), "'colour' is not known"),
        (("--method", "guess"), "method must be one of"),
        (("--model", "missing.safetensors"), "does not exist"),
        (("missing.png",), "missing.png does not exist"),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(radseg, tmp_path, capsys, arguments, message):
    assert radseg.run(NERVE, wrist_png(tmp_path / "a.png"), *arguments) == 2
    assert message in capsys.readouterr().err
    assert not radseg.out.exists()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("case,age\na,old\n", "line 2: age must be a number"),
        ("case,age\na,40\na,50\n", "listed twice"),
        ("case,mm_per_pixel\na,0,08\n", "more cells than the header"),
        ("case,mm_per_pixl\na,0.08\n", "Is it 'mm_per_pixel'"),
        ("case,age\nb,40\n", "lists none of the inputs"),
    ],
)
def test_an_ambiguous_table_names_the_cause(radseg, tmp_path, capsys, table, message):
    (tmp_path / "cases.csv").write_text(table)
    assert radseg.run(NERVE, wrist_png(tmp_path / "a.png"), "--cases", tmp_path / "cases.csv") == 2
    assert message in capsys.readouterr().err


def test_help_loads_neither_torch_nor_slicer():
    code = (
        "import sys; sys.modules.update(torch=None, slicer=None, numpy=None); "
        "from radseg.cli.main import main; main(['--help'])"
    )
    assert "measure" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_an_exports_other_series_are_skipped_and_inspect_lists_them(radseg, tmp_path, capsys):
    for modality in ("US", "CT"):
        dicom(tmp_path / "in" / modality, scan(1, 10.0)[0], Modality=modality, PixelSpacing=[0.08, 0.08])
    assert radseg.run(NERVE, tmp_path / "in") == 0
    assert "It is CT." in capsys.readouterr().err
    assert radseg.run(NERVE, tmp_path / "in/CT") == 1
    assert radseg("inspect", tmp_path / "in/US") == 0
    listing = capsys.readouterr().out
    assert "0.08 mm per pixel (PixelSpacing)" in listing
    assert "suits:  median-nerve (" in listing


def test_the_users_own_files_are_never_replaced(radseg, tmp_path):
    picture, own = wrist_png(tmp_path / "a.png"), wrist_png(radseg.out / "a/overlay.png")
    before = own.read_bytes()
    assert (radseg.run(NERVE, picture), own.read_bytes()) == (1, before)
    (table := radseg.out / "measurements.csv").write_text("patient,area\n1,9.5\n")
    assert (radseg.run(NERVE, picture), table.read_text()) == (2, "patient,area\n1,9.5\n")


@pytest.mark.parametrize("failing", ["write_text", "replace"], ids=["a full disk", "a kill in mid-move"])
def test_an_interrupted_write_leaves_a_whole_result(radseg, tmp_path, monkeypatch, failing):
    radseg.run(NERVE, picture := wrist_png(tmp_path / "a.png"), *SCALE)
    old, real = radseg.value("CSA"), getattr(Path, failing)

    def interrupted(path, *arguments):
        if path.name.endswith("findings.json") and (failing == "write_text" or path.parent.name == ".finished"):
            raise OSError(28, "No space left on device") if failing == "write_text" else KeyboardInterrupt
        return real(path, *arguments)

    with monkeypatch.context() as patched:
        patched.setattr(Path, failing, interrupted)
        assert radseg.run(NERVE, wrist_png(picture, 2, 18.0), *SCALE) != 0
    assert radseg("measure", radseg.out) == 0
    assert (radseg.findings()["edited"], radseg.value("CSA") == old) == (False, failing == "write_text")
