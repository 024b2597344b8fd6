"""shipsight's generation beside stock `transformers.generate`, on the same weights and visual tokens.

Stock gets a batch wherever the prompts have one length, which is all that it can do without padding.

    python benchmarks/generation.py data
"""

import sys
import time
from pathlib import Path

import numpy as np
from stock import as_stock, stock_answers

from shipsight.instructions.codec import read_boxes
from shipsight.instructions.questions import CAPTION_REQUEST
from shipsight.instructions.unified import INSTRUCTIONS
from shipsight.models.folder import SHIPPED_VLM
from shipsight.vlm.dialogue import REASONED
from shipsight.vlm.generation import MAX_ANSWER
from shipsight.vlm.model import Vlm
from shipsight.vlm.pictures import read_picture


def ours(vlm, visual, questions):
    session, answers = vlm.session(), []
    threads = session.show(visual)
    for question in questions:
        replies = session.ask(threads, [question] * len(threads))
        threads = [reply.thread for reply in replies]
        answers += [reply.text for reply in replies]
    return answers


def stock(model, vlm, visual, questions):
    prompt, answers = [], []
    for question in questions:
        prompt += vlm.vocabulary.question(question)
        rows = stock_answers(model, vlm, visual, prompt, MAX_ANSWER)
        prompt += rows[0]
        answers += map(vlm.vocabulary.text, rows)
    return answers


def same(one, other):
    """Boxes agree if they lie within a fiftieth of the tile."""
    first, second = (read_boxes(text, "hbb", (1, 1)) for text in (one, other))
    return len(first) == len(second) and np.allclose(first, second, atol=0.02) if len(first) else one == other


def split(images, size):
    return [images[at : at + size] for at in range(0, len(images), size)]


def main(data, folder=SHIPPED_VLM):
    vlm = Vlm(Path(folder))
    model = as_stock(vlm, Path(folder))
    chips = vlm.see([read_picture(path) for path in sorted(Path(data).glob("classify/fgsc23/test/*/*"))[::70]])
    scenes = sorted(Path(data).glob("detect/ssdd/**/*.jpg"))[::32][:36]
    tiles = vlm.see([read_picture(path) for path in scenes], tiles=True)
    cases = {
        "a caption": (split(chips, 1), [CAPTION_REQUEST]),
        "a dialogue": (split(chips[::2], 1), REASONED),
        "boxes, 1 tile": (split(tiles[:12], 1), INSTRUCTIONS["hbb"][:1]),
        "boxes, 12 tiles": (split(tiles, 12), INSTRUCTIONS["hbb"][:1]),
    }
    for name, (batches, questions) in cases.items():
        seconds, answers = [], []
        for run in (ours, lambda *given: stock(model, *given)):
            run(vlm, batches[0], questions[:1])
            start = time.perf_counter()
            answers.append([text for visual in batches for text in run(vlm, visual, questions)])
            seconds.append((time.perf_counter() - start) / len(batches))
        agreed = f"{sum(map(same, *answers))} of {len(answers[0])} answers the same"
        print(f"{name}: {seconds[0]:.2f} s, stock {seconds[1]:.2f} s, {seconds[1] / seconds[0]:.1f} times; {agreed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
