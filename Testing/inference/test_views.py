import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from radseg.imaging.grid import regridded
from radseg.inference.model import load_model
from radseg.inference.picture import Picture, Window
from radseg.inference.views import volume_on
from radseg.networks.pyramid import _max_pooled


@given(st.floats(0.4, 9), st.floats(-180, 180), st.booleans())
def test_a_view_shows_the_places_that_its_window_names(zoom, degrees, mirror):
    ramps = np.indices((401, 500))[::-1] / 500  # Each pixel's grey is its x, or its y.
    window = Window(np.array((251.3, 190.8)), np.diag((1.0, 1.2)), (12, 16)).varied(zoom, degrees)
    window = window.mirrored() if mirror else window
    seen = Picture(load_model("pelvic-mri", {"device": "cpu"}), ramps, (0, 1)).views([window])[0]
    pixels = np.moveaxis(np.indices(window.size)[::-1], 0, -1)
    assert 500 * seen.movedim(0, -1).numpy() == pytest.approx(window.to_picture(pixels, 1), abs=0.01)


@given(st.tuples(*[st.floats(-2, 2)] * 3))
def test_a_volume_is_resampled_as_scipy_does_it(turn):
    values, grid = np.random.default_rng(0).random((9, 11, 13), np.float32), np.eye(4)
    grid[:3] = np.column_stack((0.8 * Rotation.from_rotvec(turn).as_matrix(), (5, 4, 3)))
    expected = regridded(values, np.eye(4), grid, (6, 7, 8), 1, "grid-constant")
    assert volume_on(torch.from_numpy(values), grid, (6, 7, 8)).numpy() == pytest.approx(expected, abs=1e-4)


@given(st.integers(2, 9), st.integers(2, 9))
def test_pooling_takes_the_greatest_of_three_by_three(rows, columns):
    values = np.random.default_rng(0).random((rows, columns))
    expected = ndimage.maximum_filter(values, 3)[::2, ::2]
    assert np.array_equal(_max_pooled(torch.from_numpy(values)[None, None])[0, 0], expected)
