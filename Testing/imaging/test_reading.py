import gc

import av
import numpy as np
import pytest
import SimpleITK
from PIL import Image as Pillow

from made_up import dicom, region
from radseg import RadSegError
from radseg.imaging.reading import read_image
from radseg.imaging.sources import find_sources, only_source

RAMP = np.arange(40 * 60).reshape(40, 60).astype(np.uint8)


@pytest.mark.parametrize("extension", ["png", "jpg", "tif", "bmp"])
def test_a_pictures_dpi_is_no_scale(tmp_path, extension):
    Pillow.fromarray(RAMP).save(path := tmp_path / f"a.{extension}", dpi=(300, 300), quality=100)
    image = read_image([path])
    assert image.calibration is None
    assert np.abs(image.planes[0].astype(int) - RAMP).max() <= 2


def test_a_picture_is_turned_as_a_viewer_shows_it(tmp_path):
    exif = Pillow.Exif()
    exif[0x0112] = 6
    Pillow.fromarray(np.rot90(RAMP)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image([tmp_path / "a.png"]).planes[0], RAMP)


@pytest.mark.parametrize("extension", ["nrrd", "nii.gz"])
@pytest.mark.parametrize(("spacing", "scale"), [((0.1, 0.2), (0.1, 0.2)), ((1, 1), None), ((25.4 / 72,) * 2, None)])
def test_a_converted_pictures_spacing_is_no_scale(tmp_path, extension, spacing, scale):
    stored = SimpleITK.GetImageFromArray(RAMP)
    stored.SetSpacing(spacing)
    SimpleITK.WriteImage(stored, path := tmp_path / f"a.{extension}")
    calibration = read_image([path]).calibration
    assert (calibration and calibration.mm_per_pixel) == (scale and pytest.approx(scale))


@pytest.mark.parametrize(
    ("regions", "scale"),
    [
        ([((0, 0, 59, 39), (0.01, 0.02))], (0.1, 0.2)),
        ([((0, 0, 29, 39), (0.01, 0.01)), ((30, 0, 59, 39), (0.02, 0.02))], None),
        ([((0, 0, 119, 79), (0.01, 0.01))], None),
    ],
    ids=["non-square", "two scales", "shrunk picture"],
)
def test_ultrasound_regions_give_the_scale_only_when_it_is_certain(tmp_path, regions, scale):
    path = dicom(tmp_path / "a", RAMP, SequenceOfUltrasoundRegions=[region(*one) for one in regions])
    calibration = read_image([path]).calibration
    assert (calibration and calibration.mm_per_pixel) == (scale and pytest.approx(scale))


def test_a_corrected_x_ray_scale_wins_and_keeps_its_factor(tmp_path):
    tags = {"Modality": "DX", "PixelSpacing": [0.1, 0.2], "ImagerPixelSpacing": [0.12, 0.24]}
    image = read_image([dicom(tmp_path / "a", RAMP, "MONOCHROME1", **tags)])
    assert (image.calibration.mm_per_pixel, image.calibration.plane) == ((0.2, 0.1), "patient_calibrated")
    assert image.calibration.magnification == pytest.approx(1.2)
    assert np.array_equal(image.planes[0], 255 - RAMP)


def test_tilted_and_uneven_slices_keep_their_true_positions(tmp_path):
    def value_at(lps):
        return 1000 + 10 * lps[..., 1] + 20 * lps[..., 2]

    down = np.array((0, np.cos(0.3), -np.sin(0.3)))
    for number, z in enumerate((0, 2, 4, 8, 10)):
        places = np.array((0, 0, z)) + np.arange(40)[:, None, None] * down + np.zeros((1, 60, 3))
        dicom(
            tmp_path / f"{9 - number}",
            value_at(places).round().astype(np.uint16),
            Modality="CT",
            SeriesInstanceUID="1.2.3",
            PixelSpacing=[1, 1],
            ImagePositionPatient=[0, 0, z],
            ImageOrientationPatient=[1, 0, 0, *down.round(8)],
        )
    image = only_source(tmp_path).read()
    for k in range(image.pixels.shape[1]):
        assert image.pixels[0, k, 20, 30] == pytest.approx(value_at(image.to_lps((30, 20, k))), abs=2)


@pytest.mark.parametrize("kind", ["png", "dcm", "nrrd", "nii", "nii.gz"])
@pytest.mark.parametrize("kept", [0, 0.05, 0.6])
def test_a_cut_file_gets_one_sentence_that_names_it(tmp_path, kind, kept):
    noise = np.random.default_rng(0).integers(0, 255, (90, 90), np.uint8)
    path = tmp_path / f"cut.{kind}"
    if kind == "dcm":
        dicom(path, noise)
    else:
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(noise), path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    (source,) = find_sources([tmp_path]).sources
    with pytest.raises(RadSegError, match=rf"^cut\.{kind} cannot be read: [^\n]+\.$"):
        source.read()


def test_a_header_that_claims_a_huge_image_is_refused_before_it_is_read(tmp_path):
    path = dicom(tmp_path / "a.dcm", RAMP, Rows=60000, Columns=60000)
    header = "NRRD0004\ntype: short\ndimension: 3\nsizes: 4000 4000 4000\nendian: little\nencoding: raw\n\n"
    (tmp_path / "b.nrrd").write_text(header + "00")
    for huge in (path, tmp_path / "b.nrrd"):
        with pytest.raises(RadSegError, match="too large"):
            read_image([huge])


@pytest.mark.parametrize(("extension", "codec"), [("mp4", "mpeg4"), ("avi", "mjpeg")])
def test_a_video_is_a_loop_without_a_scale(tmp_path, extension, codec):
    with av.open(path := tmp_path / f"loop.{extension}", "w") as container:
        stream = container.add_stream(
            codec, 25, width=64, height=48, pix_fmt="yuvj420p" if codec == "mjpeg" else "yuv420p"
        )
        for grey in (40, 120, 200):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64), grey, np.uint8), "gray")))
        container.mux(stream.encode())
    source = only_source(path)
    image = source.read()
    assert (source.name, image.calibration, image.header.frame_seconds) == ("loop", None, pytest.approx(0.04))
    assert image.pixels.mean((1, 2, 3)) == pytest.approx((40, 120, 200), abs=4)


def test_a_failed_reading_leaves_garbage_collection_on(tmp_path):
    (empty := tmp_path / "empty.dcm").touch()
    with pytest.raises(RadSegError, match="it is empty"):
        read_image([empty])
    assert gc.isenabled()
