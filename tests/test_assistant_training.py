import json
import string
from pathlib import Path
from random import Random

import pytest
import transformers

import shipsight
from shipsight.assistant.frames import TYPE_ROLES, Frame, Number, to_call
from shipsight.assistant.words import plain, split_words
from shipsight.errors import ShipsightError
from shipsight.models.folder import SHIPPED_ASSISTANT
from shipsight.training.assistant.examples import generate, gist, lexicon
from shipsight.training.assistant.grammar import SHIPPED_GRAMMAR, Grammar


@pytest.fixture(scope="module")
def grammar():
    return Grammar(SHIPPED_GRAMMAR)


def test_every_sentence_of_the_grammar_makes_a_call(grammar):
    tools = set()
    for words, tags, slots in (one for one in generate(grammar, 3000, (), Random(0)) if one.slots):
        types = [(one["role"], one["kind"]) for one in tags if one.get("role") in TYPE_ROLES and "kind" in one]
        numbers = [
            Number(word.value, one["role"], one.get("test", "about"), one.get("unit", ""))
            for word, one in zip(words, tags, strict=True)
            if word.value is not None and "role" in one
        ]
        call = to_call(Frame(slots, types, numbers, "a question", {"name": "", "unmeasured": ""}), None)
        assert (type(call).__name__ == "Decline") == (slots["tool"] == "decline"), words
        tools.add(type(call))
    assert len(tools) == len(shipsight.assistant.calls.TOOLS)


def test_test_questions_are_kept_out(grammar):
    barred = {gist(split_words(plain(one))) for one in ("Why?", "How many ships?")}
    assert barred & {gist(one.words) for one in generate(grammar, 8000, (), Random(0))}
    assert not barred & {gist(one.words) for one in generate(grammar, 8000, barred, Random(0))}
    assert "--exclude benchmarks/questions/test.jsonl" in Path(SHIPPED_ASSISTANT, "model.json").read_text()


@pytest.mark.parametrize(("rule", "cause"), [("noun = ['(a|b']", "missing"), ("noun = ['<sloop>']", "no rule defines")])
def test_a_faulty_grammar_is_explained(tmp_path, rule, cause):
    (tmp_path / "more.toml").write_text(rule)
    with pytest.raises(ShipsightError, match=rf"more.toml.*{cause}"):
        Grammar([*SHIPPED_GRAMMAR, tmp_path / "more.toml"])


def test_a_tiny_encoder_learns_a_new_wording(cli, grammar, ships, tmp_path):
    letters = [*string.ascii_lowercase, *string.digits]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{one}" for one in letters), "ahoy"]
    pieces = [*dict.fromkeys([*pieces, *lexicon(generate(grammar, 500, (), Random(0)))])]
    transformers.BertTokenizer({piece: at for at, piece in enumerate(pieces)}).save_pretrained(tmp_path / "base")
    shape = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **shape)).save_pretrained(tmp_path / "base")
    (tmp_path / "more.toml").write_text('request = ["400* {tool=count}ahoy"]')
    cli("train", "assistant", "more.toml", "--base", "base", "--minutes", 0.1, "-o", "reader")
    assert shipsight.Assistant(ships, assistant=tmp_path / "reader").ask("Ahoy!").number == len(ships)
    assert json.loads((tmp_path / "reader" / "model.json").read_text())["validation"]["grammar"]["questions"] > 0
