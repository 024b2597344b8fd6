"""Pixels in: rasters, their stretch, windows and georeferencing."""

from shipsight.scene.scene import ReadOptions, Scene, open_scene
from shipsight.scene.sources import IMAGE_SUFFIXES, find_images

__all__ = ["IMAGE_SUFFIXES", "ReadOptions", "Scene", "find_images", "open_scene"]
