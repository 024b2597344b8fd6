"""Three short runs on the dialogues alone, for equal times, each measured on the same held-out pictures.

python benchmarks/ablations.py titanic features runs/ablations MINUTES
"""

import sys
from pathlib import Path

from msgspec.structs import replace

from shipsight.training.settings import Settings
from shipsight.training.vlm.corpus import InstructionSet
from shipsight.training.vlm.preset import read_preset
from shipsight.training.vlm.run import train_vlm

RUNS = {
    "reasoning, two encoders": ("dialogues.json", 2),
    "no reasoning, two encoders": ("dialogues_no_reasoning.json", 2),
    "no reasoning, SigLIP alone": ("dialogues_no_reasoning.json", 1),
}


def main(data, cache, work, minutes):
    small, settings = read_preset("small"), Settings(float(minutes), None, 1, 0.08, "cpu", 0, False, "ablation")
    for number, (name, (file, encoders)) in enumerate(RUNS.items()):
        architecture = replace(small.architecture, encoders=small.architecture.encoders[:encoders])
        preset = replace(small, architecture=architecture, priming=0.12)
        card = train_vlm(
            [InstructionSet(Path(data, file))], Path(work, str(number)), settings, preset, Path(cache), True
        )
        print(name, card.validation["dialogues"], flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
