"""What was searched, dropped, flagged and matched, in a few sentences, for the terminal and the report."""

from collections import Counter

from shipsight.ships import Ships


def summarise(ships: Ships, types: bool = True) -> list[str]:
    return _places(ships) + (_types(ships) if types else [])


def _types(ships: Ships) -> list[str]:
    if "type" not in ships.details or not len(ships):
        return []
    tallies = {
        "Types": Counter(filter(None, ships.type)),
        "No type given": Counter(filter(None, ships.cause[ships.type == ""])),
    }
    return [f"{title}: {_tally(dict(counts.most_common()))}." for title, counts in tallies.items() if counts]


def _places(ships: Ships) -> list[str]:
    placed = [image for image in ships.images if image.searched_km2 is not None]
    if not placed:
        return []
    searched = f"Searched {_km2(sum(image.searched_km2 or 0 for image in placed))}"
    if "on_land" in ships.details:
        searched += f", of which {_km2(sum(image.water_km2 or 0 for image in placed))} is mapped as water"
    removed: Counter[str] = Counter()
    for image in placed:
        removed.update(image.removed)
    lines = [f"{searched}.", f"Detections removed: {_tally(removed)}."]
    if empty := [image.name for image in placed if not image.searched_km2]:
        others = f" and {len(empty) - 1} more" * (len(empty) > 1)
        lines.append(f"Nothing was searched in {empty[0]}{others}: no data lies in the area asked for.")
    flags = {"on land": ships.on_land.sum(), "likely azimuth ambiguity": ships.ambiguity.sum()}
    if any(flags.values()):
        lines.append(f"Kept and flagged: {_tally({flag: count for flag, count in flags.items() if count})}.")
    if "ais_status" in ships.details:
        counts = {status: (ships.ais_status == status).sum() for status in ("matched", "dark", "no_coverage")}
        lines.append(f"AIS: {_tally(counts | {'broadcasting but not detected': len(ships.unseen)})}.")
        lines += [f"{image.name}: {image.ais}" for image in placed if image.ais]
    return lines


def _km2(area: float) -> str:
    return f"{area:,.0f} km2" if area >= 100 else f"{area:.3g} km2"


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items())
