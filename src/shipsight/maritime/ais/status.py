"""Marking a scene's ships as matched, dark or beyond the AIS's coverage."""

from dataclasses import replace

import numpy as np

from shipsight.maritime.ais.matching import Expected, match, radar_shift, within_reach
from shipsight.maritime.ais.reports import Reports, Wanted
from shipsight.maritime.ais.tracks import Tracks, tracks_at
from shipsight.maritime.ground import Ground
from shipsight.scene.georef import moved, span
from shipsight.ships import DETAILS, Record, Ships, iso_time

TRACK_SECONDS = 3600
HEARD_SECONDS, HEARD_M = 1200, 50_000  # a ship is dark only if another was heard this near in time and place
MARGIN_M = 60_000
DOUBT_S = {"optical": 5, "sar": 45}


def wanted(ground: Ground) -> Wanted:
    return Wanted(
        ground.georef.bounds(MARGIN_M), (_middle_time(ground) - TRACK_SECONDS, _middle_time(ground) + TRACK_SECONDS)
    )


def mark(ships: Ships, ground: Ground, reports: Reports) -> Ships:
    """`ships` are those of one image."""
    expected = _expect(reports, ground)
    tracks = expected.tracks
    shown = moved(tracks.lonlat, expected.shift)
    track, ship = match(expected, ships.lonlat, ships.length_m, ground.georef.pixel_m.mean())
    recent = tracks.gap_s <= HEARD_SECONDS
    status = np.where(within_reach(ships.lonlat, tracks.lonlat[recent], HEARD_M), "dark", "no_coverage").astype(object)
    status[ships.ambiguity] = ""
    status[ship] = "matched"
    details = {"ais_status": status}
    matched = {
        "mmsi": tracks.mmsi[track],
        "ais_name": tracks.name[track],
        "ais_type": tracks.type[track],
        "ais_length_m": tracks.length_m[track],
        "ais_distance_m": span(shown[track], ships.lonlat[ship])[0].round(),
    }
    for name, values in matched.items():
        details[name] = np.full(len(ships), DETAILS[name], values.dtype)
        details[name][ship] = values
    if "ambiguity" in ships.details:
        details["ambiguity"] = ships.ambiguity & (status != "matched")
    unseen = recent & ground.coverage.contains(ground.georef.to_pixels(shown))
    unseen[track] = False
    (image,) = ships.images
    image = replace(
        image, ais=_note(status, recent, ground, reports), unseen=_records(tracks[unseen], image.name, ground)
    )
    return replace(ships, images=(image,), details=ships.details | details)


def _middle_time(ground: Ground) -> float:
    return float(ground.acquisition.seconds(np.array(ground.georef.size[1] / 2)))


def _expect(reports: Reports, ground: Ground) -> Expected:
    georef, radar, middle = ground.georef, ground.acquisition.radar, _middle_time(ground)
    tracks = tracks_at(reports.rows.filter(wanted(ground).filter()), middle, georef.centre)
    rows = np.clip(np.nan_to_num(georef.to_pixels(tracks.lonlat)[:, 1]), 0, georef.size[1])
    later = ground.acquisition.seconds(rows) - middle
    tracks = replace(tracks, lonlat=moved(tracks.lonlat, tracks.velocity * later[:, None]))
    if not radar:
        return Expected(tracks, np.zeros_like(tracks.velocity), np.full(len(later), DOUBT_S[ground.sensor]))
    shift = np.nan_to_num(radar_shift(tracks, georef, radar))
    return Expected(tracks, shift, 10 + 0.3 * np.hypot(*shift.T) / np.maximum(np.hypot(*tracks.velocity.T), 1))


def _note(status: np.ndarray, recent: np.ndarray, ground: Ground, reports: Reports) -> str:
    """Why ships have no coverage, or nothing if all have."""
    if recent.any():
        if not (status == "no_coverage").any():
            return ""
        return f"The AIS doesn't cover part of the scene: it has no report within {HEARD_M // 1000} km of some ships."
    taken = iso_time(_middle_time(ground))
    if not reports.span:
        return "The AIS doesn't cover the scene: it has no report near it. No ship is called dark."
    first, last = map(iso_time, reports.span)
    return (
        f"The AIS doesn't cover the scene: it has no report there within {HEARD_SECONDS // 60} minutes of {taken}. "
        f"Those that were read run from {first} to {last}. No ship is called dark."
    )


def _records(tracks: Tracks, image: str, ground: Ground) -> tuple[Record, ...]:
    rows = ground.georef.to_pixels(tracks.lonlat)[:, 1]
    return tuple(
        {
            "image": image,
            "mmsi": int(tracks.mmsi[at]),
            "time": iso_time(float(ground.acquisition.seconds(rows[at]))),
            "lon": round(float(tracks.lonlat[at, 0]), 6),
            "lat": round(float(tracks.lonlat[at, 1]), 6),
            "ais_name": tracks.name[at] or None,
            "ais_type": tracks.type[at] or None,
            "ais_length_m": None if np.isnan(tracks.length_m[at]) else float(tracks.length_m[at]),
            "report_gap_s": round(float(tracks.gap_s[at])),
        }
        for at in range(len(rows))
    )
