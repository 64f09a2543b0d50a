import numpy as np
import pytest
import slicer
import vtk
from PIL import Image as Pillow
from scipy import ndimage

import radseg
from host.user import drag, paint, voxel_count
from made_up import dicom, region, scan, ultrasound
from radseg.core.annotation import View
from radseg.exams.median_nerve.exam import EXAM
from radseg.imaging.image import Image
from radseg.scene import ExamLogic
from radseg.scene.host import nodes_of_class
from radseg.scene.volumes import add_image, browser_of, fill, image_of, voxels_of

PICTURE, NERVE = scan(1, 10.0)


@pytest.fixture
def logic(mrml):
    return ExamLogic(EXAM)


@pytest.fixture
def case(logic):
    volume = add_image(ultrasound(PICTURE), "wrist")
    logic.run(volume)
    return logic.case_of(volume)


def value(case, name):
    return case.findings.measurements[name].value


def erase_left_half(case):
    half = np.arange(NERVE.shape[1]) < np.nonzero(NERVE)[1].mean()
    paint(case.nodes.segmentation, case.volume(), "median_nerve", np.broadcast_to(half, NERVE.shape)[None], erase=True)


def as_slicer_loads(mrml, path, spacing):
    volume = mrml.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "loaded")
    fill(volume.SetAndObserveImageData, PICTURE[None])
    volume.SetSpacing(spacing, spacing, 1)
    volume.SetIJKToRASDirections(-1, 0, 0, 0, -1, 0, 0, 0, 1)
    volume.AddDefaultStorageNode(str(path))
    return volume


def test_a_run_puts_the_nerve_its_diameters_and_its_numbers_into_the_scene(case, mrml):
    assert value(case, "CSA") == pytest.approx(radseg.analyze(ultrasound(PICTURE), EXAM.name).measurements["CSA"].value)
    assert voxel_count(case.nodes.segmentation, "median_nerve") * 0.08**2 == pytest.approx(value(case, "CSA"), rel=0.02)
    line = case.nodes.drawing("D1")
    assert line.GetLineLengthWorld() == pytest.approx(value(case, "D1"))
    assert line.GetName() == f"D1 {value(case, 'D1'):.1f} mm"
    assert not line.GetMeasurement("length").GetEnabled()
    assert float(case.nodes.table.GetCellText(0, 1)) == pytest.approx(value(case, "CSA"), rel=1e-4)
    items = mrml.GetSubjectHierarchyNode()
    folder = items.GetItemParent(items.GetItemByDataNode(line))
    assert items.GetItemDataNode(items.GetItemParent(folder)) is case.volume()


def test_painting_changes_the_numbers_and_survives_a_new_run(case, logic):
    before = value(case, "CSA")
    erase_left_half(case)
    assert value(case, "CSA") == pytest.approx(before / 2, rel=0.1)
    painted = value(case, "CSA")
    assert logic.run(case.volume()).measurements["CSA"].value == painted
    assert case.findings.measurements["CSA"].edited
    case.restore("median_nerve")
    assert value(case, "CSA") == pytest.approx(before)
    assert voxel_count(case.nodes.segmentation, "median_nerve") * 0.08**2 == pytest.approx(before, rel=0.02)


def test_a_hole_is_taken_off_the_area(case):
    before, (row, column) = value(case, "CSA"), np.argwhere(NERVE).mean(0).astype(int)
    hole = np.zeros((1, *NERVE.shape), bool)
    hole[0, row - 5 : row + 5, column - 10 : column + 10] = True
    paint(case.nodes.segmentation, case.volume(), "median_nerve", hole, erase=True)
    assert before - value(case, "CSA") == pytest.approx(200 * 0.08**2, rel=0.1)


def test_a_dragged_line_end_moves_its_landmark_and_is_undone_in_one_step(case):
    before = value(case, "D1")
    drag(case.nodes.drawing("D1"), "D1_end", (1, 0, 0))
    assert value(case, "D1") == pytest.approx(before + 1, abs=0.05)
    assert case.findings.to_json()["landmarks"]["D1_end"]["placed_by"] == "user"
    assert case.nodes.landmarks.GetNthControlPointPosition(1) == case.nodes.drawing("D1").GetNthControlPointPosition(1)
    case.undo()
    assert (value(case, "D1"), case.can_undo) == (before, False)


def test_a_saved_scene_reopens_with_its_edits_and_goes_on_following(case, logic, mrml, tmp_path):
    erase_left_half(case)
    numbers = case.findings.to_json()["measurements"]
    assert mrml.WriteToMRB(str(tmp_path / "a.mrb"))
    mrml.Clear()
    assert mrml.ReadFromMRB(str(tmp_path / "a.mrb"))
    reopened = logic.case_of(*nodes_of_class("vtkMRMLScalarVolumeNode"))
    assert reopened.findings.to_json()["measurements"] == numbers
    drag(reopened.nodes.landmarks, "D2_end", (0, 1, 0))
    assert value(reopened, "D2") > numbers["D2"]["value"] + 0.5


def test_a_second_logic_and_a_second_case_disturb_nothing(case):
    other = add_image(ultrasound(scan(2, 18.0)[0]), "other")
    before = case.findings.to_json()
    for volume in (other, case.volume()):
        ExamLogic(EXAM).run(volume)
    assert case.findings.to_json() == before
    assert len(nodes_of_class("vtkMRMLSegmentationNode")) == 2


def test_a_print_size_is_no_scale_and_two_clicks_leave_the_volume_alone(logic, mrml, tmp_path):
    Pillow.fromarray(PICTURE).save(tmp_path / "a.jpg", dpi=(127, 127))
    volume = as_slicer_loads(mrml, tmp_path / "a.jpg", 0.2)
    assert logic.run(volume).measurements["CSA"].value is None
    case = logic.case_of(volume)
    assert "mm" not in case.nodes.drawing("D1").GetName()
    case.calibrate_between(np.array((0, 0, 0)), np.array((12, 16, 0)), 8)
    assert value(case, "CSA") == pytest.approx(NERVE.sum() * 0.08**2, rel=0.08)
    assert volume.GetSpacing() == (0.2, 0.2, 1)
    assert np.array_equal(voxels_of(volume.GetImageData())[0, ..., 0], PICTURE)


def test_the_scale_of_a_plainly_loaded_dicom_comes_from_its_tags(logic, mrml, tmp_path):
    path = dicom(tmp_path / "a.dcm", PICTURE, SequenceOfUltrasoundRegions=[region((0, 0, 479, 319), (0.008, 0.008))])
    in_slicer = logic.run(as_slicer_loads(mrml, path, 1)).measurements
    for name, found in radseg.analyze(path, EXAM.name).measurements.items():
        assert in_slicer[name].value == pytest.approx(found.value)


def test_a_colour_volume_under_a_transform_gives_the_same_numbers(case, logic, mrml):
    volume = mrml.AddNewNodeByClass("vtkMRMLVectorVolumeNode")
    slicer.util.updateVolumeFromArray(volume, np.stack([PICTURE] * 3, -1)[None])
    moved = mrml.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    volume.SetAndObserveTransformNodeID(moved.GetID())
    assert logic.run(volume, mm_per_pixel=0.08).measurements["CSA"].value == pytest.approx(value(case, "CSA"))
    assert logic.case_of(volume).nodes.segmentation.GetParentTransformNode() is moved


def test_the_outline_follows_a_cine_and_an_edit_stays_in_its_frame(logic):
    volume = add_image(ultrasound([scan(1, area)[0] for area in (7.0, 10.0, 16.0)]), "loop")
    logic.run(volume)
    case, browser, counts = logic.case_of(volume), browser_of(volume), []
    assert browser.GetSelectedItemNumber() == 1
    for frame in range(3):
        browser.SetSelectedItemNumber(frame)
        counts.append(voxel_count(case.nodes.segmentation, "median_nerve") * 0.08**2)
    assert counts == pytest.approx(list(case.findings.curves("inlet")["CSA"].values()), rel=0.02)
    erase_left_half(case)
    assert list(case.findings.edits.sheets) == [View("inlet", 2)]
    assert case.nodes.chart.GetPlotSeriesNode().GetTableNode().GetNumberOfRows() == 3


def test_confirming_a_forearm_outline_ends_the_review(case, logic):
    logic.run(case.volume(), forearm=add_image(ultrasound(scan(5, 7.0, forearm=True)[0]), "forearm"))
    assert case.findings.status == "needs_review"
    case.show(View("forearm"))
    case.confirm()
    assert (case.findings.status, case.findings.measurements["wrist_to_forearm_ratio"].provisional) == ("ok", False)


def test_a_volume_under_a_grid_transform_is_read_where_it_is_shown(mrml):
    pixels = np.zeros((1, 20, 40, 40), np.int16)
    pixels[0, 14:17, 19:22, 19:22] = 1000
    volume = add_image(Image(pixels), "tilted")
    shear = vtk.vtkTransform()
    shear.SetMatrix([1, 0, 0, 0, 0, 1, 0.4, 0, 0, 0, 1, 0, 0, 0, 0, 1])
    sampled, warp = vtk.vtkTransformToGrid(), slicer.vtkOrientedGridTransform()
    sampled.SetInput(shear)
    sampled.SetGridExtent(-6, 6, -6, 6, -6, 6)
    sampled.SetGridSpacing(10, 10, 10)
    sampled.Update()
    warp.SetDisplacementGridData(sampled.GetOutput())
    node = mrml.AddNewNodeByClass("vtkMRMLGridTransformNode")
    node.SetAndObserveTransformToParent(warp)
    volume.SetAndObserveTransformNodeID(node.GetID())
    image = image_of(volume)
    assert image.to_lps(ndimage.center_of_mass(image.pixels[0])[::-1]) == pytest.approx((20, 14, 15), abs=0.2)
    assert np.array_equal(voxels_of(volume.GetImageData())[..., 0], pixels[0])
