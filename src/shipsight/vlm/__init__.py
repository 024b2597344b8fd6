"""The papers' visual-language model, and SAM. Importing this checks that the `vlm` extra is installed."""

import os
from importlib.util import find_spec

from shipsight.errors import ModelError

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read once, at import

if not all(map(find_spec, ("torch", "transformers"))):
    raise ModelError('models from Hugging Face need the vlm extra. In the checkout, run: pip install ".[vlm]"')
