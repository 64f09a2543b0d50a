import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from radseg.geometry.contours import area, centroid, perimeter, rectangle_axes
from radseg.geometry.peaks import peak
from radseg.geometry.tracing import filled, outer_contour, smooth_outline, without_holes
from radseg.imaging.grid import box_around


def ellipse(long, short, degrees, centre=0j):
    around = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    points = centre + (long * np.cos(around) + 1j * short * np.sin(around)) * np.exp(1j * np.radians(degrees))
    return np.column_stack((points.real, points.imag))


def diameters(loop):
    return [np.linalg.norm(np.subtract(*line)) for line in rectangle_axes(loop)]


def test_the_reference_ellipse_has_its_published_size():
    loop = ellipse(3, 1, 30)
    assert [area(loop), perimeter(loop), *diameters(loop)] == pytest.approx([9.42, 13.36, 6, 2], abs=0.006)


@given(st.floats(0, 360), st.floats(-500, 500), st.booleans())
def test_size_does_not_depend_on_where_an_outline_lies(degrees, shift, mirror):
    loop = ellipse(5, 2, degrees, shift * (1 + 2j)) * (-1 if mirror else 1, 1)
    assert [area(loop), *diameters(loop)] == pytest.approx([10 * np.pi, 10, 4], rel=1e-3)
    assert centroid(loop) == pytest.approx(loop.mean(0), abs=1e-6)


@given(st.floats(0, 180), st.floats(15, 40))
def test_tracing_a_mask_does_not_count_the_pixels_stairs(degrees, long):
    loop = ellipse(long, 10, degrees, 50.3 + 49.6j)
    traced = smooth_outline(filled(loop, (100, 100)))
    assert perimeter(traced) == pytest.approx(perimeter(loop), rel=0.02)
    assert area(traced) == pytest.approx(area(loop), rel=0.02)


@given(st.floats(10, 20), st.floats(10, 20))
def test_contours_and_peaks_are_finer_than_a_pixel(x, y):
    rows, columns = np.indices((32, 32))
    radius = np.hypot(columns - x, rows - y)
    loop = outer_contour(np.clip(0.5 + (6 - radius) / 4, 0, 1))
    assert np.linalg.norm(loop - (x, y), axis=1) == pytest.approx(6, abs=0.05)
    assert peak(np.exp(-0.5 * (radius / 1.1) ** 2))[0] == pytest.approx((x, y), abs=0.06)


@given(st.integers(0, 1000), st.sampled_from([(9, 12), (4, 7, 5)]))
def test_boxes_and_holes_are_scipys(seed, shape):
    random = np.random.default_rng(seed)
    sparse, dense = random.random(shape) < 0.03, random.random(shape[-2:]) < 0.6
    sparse.flat[seed % sparse.size] = True
    assert box_around(sparse)[0] == ndimage.find_objects(sparse.astype(int))[0]
    assert np.array_equal(without_holes(dense), ndimage.binary_fill_holes(dense))
