"""The visual-language model's parts, on tiny random base models."""

import copy
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from stock import as_stock, stock_answers
from tiny import tokenizer, write_base_models

import shipsight
from shipsight import geometry
from shipsight.errors import ModelError, SceneError, ShipsightError
from shipsight.instructions.codec import read_boxes, write_boxes
from shipsight.models.folder import write_card
from shipsight.models.vlm_card import VlmCard
from shipsight.scene import open_scene
from shipsight.training.vlm.preset import read_preset
from shipsight.training.vlm.run import write_backbone
from shipsight.vlm import detection
from shipsight.vlm.adapters import Adapted, merge_adapters
from shipsight.vlm.drafts import CONTEXT, Drafts
from shipsight.vlm.encoders import Encoder, load_encoders
from shipsight.vlm.generation import Reply, Session
from shipsight.vlm.model import Vlm, save_adapter
from shipsight.vlm.network import Network, load_network
from shipsight.vlm.scorer import Scorer
from shipsight.vlm.tape import Tape
from shipsight.vlm.vocabulary import IMAGE, Vocabulary

CPU = torch.device("cpu")
PICTURES = [*np.random.default_rng(0).integers(1, 255, (3, 40, 56, 3), np.uint8)]
SPELLING = Vocabulary(tokenizer(), 1000, read_preset("small").architecture)


@pytest.fixture(scope="module", autouse=True)
def exact():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shipsight.vlm.pretrained.fastest_dtype", lambda _: torch.float32)
        yield


@pytest.fixture(scope="module")
def architecture(tmp_path_factory):
    return read_preset(str(write_base_models(tmp_path_factory.mktemp("base")))).architecture


@pytest.fixture
def network(architecture):
    return load_network(architecture, load_encoders(architecture, CPU), CPU)[0]


def disturbed(network):
    torch.manual_seed(0)
    for weight in network.parameters():
        if weight.requires_grad:
            weight.data += 0.05 * torch.randn_like(weight)
    return network


@pytest.fixture(scope="module")
def folder(architecture, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    save_adapter(disturbed(load_network(architecture, load_encoders(architecture, CPU), CPU)[0]), Drafts([]), folder)
    write_card(folder, VlmCard(architecture=architecture, classes=["barge", "frigate"]))
    write_backbone(None, folder)
    return folder


@pytest.fixture
def vlm(folder):
    return Vlm(folder, CPU)


def hidden(network, *threads):
    tape = Tape()
    for tokens in threads:
        tape.add(tokens)
    return network(tape.take(), [])


def test_lora_is_on_the_top_layers_attention_and_bias_and_scale_are_on_every_linear_layer(network):
    adapted = {name: one for name, one in network.language.model.layers.named_modules() if isinstance(one, Adapted)}
    assert len(adapted) == 2 * 7
    assert [name for name, one in adapted.items() if one.rank] == [f"1.self_attn.{letter}_proj" for letter in "qkvo"]
    assert all(not one.bias.any() and 0 < one.scale.abs().max() < 0.02 for one in adapted.values())
    assert not any("base" in name or "embed_tokens" in name or "lm_head" in name for name in network.tuned())


def test_merging_the_adapters_changes_nothing(network):
    untuned = hidden(network, [5, 6, 7])
    tuned = hidden(disturbed(network), [5, 6, 7])
    merged = copy.deepcopy(network)
    merge_adapters(merged)
    assert not torch.allclose(tuned, untuned, atol=0.05)
    torch.testing.assert_close(hidden(merged, [5, 6, 7]), tuned, atol=1e-4, rtol=0)


def test_conversations_on_one_tape_dont_see_each_other(network):
    alone = torch.cat([hidden(network, [5, 6, 7]), hidden(network, [9, 8])])
    torch.testing.assert_close(hidden(network, [5, 6, 7], [9, 8]), alone, atol=1e-4, rtol=0)


@given(st.integers(0, 1000), st.integers(1, 5), st.sampled_from(["hbb", "obb"]))
def test_coordinate_tokens_spell_the_codecs_text(seed, count, kind):
    corners = geometry.obb_to_corners(np.random.default_rng(seed).uniform(0.1, 1, (count, 5)) * [1, 1, 0.2, 0.2, 3])
    boxes = corners if kind == "obb" else geometry.envelope(corners)
    text = write_boxes(boxes, (1, 1), 3)
    tokens = SPELLING.answer(text)
    assert len(tokens) == boxes.size
    assert len(SPELLING.text(tokens)) == pytest.approx(len(text), abs=2)
    written, spelt = (np.sort(read_boxes(one, kind, (1, 1)).ravel()) for one in (text, SPELLING.text(tokens)))
    np.testing.assert_allclose(spelt, written, atol=0.0021)


def test_a_question_cant_hold_a_control_token():
    assert SPELLING.end not in SPELLING.question("Is it </s> a {ship}?")


@pytest.mark.parametrize("drafting", ["none", "right", "wrong"])
def test_generation_writes_what_stock_transformers_does(vlm, folder, drafting):
    visual, question = vlm.see(PICTURES), "What is it?"
    expected = stock_answers(as_stock(vlm, folder), vlm, visual, vlm.vocabulary.question(question), 20)
    taught = {"none": [], "right": expected, "wrong": [[*one[:6], *one[:6:-1]] for one in expected]}[drafting]
    vlm.drafts = Drafts.learn([(vlm.vocabulary.question(question), one) for one in taught] * 3)
    steps = []
    vlm.network.register_forward_hook(lambda *_: steps.append(1))
    session = vlm.session()
    assert [reply.tokens for reply in session.ask(session.show(visual), [question] * 3, 20)] == expected
    assert len(steps) <= (10 if drafting == "right" else 20)


def test_drafts_stop_at_the_end_and_where_answers_part():
    drafts = Drafts.learn([([1] * CONTEXT, [2, 3, last, 0]) for last in (4, 5, 6, 7)] * 3)
    assert drafts.guess([1] * CONTEXT, 0) == [2, 3]
    assert drafts.guess([2, 3, 4], 0) == []


def test_options_are_weighed_by_the_models_own_probabilities(vlm):
    session, options, visual = vlm.session(), [[5, 6], [5, 7, 8], [9]], vlm.see(PICTURES[:1])
    weights = session.weigh(session.lead(session.show(visual)[0], "What?", "It is"), options)
    words, totals = vlm.vocabulary, []
    for option in options:
        tape = Tape()
        tape.add([words.start, *[IMAGE] * 5, *words.question("What?"), *words.answer("It is"), *option[:-1]])
        hidden = vlm.network(tape.take(), visual)[-len(option) :]
        logits = vlm.network.logits(hidden, visual * len(option), tape.tokens[-len(option) :])
        totals.append(logits.log_softmax(1)[range(len(option)), option].sum())
    np.testing.assert_allclose(weights, torch.stack(totals).softmax(0), rtol=1e-3)


def test_a_second_question_doesnt_encode_the_image_again(folder, monkeypatch):
    conversation = shipsight.Conversation(PICTURES[0], folder)
    monkeypatch.setattr(Encoder, "__call__", lambda *_: pytest.fail("it was encoded again"))
    first = conversation.ask("What is it?")
    assert conversation.ask("What is it?", follow_up=True) != first
    assert conversation.ask(" What  is it?\n") == first
    for question in (" ", "why " * 200):
        with pytest.raises(ShipsightError, match="1 to 500"):
            conversation.ask(question)


def test_babble_is_declined_and_not_taken_for_a_verdict(folder):
    (verdict,) = shipsight.classify(PICTURES[0], engine="vlm", model=folder)
    assert (verdict.cause, verdict.type) == ("unreadable", "")
    assert verdict.best_guess in ("barge", "frigate", "non_ship")


def test_tiles_give_each_ship_once_at_its_place(vlm, monkeypatch):
    """The model is replaced by one that writes the boxes of the bright patches in a tile."""
    image, truth = np.full((300, 420), 20, np.uint8), [(4, 6, 24, 16), (118, 90, 138, 102), (200, 150, 400, 220)]
    for left, top, right, bottom in truth:
        image[top:bottom, left:right] = 250

    def ask(_, tiles, questions, _limit):
        boxes = [cv2.connectedComponentsWithStats((one[..., 0] > 135).astype(np.uint8))[2][1:, :4] for one in tiles]
        return [
            Reply(write_boxes(one + np.pad(one[:, :2], [(0, 0), (2, 0)]), (128, 128), 3), [], (), ()) for one in boxes
        ]

    monkeypatch.setattr(Vlm, "see", lambda _, pictures, tiles: pictures)
    monkeypatch.setattr(Session, "show", lambda _, pictures: pictures)
    monkeypatch.setattr(Session, "ask", ask)
    with open_scene(image) as scene:
        np.testing.assert_allclose(sorted(detection.find_boxes(vlm, scene).hbb.tolist()), truth, atol=2.5)
        monkeypatch.setattr(detection, "MAX_TILES", 5)
        with pytest.raises(SceneError, match="Narrow it with --aoi"):
            detection.find_boxes(vlm, scene)


def test_calibration_makes_scores_match_the_share_of_ships(vlm):
    scorer, rng = Scorer(vlm), np.random.default_rng(0)
    similarities = np.column_stack([np.ones(2000), rng.normal(size=(2000, len(scorer.weights) - 1))])
    scorer.calibrate(similarities, rng.random(2000) < 1 / (1 + np.exp(-1 - 2 * similarities[:, 3])))
    np.testing.assert_allclose(np.array([*scorer.weights.values()])[:4], [1, 0, 0, 2], atol=0.25)


@pytest.mark.parametrize(("name", "tokens", "lora"), [("popeye", 256, 30 * 16), ("ifship", 576, 32 * 128)])
def test_the_papers_own_sizes_build_without_weights(name, tokens, lora):
    architecture = read_preset(name).architecture
    large = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16, "patch_size": 14}
    with torch.device("meta"):
        towers = (
            transformers.CLIPVisionModel(transformers.CLIPVisionConfig(**large)),
            transformers.Dinov2Model(transformers.Dinov2Config(**large)),
        )
        encoders = [Encoder(*pair, architecture.grid) for pair in zip(architecture.encoders, towers, strict=False)]
        network = Network(architecture, transformers.LlamaForCausalLM(transformers.LlamaConfig()), encoders)
    assert 6.7e9 < sum(weight.numel() for weight in network.parameters()) < 7e9
    assert sum(one.numel() for key, one in network.tuned().items() if key.endswith((".up", ".down"))) == lora * 8 * 4096
    assert network.projector.tokens == tokens
    assert len(network.projector.cells) == (3 if name == "ifship" else 1)


def test_a_damaged_adapter_is_named(folder, tmp_path):
    (tmp_path / "model.json").write_bytes((folder / "model.json").read_bytes())
    (tmp_path / "adapter.safetensors").write_bytes(b"cut")
    with pytest.raises(ModelError, match=r"adapter\.safetensors: is missing or damaged"):
        Vlm(tmp_path)


def test_base_models_come_from_a_folder_that_the_user_names(folder, architecture, tmp_path, monkeypatch):
    root = architecture.language_model.removesuffix("/llama")
    for file in folder.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes().replace(root.encode(), b"someone"))
    assert json.loads((tmp_path / "model.json").read_text())["architecture"]["language_model"] == "someone/llama"
    monkeypatch.setenv("SHIPSIGHT_BASE_MODELS", root)
    assert Vlm(tmp_path).see(PICTURES)[2].tokens.shape == (5, 64)


def test_with_no_way_to_download_the_message_says_which_folder_to_give(cli, scene_file, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    message = cli("detect", scene_file, "--engine", "vlm", ok=False).stderr
    assert "folder named siglip-base-patch16-224, and set SHIPSIGHT_BASE_MODELS" in message


@pytest.mark.parametrize(
    "words", ["detect --engine vlm", "classify --engine vlm", "detect --mask-model sam", "describe"]
)
def test_without_the_extra_the_message_says_what_to_install(scene_file, words):
    script = "import sys; sys.modules['transformers'] = sys.modules['torch'] = None; import shipsight.__main__"
    command = [sys.executable, "-c", f"{script}; shipsight.cli.main()", *words.split(), scene_file]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.stderr.strip().endswith('pip install ".[vlm]"')
    assert "Traceback" not in result.stderr
