import json

import numpy as np
import pytest
import vtk
from PySide6 import QtWidgets

from host import desktop as host
from host.user import click, drag, paint, press, run, table_of, type_into
from made_up import scan, true_area, ultrasound, wrist_png
from radseg.scene.background_run import shared_worker
from radseg.scene.volumes import add_image


@pytest.fixture
def widget(desktop):
    return desktop("MedianNerveUS")


@pytest.fixture
def analysed(widget):
    press(widget.inputs.sample)
    run(widget)
    return widget


def number(widget, name):
    return float(table_of(widget)[name][0].split()[0])


def test_run_fills_the_table_and_it_follows_every_edit(analysed):
    case = analysed.inputs.case
    assert number(analysed, "CSA") == pytest.approx(9, rel=0.1)
    assert table_of(analysed)["CSA"][1] == "within"
    assert "0.08 mm per pixel" in analysed.scale.source.text
    before = number(analysed, "D1")
    drag(case.nodes.landmarks, "D1_end", (1, 0, 0))
    assert (number(analysed, "D1"), table_of(analysed)["D1"][1]) == (pytest.approx(before + 1, abs=0.11), "edited")
    press(analysed.editing.undo)
    assert number(analysed, "D1") == before
    analysed.editing.paint_box.collapsed = False
    editor, stroke = analysed.editing.editor, np.zeros((1, 320, 480), bool)
    stroke[0, 200:225, 200:225] = True
    area = number(analysed, "CSA")
    paint(editor.segmentationNode(), editor.sourceVolumeNode(), "median_nerve", stroke)
    assert number(analysed, "CSA") == pytest.approx(area + true_area(stroke), abs=0.2)
    analysed.editing.marks.currentRow = 0
    press(analysed.editing.restore)
    assert number(analysed, "CSA") == area


def test_a_picture_gets_its_scale_from_two_clicks_and_its_verdict_from_an_age(widget, tmp_path):
    host.answers.path = wrist_png(tmp_path / "a.png", 2, 18.0)
    press(widget.inputs.open)
    run(widget)
    assert table_of(widget)["CSA"][0] == "not measurable"
    widget.scale.length.text = "8,0"
    press(widget.scale.two_clicks)
    click(widget, (10, 10, 0), (110, 10, 0))
    assert "two clicks" in widget.scale.source.text
    assert table_of(widget)["CSA"][1] == ""
    type_into(widget.inputs.fields["age"], "50")
    run(widget)
    assert (number(widget, "CSA"), table_of(widget)["CSA"][1]) == (
        pytest.approx(true_area(scan(2, 18.0)[1]), rel=0.08),
        "outside",
    )
    press(widget.inputs.sample)
    assert widget.inputs.fields["age"].text == ""


def test_a_click_steers_the_model(widget):
    (left, _), (right, nerve) = scan(1, 7.0), scan(2, 18.0)
    widget.inputs.select(add_image(ultrasound(np.hstack((left, right))), "two"))
    press(widget.running.steer)
    click(widget, (*(np.argwhere(nerve).mean(0)[::-1] + (480, 0)) * 0.08, 0))
    assert number(widget, "CSA") == pytest.approx(true_area(nerve), rel=0.1)


def test_the_user_picks_the_inlet_frame_of_a_sweep(widget):
    widget.inputs.select(add_image(ultrasound([scan(1, area)[0] for area in (7.0, 10.0, 16.0)]), "sweep"))
    run(widget)
    assert widget.results.status.text == "Needs review"
    widget.results.frames.frame.value = 2
    press(widget.results.frames.report)
    press(widget.results.frames.curve)
    assert (widget.results.status.text, number(widget, "CSA")) == ("OK", pytest.approx(16, rel=0.1))
    assert host.charts[-1] is widget.inputs.case.nodes.chart


def test_a_forearm_image_is_provisional_until_confirmed(analysed):
    analysed.inputs.others["forearm"].setCurrentNode(add_image(ultrasound(scan(5, 7.0, forearm=True)[0]), "f"))
    run(analysed)
    assert "provisional" in table_of(analysed)["Wrist to forearm ratio"][1]
    analysed.results.frames.role.currentIndex = 1
    press(analysed.results.confirm)
    assert "provisional" not in table_of(analysed)["Wrist to forearm ratio"][1]


def test_selecting_a_row_shows_its_line_alone(analysed):
    nodes = analysed.inputs.case.nodes
    analysed.results.table.selectRow(list(table_of(analysed)).index("D2"))
    assert [nodes.drawing(name).GetDisplayVisibility() for name in ("D1", "D2")] == [0, 1]
    press(analysed.results.all_lines)
    assert nodes.drawing("D1").GetDisplayVisibility()


def test_cancel_leaves_the_scene_as_it_was_and_the_next_run_works(widget, mrml):
    press(widget.inputs.sample)
    before = mrml.GetNumberOfNodes()
    press(widget.running.run)
    press(widget.running.cancel)
    assert (mrml.GetNumberOfNodes(), shared_worker().busy) == (before, False)
    run(widget)
    assert widget.results.status.text == "OK"


def test_closing_the_scene_during_a_run_gives_a_message(widget, mrml):
    press(widget.inputs.sample)
    press(widget.running.run)
    mrml.Clear()
    host.wait_until(lambda: host.errors)
    assert "closed while the model ran" in host.errors.pop()
    assert widget.results.status.text == "No results yet."


def test_a_reopened_scene_shows_its_results_and_can_be_exported(analysed, mrml, tmp_path):
    drag(analysed.inputs.case.nodes.landmarks, "D1_end", (1, 0, 0))
    before = table_of(analysed)
    mrml.WriteToMRB(str(tmp_path / "a.mrb"))
    mrml.Clear()
    mrml.ReadFromMRB(str(tmp_path / "a.mrb"))
    assert table_of(analysed) == before
    host.answers.path = tmp_path / "out"
    for _ in range(2):
        press(analysed.exporting.save)
    saved = [json.loads(file.read_text()) for file in (tmp_path / "out").glob("*/findings.json")]
    assert [one["measurements"]["D1"]["edited"] for one in saved] == [True, True]


def test_every_control_has_a_tooltip(analysed):
    kinds = (QtWidgets.QPushButton, QtWidgets.QLineEdit, QtWidgets.QComboBox, QtWidgets.QSpinBox)
    controls = [one for kind in kinds for one in analysed.parent.native.findChildren(kind)]
    assert len(controls) > 20
    assert not [one for one in controls if not (one.toolTip() or one.parent().toolTip())]


def test_a_picture_is_shown_upright_and_fitted(red_view, widget):
    press(widget.inputs.sample)
    top_left = red_view.GetXYToRAS().MultiplyPoint((0, 500, 0, 1))
    to_index = vtk.vtkMatrix4x4()
    widget.inputs.volume.GetRASToIJKMatrix(to_index)
    assert to_index.MultiplyPoint(top_left)[:3] == pytest.approx((0, 0, 0), abs=1)
