import numpy as np
import pytest
from PIL import Image as Pillow
from PySide6 import QtCore, QtTest

from host import desktop as host
from host.user import drag, press, type_into
from made_up import scan, wrist_png

SCALES = "case,mm_per_pixel\n" + "".join(f"{name},0.08\n" for name in ("a", "b", "c", "edge"))


@pytest.fixture
def widget(desktop, radseg, tmp_path):
    """With a folder run: three clear wrists, one whose nerve touches the edge, and a broken file."""
    for seed, name in enumerate("abc", 1):
        wrist_png(tmp_path / f"in/{name}.png", seed)
    picture, mask = scan(1, 10.0)
    Pillow.fromarray(picture[:, : np.flatnonzero(mask.any(0))[-6]]).save(tmp_path / "in/edge.png")
    (tmp_path / "in/broken.png").write_bytes(b"")
    (tmp_path / "scales.csv").write_text(SCALES)
    widget, host.answers.path = desktop("MedianNerveUS"), tmp_path / "in"
    widget.study.box.collapsed = False
    widget.study.path.text, widget.study.table.text = str(radseg.out), str(tmp_path / "scales.csv")
    work_through(widget, widget.study.run)
    return widget


def work_through(widget, button):
    press(button)
    host.wait_until(lambda: not widget.study.work.busy)
    return widget.study.work.status.text


def key(widget, which):
    widget.parent.native.activateWindow()
    host.wait_until(widget.parent.native.isActiveWindow)
    before = widget.reviewing.status.text
    QtTest.QTest.keyClick(widget.parent.native, which, QtCore.Qt.ControlModifier)
    host.wait_until(lambda: widget.reviewing.status.text != before, 30)


def test_a_study_is_run_reviewed_by_keyboard_and_exported(widget, radseg, tmp_path, mrml):
    assert "1 refused" in widget.study.work.status.text
    widget.reviewing.reviewer.text = "Reader 1"
    press(widget.reviewing.start)
    assert widget.inputs.volume.GetName() == "edge"
    key(widget, QtCore.Qt.Key_Delete)
    corrected = widget.inputs.volume.GetName()
    original = radseg.value("D1", corrected)
    drag(widget.inputs.case.nodes.landmarks, "D1_end", (25, 0, 0))
    key(widget, QtCore.Qt.Key_Down)
    accepted = widget.inputs.volume.GetName()
    key(widget, QtCore.Qt.Key_Return)
    assert mrml.GetNumberOfNodesByClass("vtkMRMLSegmentationNode") == 1

    rows = {row["case"]: row for row in radseg.table() if row["measurement"] == "D1"}
    assert [rows[name]["review"] for name in ("edge", corrected, accepted)] == ["rejected", "corrected", "accepted"]
    assert (rows["edge"]["value"], rows[corrected]["reviewed_by"]) == ("", "Reader 1")
    assert float(rows[corrected]["model_value"]) == original
    assert float(rows[corrected]["value"]) == pytest.approx(original + 2, abs=0.1)

    reviewed = radseg.table()
    wrist_png(tmp_path / f"in/{accepted}.png", 7)
    assert "accepted on another image" in work_through(widget, widget.study.run)
    assert radseg.table() == reviewed
    assert "has moved or changed" in work_through(widget, widget.study.export)
    assert (tmp_path / f"results-export/reports/{corrected}.pdf").exists()
    assert not (tmp_path / "results-export/reports/edge.pdf").exists()


def test_a_correction_survives_closing_the_scene(widget, radseg, mrml):
    press(widget.reviewing.start)
    skipped = widget.inputs.volume.GetName()
    type_into(widget.inputs.fields["age"], "61")
    press(widget.reviewing.next)
    assert (radseg.findings(skipped)["age"], radseg.findings(skipped).get("review")) == (61, None)
    name = widget.inputs.volume.GetName()
    drag(widget.inputs.case.nodes.landmarks, "D1_end", (25, 0, 0))
    mrml.Clear()
    assert radseg.findings(name)["review"]["decision"] == "corrected"


def test_the_fine_tune_button_makes_a_model_that_the_panel_runs(widget, radseg, tmp_path, monkeypatch):
    press(widget.reviewing.start)
    for _ in range(4):
        press(widget.reviewing.accept)
    LongWork = type(widget.study.work)
    in_full, host.answers.path = LongWork.run_command, tmp_path / "own.safetensors"
    monkeypatch.setattr(LongWork, "run_command", lambda *given, **more: in_full(*given, "--steps", 2, **more))
    assert "On the 1 that were held out:\n  Dice: 1 before" in work_through(widget, widget.study.fine_tune)
    widget.inputs.fields["model"].text = str(host.answers.path)
    press(widget.running.run)
    host.wait_until(lambda: widget.running.current is None)
    assert widget.inputs.case.findings.detected.model != radseg.findings("a")["model"]
