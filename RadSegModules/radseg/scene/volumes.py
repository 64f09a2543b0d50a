"""Images into volume nodes, and volume nodes into images."""

import json
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform

from radseg.errors import RadSegError
from radseg.imaging.image import Calibration, Header, Image, to_grey
from radseg.imaging.reading import kind_of, read_image, reading
from radseg.imaging.volumes import calibration_of_grid
from radseg.scene.host import nodes_of_class, remove_node, scene
from radseg.scene.space import to_lps_matrix, to_ras_matrix

_AS_READ = "RadSeg.Image"
_OPENED_FROM: WeakKeyDictionary[Any, list[Path]] = WeakKeyDictionary()  # Not saved: a path can name a person.


def add_image(image: Image, name: str, files: list[Path] | None = None) -> Any:
    """A new volume node. For a cine it shows the frames of a new sequence."""
    volume = scene().AddNewNodeByClass("vtkMRMLScalarVolumeNode", name)
    volume.SetIJKToRASMatrix(to_ras_matrix(image.index_to_lps))
    volume.SetAttribute(_AS_READ, json.dumps(image.to_json()))
    fill(volume.SetAndObserveImageData, image.pixels[0])
    if len(image.pixels) > 1:
        sequence = scene().AddNewNodeByClass("vtkMRMLSequenceNode", name)
        sequence.SetIndexName("frame")
        sequence.SetIndexUnit("")
        for number, frame in enumerate(image.pixels):
            fill(sequence.SetDataNodeAtValue(volume, str(number)).SetAndObserveImageData, frame)
        browser = scene().AddNewNodeByClass("vtkMRMLSequenceBrowserNode", f"{name} frames")
        browser.AddProxyNode(volume, sequence, False)
    volume.CreateDefaultDisplayNodes()
    if files:
        _OPENED_FROM[volume] = files
    return volume


def remove_image(volume: Any) -> None:
    for node in (browser_of(volume), _sequence_of(volume), volume):
        remove_node(node)


def fill(set_image_data: Any, voxels: np.ndarray) -> None:
    data = vtkImageData()
    data.SetDimensions(voxels.shape[::-1])
    data.GetPointData().SetScalars(numpy_to_vtk(voxels.ravel(), deep=True))
    set_image_data(data)


def voxels_of(data: Any) -> np.ndarray:
    """A live [k, j, i, channel] view of a vtkImageData."""
    values: np.ndarray = vtk_to_numpy(data.GetPointData().GetScalars())
    return values.reshape(*data.GetDimensions()[::-1], -1)


def browser_of(volume: Any) -> Any:
    browsers = nodes_of_class("vtkMRMLSequenceBrowserNode")
    return next((one for one in browsers if one.GetSequenceNode(volume) is not None), None)


def _sequence_of(volume: Any) -> Any:
    browser = browser_of(volume)
    return browser.GetSequenceNode(volume) if browser else None


def image_of(volume: Any) -> Image:
    """The node's pixels in its own space. A linear transform above it moves the results along with it."""
    if volume is None or volume.GetImageData() is None:
        raise RadSegError("Choose an image first.")
    sequence = _sequence_of(volume)
    nodes = [sequence.GetNthDataNode(n) for n in range(sequence.GetNumberOfDataNodes())] if sequence else [volume]
    if is_warped(volume):
        return _unwarped(volume, nodes)
    frames = [to_grey(voxels_of(node.GetImageData())) for node in nodes]
    if len({frame.shape for frame in frames}) > 1:
        raise RadSegError("The frames of this sequence differ in size.")
    return Image(np.stack(frames), to_lps_matrix(volume.GetIJKToRASMatrix), *provenance_of(volume))


def is_warped(volume: Any) -> bool:
    """Slicer puts a series with gantry tilt or uneven slices under a grid transform."""
    parent = volume.GetParentTransformNode()
    return parent is not None and not parent.IsTransformToWorldLinear()


def transform_of(volume: Any) -> str | None:
    """The ID of the transform that results belong under. Those of a warped volume are in world space already."""
    return None if volume is None or is_warped(volume) else volume.GetTransformNodeID()


def _unwarped(volume: Any, frames: list[Any]) -> Image:
    warp, copies = vtkGeneralTransform(), []
    volume.GetParentTransformNode().GetTransformToWorld(warp)
    for frame in frames:
        copies.append(volume.NewInstance())
        copies[-1].CopyContent(frame)
        copies[-1].CopyOrientation(volume)
        copies[-1].ApplyNonLinearTransform(warp)
    pixels = np.stack([to_grey(voxels_of(copy.GetImageData())) for copy in copies])
    return Image(pixels, to_lps_matrix(copies[0].GetIJKToRASMatrix), *provenance_of(volume))


def provenance_of(volume: Any) -> tuple[Calibration | None, Header]:
    """A node's spacing may be a print size or a default, so the scale comes from its file."""
    columns, rows, slices = volume.GetImageData().GetDimensions()
    nodes = _carriers(volume)
    for node in nodes:
        stored = node.GetAttribute(_AS_READ)
        if stored:
            as_read = Image.from_json(json.loads(stored))
            if as_read.pixels.shape[2:] == (rows, columns):
                return as_read.calibration, as_read.header
    for path in (path for node in nodes for path in _files_of(node) if path.is_file()):
        if kind_of(path) == "dicom":
            from radseg.imaging.dicom_tags import calibration_of, header_of, open_dicom

            with reading(path.name):
                tags = open_dicom(path, pixels=False)
                if (tags.get("Rows"), tags.get("Columns")) == (rows, columns):
                    return calibration_of(tags), header_of(tags)
        elif kind_of(path):
            as_read = read_image([path])
            if as_read.pixels.shape[2:] == (rows, columns):
                return as_read.calibration, as_read.header
    # What Slicer's own tools derive from a volume keeps its millimetres.
    calibration = (
        calibration_of_grid(to_lps_matrix(volume.GetIJKToRASMatrix), slices, "volume spacing") if slices > 1 else None
    )
    return calibration, Header(oriented=bool(calibration))


def files_of(volume: Any) -> list[Path]:
    return _OPENED_FROM.get(volume) or _files_of(volume)


def is_from_dicom(volume: Any) -> bool:
    return any(node.GetAttribute("DICOM.instanceUIDs") for node in _carriers(volume))


def _carriers(volume: Any) -> list[Any]:
    """The nodes that can know where a volume came from."""
    sequence = _sequence_of(volume)
    return [volume, sequence, sequence.GetNthDataNode(0)] if sequence else [volume]


def _files_of(node: Any) -> list[Path]:
    instances, database = (node.GetAttribute("DICOM.instanceUIDs"), getattr(slicer, "dicomDatabase", None))
    names = [database.fileForInstance(instance) for instance in instances.split()] if instances and database else []
    if not any(names) and node.GetStorageNode() is not None:
        names = [node.GetStorageNode().GetFileName()]
    return [Path(name) for name in names if name]
