import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from made_up import vertebrae
from radseg.exams.spine_shape.outlines import through_points
from radseg.retrieval import polygons, tokens
from radseg.retrieval.descriptors import DESCRIPTORS
from radseg.retrieval.moments import hu_moments
from radseg.retrieval.shapes import normalised, procrustes_distance

SQUARE, RECTANGLE = np.array([(0, 1, 1 + 1j, 1j)]) / 4, np.array([(0, 2, 2 + 1j, 1j)]) / 6


def test_the_published_values():
    assert hu_moments(RECTANGLE)[0] == pytest.approx((0.20833, 0.015625, 0, 0), abs=1e-5)
    assert polygons.relevance(SQUARE)[0] == pytest.approx(0.1963, abs=1e-4)
    turning = [polygons.turning_function(through_points(shape[0])[None]) for shape in (SQUARE, RECTANGLE)]
    assert polygons.turning_distance(turning[0][0], turning[1]) == pytest.approx(0.5854, abs=2e-3)
    assert polygons.fourier_amplitudes(SQUARE)[0, :4] == pytest.approx((0, 0, 0, 0.5), abs=1e-9)
    assert polygons.fourier_amplitudes(RECTANGLE)[0, :4] == pytest.approx((0, 0.5, 0, 0.25), abs=1e-9)
    assert procrustes_distance(SQUARE[0], RECTANGLE) == pytest.approx(0.3162, abs=1e-4)
    assert procrustes_distance(np.array((0, 4, 3j)), np.array([(0, 4, -3j)])) == pytest.approx(0.8314, abs=1e-4)


def test_a_circle_is_one_token():
    circle = np.exp(2j * np.pi * np.arange(128) / 128)[None] / (2 * np.pi)
    curvatures = tokens.tokens(circle).reshape(3, 2, -1)[0, 0]
    assert curvatures == pytest.approx([2 * np.pi] + [0] * 11, rel=0.01)


@pytest.mark.parametrize("name", DESCRIPTORS)
@given(st.floats(0, 2 * np.pi), st.floats(0.2, 50), st.booleans())
def test_a_moved_scaled_or_mirrored_shape_is_nearest_to_itself(name, turn, scale, mirror):
    shapes, descriptor = vertebrae(20), DESCRIPTORS[name]
    copy = (shapes[:1].conj() if mirror else shapes[:1]) * scale * np.exp(1j * turn) + 40
    own, others = (descriptor.of(normalised(one)).astype(np.float32) for one in (copy, shapes))
    distances = descriptor.distance(own[0], others)
    assert distances[0] < 0.1 * distances[1:].min()
