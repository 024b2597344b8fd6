import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shipsight import geometry
from shipsight.detection.hulls import Hulls, merge
from shipsight.scene.pyramid import Pyramid
from shipsight.scene.windows import Window, grid

boxes = st.tuples(
    st.floats(-500, 500), st.floats(-500, 500), st.floats(21, 900), st.floats(2, 20), st.floats(-7, 7)
).map(lambda row: np.array([row]))


@given(boxes)
def test_corners_round_trip(obb):
    corners = geometry.obb_to_corners(obb)
    again = geometry.corners_to_obb(corners)
    assert again[0, :4] == pytest.approx(obb[0, :4], abs=1e-6)
    assert np.sin(again[0, 4] - obb[0, 4]) == pytest.approx(0, abs=1e-9)


@given(boxes)
def test_a_square_hull_fills_its_envelope(obb):
    envelope = geometry.envelope(geometry.obb_to_corners(obb))
    assert geometry.hull_hbb(obb, np.ones((1, 4))) == pytest.approx(envelope, abs=1e-3)


@given(boxes, st.floats(1.1, 2.5))
def test_hull_hbb_hugs_the_outline(obb, taper):
    outline = geometry.hull_outline(obb, taper, points=4000)
    assert geometry.hull_hbb(obb, np.full((1, 4), taper)) == pytest.approx(geometry.envelope(outline), abs=0.1)


def test_a_pointed_bow_shortens_only_its_own_end():
    obb = np.array([[0, 0, 100, 20, np.pi / 4]])
    xmin, ymin, xmax, ymax = geometry.hull_hbb(obb, np.array([[1, 2, 2, 1]]))[0]
    assert (xmin, ymin) == pytest.approx((-42.43, -42.43), abs=0.01)
    assert (xmax, ymax) == pytest.approx((36.06, 36.06), abs=0.01)


def hulls(rows, scores):
    return Hulls(np.array(rows, float), np.ones((len(rows), 4)), np.array(scores))


def test_merge_keeps_thin_ships_moored_side_by_side():
    pair = hulls([[100, 100, 120, 10, np.pi / 4], [108, 92, 120, 10, np.pi / 4]], [0.9, 0.8])
    assert merge(pair).score.tolist() == [0.9, 0.8]


def test_merge_drops_repeats_and_parts():
    left = hulls([[100, 100, 120, 20, 0], [140, 100, 30, 16, 0]], [0.8, 0.5])
    right = hulls([[102, 100, 118, 21, 0.02]], [0.9])
    assert merge(Hulls.join([left, right])).score.tolist() == [0.9]
    assert len(merge(Hulls.join([])).score) == 0


@given(st.integers(1, 9000), st.integers(1, 9000))
def test_grid_covers_each_pixel_once(width, height):
    windows = grid(Window(0, 0, width, height), 2048, 128)
    assert sum(window.width * window.height for window in windows) == width * height
    assert all(0 < w.width <= 2048 and 0 < w.height <= 2048 and w.left % 128 == w.top % 128 == 0 for w in windows)


@given(st.floats(-3, 3), st.floats(40, 250))
def test_a_view_is_centred_on_its_frame_at_any_scale(angle, side):
    pixels = np.zeros((401, 333, 1), np.uint8)
    pixels[192:208, 152:168] = 255
    view = Pyramid(pixels).view((160, 200, side, side, angle), (32, 32))[..., 0].astype(float)
    for profile in (view.sum(axis=0), view.sum(axis=1)):
        assert np.average(np.arange(32) + 0.5, weights=profile) == pytest.approx(16, abs=0.1)
