import json
import shutil
import subprocess

import highdicom
import numpy as np
import openpyxl
import pydicom
import pytest
from pypdf import PdfReader

from made_up import dicom, region, scan, wrist_png
from radseg.exams.catalogue import exam_names
from radseg.study.case_folder import findings_of
from radseg.study.results_folder import ResultsFolder


def only_page(path):
    (page,) = PdfReader(path).pages
    return " ".join(page.extract_text().split())


def test_every_case_is_in_each_table_and_text_stays_text(radseg, tmp_path):
    wrist_png(tmp_path / "in/=A1+<b>.png")
    (tmp_path / "in/broken.png").write_bytes(b"")
    radseg.run("median-nerve", tmp_path / "in", "--mm-per-pixel", 0.08, "--set", "subject=<u>Жанна & co")
    out = tmp_path / "export"
    assert radseg("export", radseg.out, "--out", out, "--pdf") == 0
    header, first, second = openpyxl.load_workbook(out / "measurements.xlsx")["cases"].rows
    cells = {name.value: cell for name, cell in zip(header, first, strict=True)}
    assert (cells["case"].value, cells["case"].data_type) == ("=A1+_b_", "s")
    assert cells["CSA (mm2)"].value == radseg.value("CSA", "=A1*")
    assert cells["model"].value == radseg.findings("=A1*")["model"]
    assert [cell.value for cell in second[:2]] == ["broken", "refused"]
    assert "<u>Жанна & co" in only_page(out / "reports/=A1+_b_.pdf")
    assert "broken.png cannot be read" in only_page(out / "summary.pdf")
    assert radseg("export", radseg.out, "--out", out) == 2
    assert radseg("export", radseg.out, "--out", tmp_path / "other", "--dicom") == 1


@pytest.mark.parametrize("exam", exam_names())
def test_the_report_and_the_dicom_files_hold_what_was_found(radseg, tmp_path, exam):
    radseg("sample", exam, "--out", tmp_path / "in")
    radseg.run(exam, tmp_path / "in")
    out = tmp_path / "export"
    assert radseg("export", radseg.out, "--out", out, "--pdf", "--dicom") == 0
    findings = findings_of(stored := radseg.findings())
    values = {name: found for name, found in findings.measurements.items() if found.value is not None}
    page = only_page(out / f"reports/{stored['case']}.pdf")
    assert all(found.text in page for found in values.values())

    sources = {one.SOPInstanceUID: one for one in map(pydicom.dcmread, (tmp_path / "in").rglob("*.dcm"))}
    report_file, outline_file = (next(out.rglob(pattern)) for pattern in ("*.sr.dcm", "*.seg.dcm"))
    groups = highdicom.sr.srread(report_file).content.get_image_measurement_groups()
    read_back = {g.tracking_identifier: m for g in groups for m in g.get_measurements()}
    assert {n: m.value for n, m in read_back.items()} == pytest.approx(
        {n: m.value for n, m in values.items()}, abs=1e-3
    )
    if exam == "xray-taod":
        (line,) = read_back["BDI"].referenced_coordinates
        assert line.value[0] - 0.5 == pytest.approx(stored["landmarks"]["basion"]["index"][:2], abs=0.01)

    outlines, image = highdicom.seg.segread(outline_file), findings.case.image
    name, mask = next(iter(findings.annotation[findings.view()].masks.items()))
    (number,) = outlines.get_segment_numbers(segment_label=name)
    uids = [uid for _, _, uid in outlines.get_source_image_uids()]
    planes = [sources[uid].InstanceNumber - 1 for uid in uids]
    pixels = outlines.get_pixels_by_source_instance(
        uids, segment_numbers=[number], assert_missing_frames_are_empty=True
    )
    expected = np.zeros(image.pixels.shape, bool)
    expected[findings.view().frame] = mask.on_grid(image.index_to_lps, image.pixels.shape[1:])
    assert np.array_equal(pixels[..., 0], expected.reshape(-1, *pixels.shape[1:3])[planes])
    assert pixels.sum() == expected.sum() > 0

    if not shutil.which("dciodvfy"):
        pytest.skip("dciodvfy, from dicom3tools, is not installed.")
    for file in (report_file, outline_file):
        said = subprocess.run(["dciodvfy", file], capture_output=True, text=True).stderr.splitlines()
        assert {"Segmentation", "ComprehensiveSR"} & set(said)
        assert [line for line in said if line.startswith("Error")] == []


def test_a_loops_outline_refers_to_its_frame_and_no_name_is_printed(radseg, tmp_path, recwarn):
    loop, scale = np.array([scan(1, area)[0] for area in (7.0, 10.0, 16.0)]), region((0, 0, 479, 319), (0.008, 0.008))
    tags = {"StudyInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2.4", "SequenceOfUltrasoundRegions": [scale]}
    kind = pydicom.uid.UltrasoundMultiFrameImageStorage
    radseg.run(
        "median-nerve",
        dicom(tmp_path / "a.dcm", loop, SOPClassUID=kind, PatientName="Zyxwv", **tags),
        "--set",
        "frame=2",
    )
    assert radseg("export", radseg.out, "--out", tmp_path / "export", "--dicom") == 0
    outline = pydicom.dcmread(next(tmp_path.rglob("inlet.seg.dcm")))
    (groups,) = outline.PerFrameFunctionalGroupsSequence
    assert groups.DerivationImageSequence[0].SourceImageSequence[0].ReferencedFrameNumber == 3
    assert outline.pixel_array.sum() * 0.08**2 == pytest.approx(radseg.value("CSA"), rel=0.02)
    assert not [warning for warning in recwarn if "Zyxwv" in str(warning.message)]


def test_one_cases_new_rows_give_the_table_that_a_full_rewrite_gives(radseg, wrists):
    folder = wrists(3)
    (folder / "w00.png").rename(folder / "=w00.png")
    radseg.run("median-nerve", folder, "--mm-per-pixel", 0.08)
    results = ResultsFolder(radseg.out)
    results.write_measurements()
    for name in results.case_names():
        stored = radseg.findings(name)
        stored["measurements"]["CSA"]["value"] = -1.5
        (radseg.out / name / "findings.json").write_text(json.dumps(stored))
        results.write_measurements(name)
    one_by_one = radseg.table()
    results.write_measurements()
    assert one_by_one == radseg.table()
    assert [row["value"] for row in one_by_one if row["measurement"] == "CSA"] == ["-1.5"] * 3
