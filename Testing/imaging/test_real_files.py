"""Files as scanners and people save them, against the right reading of each."""

import json

import numpy as np
import pytest

from radseg import RadSegError
from radseg.imaging.sources import find_sources, only_source

RESAMPLED = ("series/ct_missing_slice", "series/ct_gantry_tilt", "series/ct_tilt_uneven")
FOLDERS = ("xray", "secondary", "syntax", "enhanced", "series", "charset", "pictures", "volumes")


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "files/expected.json").read_text("utf-8"))["cases"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_each_file_reads_as_expected(data, expected, folder):
    cases = {name: right for name, right in expected.items() if name.startswith(folder) and name not in RESAMPLED}
    assert cases
    for name, right in cases.items():
        source = only_source(data / "files" / name)
        if right["result"] == "read":
            check(name, source.read(), right)
        else:
            with pytest.raises(RadSegError):
                source.read()


def check(name, image, right):
    assert image.pixels.shape == (right["frames"], right["slices"], *right["size"][::-1]), name
    if name.endswith("imagej_scaled.tif"):  # Offered, and used only once the user enters it.
        assert image.calibration is None
        assert "0.2 mm" in image.header.notes[0]
    elif right["mm_per_pixel"] is None:
        assert image.calibration is None, name
    else:
        assert image.calibration.mm_per_pixel == pytest.approx(right["mm_per_pixel"], rel=1e-4), name
        assert image.calibration.plane == right.get("scale_plane", "patient"), name
    if "shown_bright_xy" in right and right["slices"] == 1:
        bright, dark = (image.planes[0][tuple(right[f"shown_{k}_xy"][::-1])] for k in ("bright", "dark"))
        assert bright > dark, name
    if "probe" in right and right["polarity"] == "min_is_black":
        for probe in np.atleast_1d(right["probe"]):
            x, y = probe["xy"]
            assert np.abs(image.planes[:, y, x] - probe["rescaled"]).min() <= 2, name
    if right.get("last_slice_lps"):
        assert image.to_lps((0, 0, right["slices"] - 1)) == pytest.approx(right["last_slice_lps"], abs=0.02), name
    if right.get("brightest_voxel_lps"):
        index = np.unravel_index(image.pixels.argmax(), image.pixels.shape)[:0:-1]
        assert image.to_lps(index) == pytest.approx(right["brightest_voxel_lps"], abs=0.01), name


@pytest.mark.parametrize("name", RESAMPLED)
def test_irregular_series_are_resampled_between_their_true_ends(data, expected, name):
    image = only_source(data / "files" / name).read()
    ends = image.to_index([expected[name][f"{end}_slice_lps"] for end in ("first", "last")])
    assert ends[:, 2] == pytest.approx((0, image.pixels.shape[1] - 1), abs=0.01)
    assert "resampled" in image.header.notes[0]


def test_a_cd_export_is_split_into_its_series(data, expected):
    survey = find_sources([data / "files/cd_export"])
    assert len(survey.sources) == expected["cd_export"]["series_count"]
    assert [path.name for path in survey.skipped] == ["DICOMDIR"]


def test_scanners_ultrasound_scales_match_their_own_callipers(data):
    folder = data / "files/ultrasound"
    for name, right in json.loads((folder / "expected.json").read_text()).items():
        image = only_source(folder / name).read()
        scale = right["mm_per_pixel_xy"]
        assert image.planes.shape == (right["frames"], right["rows"], right["columns"])
        assert (image.calibration and image.calibration.mm_per_pixel) == (scale and pytest.approx(scale))
        if check := right.get("calliper_check"):
            ends = image.to_plane(image.to_lps([(*check[f"p{n}_xy"], 0) for n in (0, 1)]))
            assert np.linalg.norm(ends[0] - ends[1]) == pytest.approx(check["printed_mm"], rel=0.01)
