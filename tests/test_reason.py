import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

import pytest
from helpers import class_folders

from shipsight.classification.conditions import Conditions
from shipsight.classification.judge import Objection
from shipsight.classification.knowledge import load_knowledge
from shipsight.instructions import descriptions, dialogues, questions
from shipsight.instructions.llava import Round
from shipsight.instructions.principles import SUITABLE_QUESTION, TYPE_QUESTION, check
from shipsight.instructions.subjects import Subject

KNOWLEDGE = load_knowledge()
GOOD = [
    Round("What features are visible?", "A bow and a marked helicopter deck. There are no containers."),
    Round("What are the conditions?", "It is sharp and clear."),
    Round(SUITABLE_QUESTION, "Yes, the deck can be made out."),
    Round(TYPE_QUESTION, "It is a frigate, being smaller than a destroyer."),
]


def subject(label="frigate", visible=("bow", "helipad"), objection=None):
    return Subject(
        "a", Path("a.png"), label, "overhead", Conditions(200, 70, 0.6, 0.1, 0, 0.8, 0), [*visible], objection
    )


def load(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


@pytest.mark.parametrize("label", KNOWLEDGE.types)
def test_offline_dialogues_follow_the_principles_for_every_type(label):
    parts = KNOWLEDGE.of_type(label).private
    for one in (subject(label, parts), subject(label, ()), subject(label, (), Objection("blurred", "it is blurred"))):
        for seed in range(6):
            assert check(dialogues.reasoned(one, KNOWLEDGE, Random(seed)), one, KNOWLEDGE) == []


@pytest.mark.parametrize(
    ("dialogue", "fault"),
    [
        ([*GOOD[:3], Round(TYPE_QUESTION, "The label says frigate.")], "principle 1"),
        (GOOD[1:], "principle 2"),
        ([Round("Any ship?", "There is no ship."), *GOOD], "principle 2"),
        ([Round(GOOD[0].question, "It has a flight deck."), *GOOD[1:]], "principle 3"),
        ([GOOD[1], GOOD[0], *GOOD[2:]], "principle 4"),
        ([*GOOD[:2], Round(SUITABLE_QUESTION, "No."), GOOD[3]], "principle 5"),
        ([Round(GOOD[0].question, "A frigate's bow."), *GOOD[1:]], "principle 6: a type is named before"),
        ([*GOOD[:3], Round(TYPE_QUESTION, "A destroyer.")], "principle 6: it contradicts the label"),
    ],
)
def test_the_checker_names_what_is_broken(dialogue, fault):
    assert check(GOOD, subject(), KNOWLEDGE) == []
    (found,) = check(dialogue, subject(), KNOWLEDGE)
    assert found.startswith(fault)


def test_the_papers_three_templates():
    military, civilian, none = (
        descriptions.features(subject(name), KNOWLEDGE) for name in ("frigate", "yacht", "non_ship")
    )
    assert military.endswith(
        "Its radome is invisible. Its antenna tower is invisible. It has a marked helicopter deck."
    )
    assert (
        civilian
        == "This is an image of a yacht, taken from an overhead view. Its bow is visible. Its stern is invisible."
    )
    assert none == "This is an image without a ship, taken from an overhead view."


def test_the_question_library():
    assert (len(questions.ESSENTIAL), [len(set(ways)) for ways in questions.SECONDARY.values()]) == (3, [3] * 9)
    asked = [{item.kind for item in questions.vqa(subject(), KNOWLEDGE, Random(seed))} for seed in range(30)]
    assert set.intersection(*asked) == set(questions.ESSENTIAL)
    assert len(set.union(*asked)) == 12


def test_the_data_sets_are_llava_json_with_degraded_copies(cli, tmp_path):
    class_folders(tmp_path / "set", {"container_ship": "boxes", "non_ship": "bare"}, 4)
    for out in ("out", "again"):
        cli("data", "reason", "set", "-o", out, "--degraded", "1")
    full, bare = load(tmp_path / "out", "dialogues"), load(tmp_path / "out", "dialogues_no_reasoning")
    assert full == load(tmp_path / "again", "dialogues")
    assert [one["id"] for one in full] == [one["id"] for one in bare]
    assert sorted((one["suitable"], "degraded/" in one["image"]) for one in full) == [
        *[(False, False)] * 4,
        *[(False, True)] * 4,
        *[(True, False)] * 4,
    ]
    for one in full:
        turns = one["conversations"]
        assert (tmp_path / "out" / one["image"]).is_file()
        assert one["text"].startswith("model-labelled")
        assert [turn["from"] for turn in turns] == ["human", "gpt"] * (len(turns) // 2)
        assert turns[0]["value"].startswith("<image>\n")
        assert len(turns) // 2 in ((1,) if one["label"] == "non_ship" else (4, 5, 6))
        assert ("container ship" in turns[-1]["value"]) == one["suitable"]
    cli("data", "reason", "set", "-o", "out", "--test", "--degraded", "0")
    assert [one["facts"].get("type") for one in load(tmp_path / "out", "captions")] == ["container_ship"] * 4 + [
        None
    ] * 4
    assert len(load(tmp_path / "out", "vqa")) >= 4 * 5 + 4 * 2


@pytest.fixture
def server():
    """A vision model that is busy once, gets each first dialogue wrong, and refuses after `budget` calls."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(200, {"data": [{"id": "eyes"}]})

        def do_POST(self):
            messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            calls.append((self.headers["Authorization"], messages))
            picture, request = messages[0]["content"]
            assert picture["image_url"]["url"].startswith("data:image/jpeg")
            if len(calls) == 1 or len(calls) > live.budget:
                return self.reply(503 if len(calls) == 1 else 402, {})
            rounds = [
                Round(GOOD[0].question, "A bow."),
                *GOOD[1:3],
                Round(TYPE_QUESTION, "A barge." if len(messages) == 1 else "A tug."),
            ]
            text = (
                f"```json\n{json.dumps([one._asdict() for one in rounds])}\n```"
                if "JSON" in request["text"]
                else "Clear."
            )
            return self.reply(200, {"choices": [{"message": {"content": text}}]})

        def reply(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as live:
        live.calls = calls = []
        live.budget, live.url = 100, f"http://127.0.0.1:{live.server_port}"
        threading.Thread(target=live.serve_forever, daemon=True).start()
        yield live
        live.shutdown()


def test_an_outside_model_is_retried_checked_and_resumed(cli, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    monkeypatch.setenv("SHIPSIGHT_THREADS", "1")
    class_folders(tmp_path / "set", {"tugboat": "boxes"}, 3)
    command = ["data", "reason", "set", "-o", "out", "--degraded", "0", "--llm", server.url]
    server.budget = 1 + 2 * 3
    assert "HTTP 402" in cli(*command, ok=False).stderr
    server.budget, before = 100, len(server.calls)
    cli(*command)
    assert len(server.calls) - before == 3
    assert "contradicts the label" in server.calls[-1][1][-1]["content"]
    assert {key for key, _ in server.calls} == {None}
    written = load(tmp_path / "out", "dialogues")
    assert [(one["text"], one["conversations"][-1]["value"]) for one in written] == [
        ("model-labelled by eyes", "A tug.")
    ] * 3


def test_what_keeps_contradicting_the_label_is_left_out_and_listed(cli, server, tmp_path):
    class_folders(tmp_path / "set", {"frigate": "boxes"}, 1)
    result = cli("data", "reason", "set", "-o", "out", "--degraded", "0", "--llm", server.url, ok=False)
    assert re.search("1 image gave no record.*contradicts the label", result.stderr)
    assert (load(tmp_path / "out", "dialogues"), len(load(tmp_path / "out", "rejected"))) == ([], 1)
