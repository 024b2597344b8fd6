import asyncio
import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from assistant import score
from harbour import harbour
from helpers import drawn_ship, mock_server
from hypothesis import given
from hypothesis import strategies as st
from mcp import ClientSession, StdioServerParameters, stdio_client
from PIL import Image

import shipsight
from shipsight.assistant import calls
from shipsight.assistant.words import plain, split_words
from shipsight.errors import ChatError, QuestionError
from shipsight.instructions.principles import SUITABLE_QUESTION, TYPE_QUESTION
from shipsight.instructions.unified import INSTRUCTIONS

QUESTIONS = Path(__file__).parents[1] / "benchmarks" / "questions"


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    return harbour(tmp_path_factory.mktemp("harbour"))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("over 1,500m or 2.5 km", [1500, 2.5]),
        ("ships no.3,5 and #12", [3, 5, 12]),
        ("100-200 m at -33.7", [100, 200, -33.7]),
        ("two hundred and fifty, twenty-five, a dozen", [250, 25, 12]),
        ("the 2nd or third within half a km", [2, 3, 0.5]),
        ("a tanker, often", []),
        ("1,200.5 m, \u00bd km, 1 000 m or 2,5 km", [1200.5, 0.5, 1000, 2.5]),
        ("\uff11\uff15\uff10\u00a0m", [150]),
    ],
)
def test_numbers_are_read_as_people_write_them(text, numbers):
    assert [word.value for word in split_words(plain(text)) if word.value is not None] == numbers


def test_the_shipped_model_is_right_on_questions_it_never_saw():
    right, asked = score(QUESTIONS / "test.jsonl")["all"]
    assert asked >= 200 and right >= 0.9 * asked


def test_follow_ups_refer_to_the_last_answer(typed):
    assistant, tankers = shipsight.Assistant(typed), typed[typed.type == "oil_tanker"]
    longest = tankers[tankers.length_m.argmax()]
    assert assistant.ask("how many tankers?").number == len(tankers)
    assert assistant.ask("which of them is the biggest").ships.id == longest.id
    assert assistant.ask("and how long is it?").number == longest.length_m.round(1)
    assert assistant.ask("in feet?").number == pytest.approx(longest.length_m[0] / 0.3048, abs=0.2)
    assert assistant.ask("who owns it?").answer.startswith("I can't tell")
    assert "it is an oil tanker" in (answer := assistant.ask("why not a frigate?").answer) and "not a frigate" in answer
    assert assistant.ask("how many ships are over 100 m?").number == (typed.length_m > 100).sum()
    assert assistant.ask("what about over 200 m?").number == (typed.length_m > 200).sum()
    assert (
        assistant.ask("how many ships are over 900 m?").number
        == assistant.ask("how many of those are dark?").number
        == 0
    )


@pytest.mark.parametrize("question", ["how many purple ships are there?", "list the tankers near the marina wall"])
def test_a_condition_that_no_tool_has_is_declined_and_not_dropped(typed, question):
    assert shipsight.Assistant(typed).ask(question).answer.startswith("I can't tell")


def test_two_questions_in_one_are_both_answered(typed):
    reply = shipsight.Assistant(typed).ask("Which tanker is the longest? How wide is it?")
    tankers = typed[typed.type == "oil_tanker"]
    assert reply.number == tankers.width_m[tankers.length_m.argmax()].round(1) and len(reply.calls) == 2


@pytest.mark.parametrize("kind", ["hbb", "obb"])
def test_popeyes_instructions_give_every_box(ships, kind):
    reply = shipsight.Assistant(ships).ask(INSTRUCTIONS[kind][0])
    box = (ships.hbb_xyxy if kind == "hbb" else ships.corners_xy)[0].ravel()
    assert len(reply.ships) == len(ships) and f"[{', '.join(f'{one:.1f}' for one in box)}]" in reply.answer


@pytest.mark.parametrize("shrunk", [1, 12])
def test_ifships_instructions_agree_with_classify(tmp_path, shrunk):
    Image.fromarray(drawn_ship("boxes", angle=20)).reduce(shrunk).save(path := tmp_path / "chip.png")
    verdict, assistant = shipsight.classify(path)[0], shipsight.Assistant(path)
    assert assistant.ask(SUITABLE_QUESTION).answer.startswith("Yes" if verdict.suitable else "No")
    assert verdict.reason in assistant.ask(TYPE_QUESTION).answer


@given(
    st.text(min_size=1, max_size=80)
    | st.lists(st.sampled_from(["0", "ship", "9" * 30, "th", "top", "km", "-1"])).map(" ".join)
)
def test_any_text_gets_an_answer_or_a_clear_refusal(typed, text):
    try:
        assert shipsight.Assistant(typed).ask(text).answer
    except QuestionError as error:
        assert "characters" in str(error)


def test_ask_gives_the_rows_of_detect(cli, scene_file, tmp_path):
    cli("detect", scene_file, "-o", "ships.csv")
    rows = [*csv.DictReader((tmp_path / "ships.csv").open(encoding="utf-8-sig"))]
    reply = json.loads(cli("ask", scene_file, "how mnay ships are there", "--json").stdout)
    assert f"I count {len(rows)} ships" in reply["answer"]
    assert [[*ship] for ship in reply["ships"]] == [[*row] for row in rows]
    assert [str(ship["length_m"]) for ship in reply["ships"]] == [row["length_m"] for row in rows]
    assert "characters" in cli("ask", scene_file, " ", ok=False).stderr


def test_chat_reads_lines_and_needs_no_torch(scene_file, ships):
    code = "import sys; sys.modules['torch'] = None; from shipsight.cli import main; main()"
    lines = f"which is the longest ship?\n\n{'x' * 600}\nhow wide is it\nwhat colour is it\n"
    done = subprocess.run(
        [sys.executable, "-c", code, "chat", scene_file], input=lines, capture_output=True, text=True, check=True
    )
    first, second, third = done.stdout.splitlines()
    longest = ships[ships.length_m.argmax()]
    assert f"#{longest.id[0]}" in first and f"{longest.width_m[0]:.1f} m wide" in second
    assert "vlm extra" in third and "600 characters" in done.stderr


def tool_call(name, arguments):
    return {"tool_calls": [{"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}]}


def scripted(*messages):
    script = iter(messages)
    return mock_server(lambda _: {"choices": [{"message": next(script)}]})


def test_an_outside_model_chooses_the_calls_and_not_the_words(ships):
    longest = json.dumps({"ships": {"order": "longest", "limit": 1}})
    script = [tool_call("find_ships", "{"), tool_call("find_ships", longest), {"content": "It is 999 m long."}]
    script += [tool_call("measure_ships", {"ships": {"among": "previous"}, "quantity": "width"}), {"content": ""}]
    with scripted(*script, {"content": "There are 999."}) as (url, seen):
        assistant = shipsight.Assistant(ships, llm=url, llm_model="any")
        first, second, third = (assistant.ask(one) for one in ("the longest?", "its width?", "a guess?"))
    assert first.ships.id == second.ships.id == ships.id[ships.length_m.argmax()]
    assert "999" not in first.answer + third.answer and third.answer.startswith("I can't tell")
    assert [one["function"]["name"] for one in seen[0][1]["tools"]] == [*calls.TOOLS]
    assert "aren't JSON" in seen[1][1]["messages"][-1]["content"] and first.answer in str(seen[3][1]["messages"])


def test_an_outside_model_that_cannot_call_is_reported(ships):
    with scripted(*[tool_call("guess", "{}")] * 4) as (url, _), pytest.raises(ChatError, match="no tool 'guess'"):
        shipsight.Assistant(ships, llm=url, llm_model="any").ask("how many?")


def test_mcp_offers_the_tools_within_its_folders(scene_file, ships, tmp_path):
    (inside := tmp_path / "inside").mkdir()
    shutil.copy(scene_file, inside)
    (inside / "link.tif").symlink_to(scene_file)
    source = f"<SimpleSource><SourceFilename>{scene_file}</SourceFilename></SimpleSource>"
    (inside / "far.vrt").write_text(
        f'<VRTDataset rasterXSize="9" rasterYSize="9"><VRTRasterBand>{source}</VRTRasterBand></VRTDataset>'
    )

    async def talk():
        server = StdioServerParameters(command=sys.executable, args=["-m", "shipsight", "mcp", str(inside)])
        async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            assert [tool.name for tool in (await session.list_tools()).tools] == ["list_images", *calls.TOOLS]
            (image,) = (await session.call_tool("list_images")).structured_content["images"]
            counted = await session.call_tool("count_ships", {"image": image})
            assert counted.structured_content["total"] == len(ships) and str(len(ships)) in counted.content[0].text
            for name in (str(scene_file), os.path.relpath(scene_file, inside), "link.tif", "far.vrt"):
                refused = await session.call_tool("count_ships", {"image": name})
                assert refused.is_error and "Choose" in refused.content[0].text
            assert (await session.call_tool("count_ships", {"image": "scene.tif", "ais": str(scene_file)})).is_error

    asyncio.run(talk())
