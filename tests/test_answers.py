import json
from random import Random

import pytest
from helpers import mock_server
from test_reason import KNOWLEDGE, subject

from shipsight.classification.judge import Objection
from shipsight.evaluation.facts import agrees
from shipsight.instructions import llava, questions


@pytest.mark.parametrize("label", KNOWLEDGE.types)
def test_every_reference_answer_passes_the_check(label):
    for one in (
        subject(label, ["bow", *KNOWLEDGE.of_type(label).private]),
        subject(label, (), Objection("blurred", "it is blurred")),
    ):
        asked = [item for seed in range(12) for item in questions.vqa(one, KNOWLEDGE, Random(seed))]
        for item in (questions.caption(one, KNOWLEDGE), *asked):
            assert all(agrees(item.answer, *fact, KNOWLEDGE) for fact in item.facts.items()), item


@pytest.mark.parametrize(
    ("answer", "fact", "truth", "right"),
    [
        ("A boat on the water.", "ships", 1, True),
        ("A building.", "ships", 1, False),
        ("A building.", "ships", 0, True),
        ("There are no ships, only a pontoon.", "ships", 0, True),
        ("", "ships", 0, False),
        ("Not a destroyer, but a Frigate.", "type", "frigate", True),
        ("A destroyer or a frigate.", "type", "frigate", False),
        ("A frigate.", "type", None, False),
        ("The quality is good.", "sharpness", "fairly sharp", True),
        ("It is not sharp.", "sharpness", "sharp", False),
        ("It is sharp and blurry.", "sharpness", "sharp", False),
        ("It is foggy.", "air", "hazy", True),
        ("A ship.", "air", "clear", False),
        ("From above.", "viewpoint", "overhead", True),
        ("Its bow and a helipad.", "parts", ["bow", "helipad"], True),
        ("Its bow and a helipad.", "parts", ["bow"], False),
    ],
)
def test_other_wordings(answer, fact, truth, right):
    assert agrees(answer, fact, truth, KNOWLEDGE) == right


@pytest.fixture
def files(tmp_path):
    records = [
        {"id": kind, "image": "a.png", "kind": "category", "facts": {"type": kind}}
        | {"conversations": llava.conversations([llava.Round("What type?", f"It is a {kind}.")])}
        for kind in ("frigate", "barge")
    ]
    llava.write_files({"vqa": records}, tmp_path)
    (tmp_path / "answers.json").write_text(json.dumps({"frigate": "A frigate, I think.", "barge": "A tugboat."}))
    return "vqa.json", "--predictions", "answers.json", "--json"


def test_the_facts_are_checked_offline_by_default(cli, files, tmp_path):
    assert json.loads(cli("eval", "vqa", *files).stdout)["overall"] == {"checked": 2, "right": 50}
    (tmp_path / "answers.json").write_text('{"frigate": "A frigate."}')
    assert "'barge' is missing" in cli("eval", "caption", *files, ok=False).stderr


def test_a_judge_says_yes_or_no(cli, files):
    def judge(request):
        case = json.loads(request["messages"][1]["content"])
        verdict = "Perhaps" if request["model"] == "vague" else "**Yes**" if "barge" in case["reference"] else "no."
        return {"choices": [{"message": {"content": verdict}}]}

    with mock_server(judge) as (url, _):
        command = "eval", "vqa", *files, "--llm", url, "--llm-model"
        assert json.loads(cli(*command, "firm").stdout)["category"] == {"checked": 2, "right": 50}
        assert "not Yes or No" in cli(*command, "vague", ok=False).stderr
