import base64
import json

import pytest
from browsing import CHROMIUM, ask, browsing, expect
from serving import serving

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")

DROP = """([name, content]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(content), (one) => one.charCodeAt())], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""
COUNT = """([red, green, blue]) => {
  const view = document.getElementById("view");
  const { data } = view.getContext("2d").getImageData(0, 0, view.width, view.height);
  return data.some((value, at) => at % 4 === 0 && value === red && data[at + 1] === green && data[at + 2] === blue);
}"""
LIT = [255, 216, 74]


def test_drop_ask_review_and_download(scene_file, ships, tmp_path):
    longest = ships.id[ships.length_m.argmax()]
    with serving(tmp_path) as client, browsing(client) as page:
        expect(page.locator("#welcome")).to_be_visible()
        page.evaluate(DROP, ["harbour.tif", base64.b64encode(scene_file.read_bytes()).decode()])
        expect(page.locator("#status")).to_contain_text(f"{len(ships)} ships")
        expect(page.locator("#rows > *")).to_have_count(len(ships))

        assert not page.evaluate(COUNT, LIT)
        assert f"#{longest}" in ask(page, "which is the longest ship?")
        expect(page.locator("#rows .lit")).to_contain_text(f"#{longest}")
        page.wait_for_timeout(200)
        assert page.evaluate(COUNT, LIT)
        page.locator("#view").click()
        expect(page.locator("#card-title")).to_have_text(f"Ship #{longest}")
        expect(page.locator("#card-reason")).to_contain_text("radar")
        page.select_option("#retype", "oil_tanker")
        expect(page.locator("#card-facts")).to_contain_text("oil tanker, set in review")

        page.locator("#rows > *").last.click()
        expect(page.locator("#card-title")).not_to_have_text(f"Ship #{longest}")
        assert ask(page, "how wide is it?").startswith(page.inner_text("#card-title").removeprefix("Ship "))
        page.click("#reject")
        expect(page.locator("#status")).to_contain_text(f"{len(ships) - 1} ships")
        page.click("#card-close")
        page.click("#fit")
        page.click("#draw")
        for x, y in ((300, 400), (380, 420), (338, 418)):
            page.locator("#view").click(position={"x": x, "y": y})
        expect(page.locator("#card-facts")).to_contain_text("Added in review")

        ask(page, "<img src=x onerror=alert(1)>")
        assert not page.locator("#messages img").count()
        page.reload()
        expect(page.locator("#rows .rejected")).to_have_count(1)
        with page.expect_download() as download:
            page.click("#download")
        kept = [one["properties"] for one in json.loads(download.value.path().read_text())["features"]]
        assert sorted(filter(None, (one["review"] for one in kept))) == ["accepted", "added"] and len(kept) == len(
            ships
        )
        assert page.faults == []


def test_zooming_in_fetches_full_resolution_and_the_api_page_is_local(scene_file, tmp_path):
    with serving(tmp_path, scene_file) as client, browsing(client, size=(800, 700)) as page:
        expect(page.locator("#status")).to_contain_text("ships")
        with page.expect_response("**/tiles/0/0/0"):
            page.mouse.move(400, 300)
            page.mouse.wheel(0, -300)
        page.click("text=API")
        expect(page.get_by_text("/api/detect").first).to_be_visible()
        assert page.faults == []


def test_a_file_that_is_no_image_gets_its_message(tmp_path):
    (tmp_path / "notes.tif").write_text("not an image")
    with serving(tmp_path / "store") as client, browsing(client) as page:
        page.click("#open")
        page.set_input_files("[name=file]", tmp_path / "notes.tif")
        page.click("text=Analyse")
        expect(page.locator("#error")).to_contain_text("notes.tif: is truncated, damaged or not an image")
        assert client.get("/api/scenes").json() == []
