"""What a user does in the slice views and the panel."""

import numpy as np
import slicer

from radseg.scene.segments import read_masks
from radseg.scene.space import flipped, to_lps_matrix, to_ras_matrix
from radseg.scene.volumes import fill


def drag(node, label, by):
    """Move a point by an LPS step, in several small moves as a mouse does."""
    number = node.GetControlPointIndexByLabel(label)
    start = np.array(node.GetNthControlPointPosition(number))
    for share in (0.3, 0.6, 1):
        node.SetNthControlPointPosition(number, *(start + share * flipped(by)))
    node.InvokeEvent(node.PointEndInteractionEvent)


def paint(segmentation, volume, name, voxels, erase=False):
    """A stroke over the [k, j, i] voxels of a volume, through the Segment Editor's own call."""
    stroke = slicer.vtkOrientedImageData()
    fill(stroke.ShallowCopy, (voxels != erase).astype(np.uint8))
    stroke.SetImageToWorldMatrix(to_ras_matrix(to_lps_matrix(volume.GetIJKToRASMatrix)))
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    mode = logic.MODE_MERGE_MIN if erase else logic.MODE_MERGE_MAX
    assert logic.SetBinaryLabelmapToSegment(stroke, segmentation, name, mode)


def voxel_count(segmentation, name):
    return int(read_masks(segmentation, [name])[name].voxels.sum())


def press(button):
    assert button.visible, f"'{button.text}' is hidden"
    assert button.enabled, f"'{button.text}' is greyed out"
    button.click()


def type_into(field, text):
    field.text = text
    field.native.editingFinished.emit()


def run(widget):
    from host.desktop import wait_until

    press(widget.running.run)
    wait_until(lambda: widget.running.current is None)


def click(widget, *lps_points):
    from host.desktop import wait_until

    clicks = widget.prompt.clicks
    interaction = slicer.mrmlScene.GetSingletonNode("Singleton", "vtkMRMLInteractionNode")
    assert interaction.GetCurrentInteractionMode() == interaction.Place
    for lps in lps_points:
        clicks.node.AddControlPoint(flipped(lps).tolist())
    wait_until(lambda: widget.prompt.clicks is not clicks and widget.running.current is None)


def table_of(widget):
    table = widget.results.table
    rows = [[table.item(r, c).text() for c in range(table.columnCount)] for r in range(table.rowCount)]
    return {name: cells for name, *cells in rows}
