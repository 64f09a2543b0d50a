import sys

import numpy as np
import pytest
from PIL import Image as Pillow

from host import desktop as host
from host.user import click, drag, press, run, table_of, voxel_count
from made_up import film, radiograph
from radseg.scene.volumes import add_image


def select_film(widget):
    widget.inputs.select(add_image(image := radiograph(film(1)), "neck"))
    return lambda at: image.to_lps((*at, 0))


def test_one_point_moves_every_line_that_uses_it_and_a_new_run_keeps_it(desktop):
    widget = desktop("XRayTAOD")
    press(widget.inputs.sample)
    run(widget)
    case, before = widget.inputs.case, table_of(widget)
    assert before["BDI"][1] == "within"
    assert case.nodes.drawing("C2_C7_Cobb").GetAngleDegrees() == pytest.approx(
        abs(case.findings.measurements["C2_C7_Cobb"].value)
    )
    drag(case.nodes.landmarks, "basion", (-3, -12, 0))
    run(widget)
    after = table_of(widget)
    assert {name for name in before if before[name] != after[name]} == {"BDI", "BAI", "Powers", "McRae", "Wackenheim"}
    assert (after["BDI"][1], widget.results.status.text) == ("outside, edited", "Needs review")
    assert case.nodes.drawing("BDI").GetLineLengthWorld() == pytest.approx(case.findings.measurements["BDI"].value)


def test_only_the_selected_measurement_is_captioned(desktop):
    widget = desktop("XRayTAOD")
    press(widget.inputs.sample)
    run(widget)
    nodes = widget.inputs.case.nodes

    def captioned():
        return [name for name in ("BDI", "BAI") if nodes.drawing(name).GetDisplayNode().GetPropertiesLabelVisibility()]

    assert captioned() == []
    nodes.focus("BAI")
    assert captioned() == ["BAI"]


def test_manual_mode_gives_numbers_without_torch(desktop, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    widget = desktop("XRayTAOD")
    in_lps, truth = select_film(widget), film(1).labels.points
    press(widget.editing.place)
    for name in ("basion", "dens_tip"):
        assert widget.prompt.text.text.lower().startswith(name.replace("_", " "))
        click(widget, in_lps(truth[name]))
    press(widget.prompt.skip)
    assert widget.prompt.text.text.startswith("C2 posterior inferior")
    press(widget.prompt.stop)
    assert table_of(widget)["BDI"][0] == f"{np.linalg.norm(in_lps(truth['basion']) - in_lps(truth['dens_tip'])):.1f} mm"
    assert table_of(widget)["BAI"][0] == "not measurable"


def test_four_clicks_outline_a_body_whose_curve_mask_and_corners_move_together(desktop):
    widget = desktop("SpineShapeSearch")
    in_lps, truth = select_film(widget), film(1).labels.outlines["C4"]
    widget.inputs.open_case()
    widget.editing.marks.currentRow = 6
    press(widget.editing.place)
    for corner in truth[::2]:
        click(widget, in_lps(corner))
    press(widget.prompt.stop)
    case = widget.inputs.case
    middle = np.linalg.norm(in_lps(truth[1]) - in_lps(truth[5]))
    assert case.findings.measurements["C4_middle_height"].value == pytest.approx(middle, abs=0.8)
    curve, painted = case.nodes.outline("C4"), voxel_count(case.nodes.segmentation, "C4")
    drag(case.nodes.landmarks, "C4_anterior_superior", (0, -3, 0))
    assert voxel_count(case.nodes.segmentation, "C4") > 1.05 * painted
    x, y, z = curve.GetNthControlPointPosition(0)
    curve.SetNthControlPointPosition(0, x + 2, y, z)
    assert case.findings.landmarks()["C4_anterior_superior"].lps == pytest.approx(in_lps(truth[0]) - (2, 3, 0))


def test_a_folder_is_indexed_searched_and_a_match_opens(desktop, tmp_path):
    widget = desktop("SpineShapeSearch")
    for seed in (1, 2):
        Pillow.fromarray(film(seed).picture).save(tmp_path / f"film{seed}.png")
    search, host.answers.path = widget.search, tmp_path
    search.collection.path.text = str(tmp_path / "c.sqlite")
    press(search.collection.index)
    host.wait_until(lambda: not search.collection.work.busy)
    select_film(widget)
    run(widget)
    press(search.go)
    assert [match.case for match in search.matches] == ["film2"] * 5
    assert not search.list.native.item(0).icon().isNull()
    press(search.sketching)
    press(search.go)
    assert len(search.matches) == 10
    press(search.sketching)
    search.list.currentRow = 0
    search.list.native.itemClicked.emit(search.list.native.item(0))
    assert widget.inputs.volume.GetName() == search.matches[0].case
    assert widget.inputs.case.nodes.outline(search.matches[0].level).GetNumberOfControlPoints() == 64
