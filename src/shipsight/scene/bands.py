"""Which of a file's bands to look at."""

import re
from collections.abc import Sequence

POLARISATIONS = ("vv", "hh", "vh", "hv")
RGB = ("red", "green", "blue")
NUMBERED = {"4": "red", "3": "green", "2": "blue"}  # Sentinel-2, and Landsat 8 and 9
SENTINEL2_STACKS = (12, 13)


def role_of(description: str | None) -> str | None:
    """What a band holds, from a name such as `Red`, `B04` or `Sigma0_VH_db`."""
    words = re.split(r"[^a-z0-9]+", (description or "").lower())
    if "edge" in words:
        return None
    for word in words:
        if word in (*RGB, *POLARISATIONS):
            return word
        if numbered := re.fullmatch(r"b0?([234])", word):
            return NUMBERED[numbered[1]]
    return None


def is_radar(roles: Sequence[str]) -> bool:
    return any(role in POLARISATIONS for role in roles)


def default_bands(roles: Sequence[str]) -> list[int]:
    """Zero-based. Two bands are a pair of polarisations, if the scene turns out to be radar."""
    if is_radar(roles):
        return [roles.index(role) for role in POLARISATIONS if role in roles][:2]
    if set(RGB) <= set(roles):
        return [roles.index(colour) for colour in RGB]
    count = len(roles) - roles.count("alpha")
    return [3, 2, 1] if count in SENTINEL2_STACKS else list(range(min(count, 3)))
