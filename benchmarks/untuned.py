"""An untuned model's answers to a test set, for `shipsight eval caption|vqa --predictions`.

The shipped model's own base has a random projector, and so is blind. SmolVLM is its nearest relative that sees: a
SigLIP encoder and the same SmolLM2, aligned by its makers.

    python benchmarks/untuned.py SAMPLE answers.json test/captions.json test/vqa.json
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import torch
from transformers import AutoModelForImageTextToText, AutoTokenizer

from shipsight.evaluation.answers import read_test_set
from shipsight.vlm.encoders import resized
from shipsight.vlm.pictures import read_picture
from shipsight.vlm.pretrained import frozen

NAME, SIDE, IMAGE_TOKENS, LIMIT = "HuggingFaceTB/SmolVLM-256M-Instruct", 512, 64, 64
IMAGE = f"<fake_token_around_image><global-img>{'<image>' * IMAGE_TOKENS}<fake_token_around_image>"


@torch.inference_mode()
def main(sample, out, *test_sets):
    model, tokenizer = (
        frozen(AutoModelForImageTextToText, NAME, torch.device("cpu")),
        AutoTokenizer.from_pretrained(NAME),
    )
    by_image, answers = defaultdict(list), {}
    for record in (record for path in test_sets for record in read_test_set(Path(path), int(sample))):
        by_image[record["image"]].append(record)
    for image, records in by_image.items():
        pixels = torch.tensor(resized([read_picture(image)], SIDE) / 127.5 - 1).permute(0, 3, 1, 2).to(model.dtype)
        visual = model.model.connector(model.model.vision_model(pixels).last_hidden_state)[0]
        prompts = [
            f"<|im_start|>User:{IMAGE}{one['rounds'][0].question}<end_of_utterance>\nAssistant:" for one in records
        ]
        batch = tokenizer(prompts, padding=True, padding_side="left", return_tensors="pt")
        embedded = model.get_input_embeddings()(batch.input_ids)
        embedded[batch.input_ids == model.config.image_token_id] = visual.repeat(len(records), 1)
        rows = model.generate(inputs_embeds=embedded, attention_mask=batch.attention_mask, max_new_tokens=LIMIT)
        texts = tokenizer.batch_decode(rows, skip_special_tokens=True)
        answers |= {record["id"]: text for record, text in zip(records, texts, strict=True)}
    Path(out).write_text(json.dumps(answers, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
