import importlib.util

from shipsight import geometry


def f1(found, truth, iou=0.5):
    """Agreement between two sets of corners, neither of which overlaps itself."""
    _, matched, overlap, _ = geometry.overlaps(found, truth)
    return 2 * len(set(matched[overlap >= iou])) / (len(found) + len(truth))


def reference_scorer(real_data):
    """The independent scorer that is kept beside the data."""
    spec = importlib.util.spec_from_file_location("score", real_data.parent / "tools" / "score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.score
