"""Pairing tracks with detections, one to one."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from shipsight.geometry import Array
from shipsight.maritime.ais.tracks import Tracks
from shipsight.scene.acquisition import RadarGeometry
from shipsight.scene.georef import Georef, in_space, offset

GATE_SPREADS, GATE_M = 4, (300, 3000)
CHANCE_DENSITY = 2e-8  # the fit, per square metre, at which a pair is as likely chance as not
MIN_TO_CALIBRATE = 12


class Expected(NamedTuple):
    """Where each track should show in the image."""

    tracks: Tracks
    shift: Array  # (N, 2) metres east and north of the track's position
    doubt_s: Array  # (N,) the shift's likely error, for each m/s of speed


def radar_shift(tracks: Tracks, georef: Georef, radar: RadarGeometry) -> Array:
    """A radar places things along its track by their Doppler shift, so a ship that recedes appears earlier."""
    pixels = georef.to_pixels(tracks.lonlat)
    steps = georef.metres(pixels)
    away, ahead = np.moveaxis(steps / np.linalg.norm(steps, axis=1, keepdims=True), 2, 0)
    seconds = np.interp(pixels[:, 0], radar.columns, radar.displacement_s)
    return -(seconds * (tracks.velocity * away).sum(axis=1))[:, None] * ahead


def match(expected: Expected, lonlat: Array, length_m: Array, pixel_m: float) -> tuple[Array, Array]:
    """The indices of the paired tracks and of their detections.

    With enough moving pairs, their errors are fitted as an offset plus a linear function of velocity, and the pairing
    is done again. That takes up an unknown radar geometry, a wrong clock and a shifted map.
    """
    tracks, shift, doubt = expected
    reach = GATE_M[1] + np.linalg.norm(shift, axis=1).max(initial=0)
    near = KDTree(in_space(tracks.lonlat)).sparse_distance_matrix(
        KDTree(in_space(lonlat)), reach, output_type="ndarray"
    )
    track, ship = near["i"], near["j"]
    miss = offset(tracks.lonlat[track], lonlat[ship]) - shift[track]
    misfit = _length_misfit(tracks.length_m[track], length_m[ship], pixel_m)
    speed = np.linalg.norm(tracks.velocity, axis=1)
    steady = 30**2 + (1.5 * pixel_m) ** 2 + (0.3 * np.nan_to_num(tracks.length_m, nan=100)) ** 2 + tracks.spread_m**2
    terms = np.column_stack([tracks.velocity, np.ones(len(speed))])[track]
    error = miss
    for _ in range(3):
        spread = np.sqrt(steady + (doubt * speed) ** 2)[track]
        chosen = _assign(track, ship, np.linalg.norm(error, axis=1), spread, misfit)
        moving = chosen[speed[track[chosen]] > 2]
        if len(moving) < MIN_TO_CALIBRATE:
            break
        error = miss - terms @ _robust_fit(terms[chosen], miss[chosen])
        doubt = np.minimum(doubt, 3 + np.median(np.linalg.norm(error[moving], axis=1) / speed[track[moving]]))
    return track[chosen], ship[chosen]


def within_reach(lonlat: Array, others: Array, metres: float) -> Array:
    """Whether each of `lonlat` has one of `others` within `metres`."""
    return KDTree(in_space(others)).query(in_space(lonlat))[0] <= metres


def _length_misfit(broadcast: Array, measured: Array, pixel_m: float) -> Array:
    """0 where the lengths agree or one is unknown, rising to 3 where one is about three times the other."""
    ratio = np.log((measured + 3 * pixel_m) / (broadcast + 3 * pixel_m))
    return np.nan_to_num(np.minimum((ratio / 0.45) ** 2 / 2, 3))


def _assign(track: Array, ship: Array, metres: Array, spread: Array, misfit: Array) -> Array:
    """The candidate pairs that together are likeliest, with Student's t for the errors. Any track may go unpaired."""
    gate = np.clip(GATE_SPREADS * spread * (1 - misfit / 8), *GATE_M)
    allowed = np.flatnonzero(metres < gate)
    if not len(allowed):
        return allowed
    fit = -np.log(2 * np.pi * spread**2 * CHANCE_DENSITY) - 3 * np.log1p((metres / spread) ** 2 / 4) - misfit
    gain = np.logaddexp(0, fit[allowed])
    rows, columns = int(track.max()) + 1, int(ship.max()) + 1
    alone = np.arange(rows)
    cost = gain.max() + 1 - np.concatenate([gain, np.zeros(rows)])
    edges = np.concatenate([track[allowed], alone]), np.concatenate([ship[allowed], columns + alone])
    _, partner = min_weight_full_bipartite_matching(csr_array((cost, np.array(edges, np.int32))))
    return allowed[partner[track[allowed]] == ship[allowed]]


def _robust_fit(terms: Array, errors: Array) -> Array:
    """Least squares that gives wrong pairs ever less weight, and leaves at zero what the pairs don't determine."""
    weights = np.ones((len(terms), 1))
    for _ in range(20):
        fitted = np.linalg.solve(terms.T @ (weights * terms) + np.diag([4, 4, 1]), terms.T @ (weights * errors))
        left = np.linalg.norm(errors - terms @ fitted, axis=1, keepdims=True)
        weights = 1 / (1 + (left / max(np.median(left), 20)) ** 2)
    return fitted
