"""Tiny base models with random weights, saved as the real ones are."""

import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from shipsight.instructions import dialogues, principles, unified

SMALL = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2}
PRESET = """
priming = 0.2
alignment = 0.05
rate = 0.01
guided_layers = 1
pack_tokens = 200

[architecture]
language_model = "{root}/llama"
encoders = [
    {{ name = "{root}/siglip", scales = [32, 16] }},
    {{ name = "{root}/dino", scales = [64, 32], strip = true }},
]
scorer = "{root}/siglip"
grid = 2
summary_tokens = 1
type_slots = 4
backbone_scales = [64]
tile = 128
coordinate_step = 0.02
shortcuts = true
lora_rank = 8
lora_layers = 1
prompt = "{{}}\\n"
"""


def tokenizer():
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    texts = [string.printable, dialogues.NO_SHIP, principles.SUITABLE_QUESTION, principles.TYPE_QUESTION]
    texts += [" Yes. It is a frigate. It is a barge.", *(one for many in unified.INSTRUCTIONS.values() for one in many)]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=512, special_tokens=["<s>", "</s>"], initial_alphabet=alphabet)
    core.train_from_iterator(texts, trainer)
    special = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "</s>"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **special)


def write_base_models(root):
    """Returns the path of a preset that uses them."""
    torch.manual_seed(0)
    words = tokenizer()
    language = SMALL | {"hidden_size": 64, "num_hidden_layers": 2, "vocab_size": len(words), "initializer_range": 0.15}
    vision, ends = SMALL | {"image_size": 32, "patch_size": 8}, {"bos_token_id": 0, "eos_token_id": 1}
    siglip = transformers.SiglipConfig(text_config=SMALL | ends | {"vocab_size": len(words)}, vision_config=vision)
    transformers.LlamaForCausalLM(transformers.LlamaConfig(**language, **ends)).save_pretrained(root / "llama")
    transformers.SiglipModel(siglip).save_pretrained(root / "siglip")
    transformers.Dinov2Model(transformers.Dinov2Config(**vision)).save_pretrained(root / "dino")
    for name in ("llama", "siglip"):
        words.save_pretrained(root / name)
    (root / "tiny.toml").write_text(PRESET.format(root=root))
    return root / "tiny.toml"
