"""How often the assistant is exactly right on questions that a model wrote without seeing the training grammar.

A turn is right if the kind of answer, its ships and its number all are.

    python benchmarks/assistant.py benchmarks/questions/test.jsonl [MODEL] [--show]
"""

import json
import math
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harbour import harbour

from shipsight import Assistant
from shipsight.assistant.inventory import Inventory

KINDS = {
    "count": {"count_ships"},
    "find": {"find_ships"},
    "measure": {"measure_ships"},
    "classify": {"classify_ships"},
    "compare": {"compare_types"},
    "describe": {"describe_view"},
}


def is_right(turn, reply):
    record, kind = reply.record(), turn["kind"]
    if kind == "cannot":
        return "I can't tell" in reply.answer and not len(reply.ships)
    made = {call.get("shape", "hbb") if call["tool"] == "locate_ships" else call["tool"] for call in record["calls"]}
    right = bool(made & KINDS.get(kind, {kind})) and not reply.answer.startswith("I can't tell:")
    if "ships" in turn:
        right &= sorted(reply.ships.id.tolist()) == sorted(turn["ships"])
    if "number" in turn:  # the questions' distances are on the map's grid, and the product's on the ellipsoid
        right &= reply.number is not None and math.isclose(reply.number, turn["number"], rel_tol=1e-3)
    return right


def score(questions, model=None, show=False):
    """For each kind of question, and for "all", how many were right and how many were asked."""
    right, asked = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        inventory = Inventory(harbour(folder))
        for line in Path(questions).read_text().splitlines():
            assistant = Assistant(inventory, assistant=model)
            for place, turn in enumerate(json.loads(line)):
                reply = assistant.ask(turn["question"])
                kinds = [turn["kind"], "all", *["follow-ups"] * bool(place)]
                asked.update(kinds)
                right.update(kinds * (good := is_right(turn, reply)))
                if show and not good:
                    print(">" * place, turn["question"], f"[{turn['kind']}]", json.dumps(reply.record()["calls"]))
    return {kind: (right[kind], asked[kind]) for kind in sorted(asked)}


if __name__ == "__main__":
    for kind, (right, asked) in score(
        *(one for one in sys.argv[1:] if one != "--show"), show="--show" in sys.argv
    ).items():
        print(f"{kind}: {right} of {asked}, {100 * right / asked:.1f}%")
