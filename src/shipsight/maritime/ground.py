"""What is kept of a georeferenced scene once it is closed, for matching AIS to it."""

from msgspec import Struct

from shipsight.maritime.coverage import Coverage
from shipsight.scene.acquisition import Acquisition
from shipsight.scene.georef import Georef
from shipsight.scene.stretch import Sensor


class Ground(Struct):
    georef: Georef
    acquisition: Acquisition
    sensor: Sensor
    coverage: Coverage
