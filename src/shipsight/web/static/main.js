// Opening scenes, and following their analysis.

import "./card.js";
import "./table.js";
import { clearChat } from "./chat.js";
import { $, call, guarded } from "./page.js";
import { keep, state, update, withShape } from "./ships.js";
import { showScene } from "./view.js";

const POLL_MS = 400, TABLES = /\.(csv|tsv|txt|gz|bz2|xz|zst)$|^ais.*\.zip$/i;
let opening = 0;

async function open(wanted) {
  const turn = ++opening, scenes = await call("scenes");
  const id = (scenes.find((one) => one.id === wanted) ?? scenes.find((one) => !one.uploaded) ?? scenes.at(-1))?.id;
  $("scenes").replaceChildren(...scenes.map((one) => new Option(one.name, one.id, false, one.id === id)));
  $("scenes").hidden = $("actions").hidden = $("tools").hidden = !id;
  $("welcome").hidden = Boolean(id);
  $("question").disabled = true;
  history.replaceState(null, "", id ? `#${id}` : location.pathname);
  update({ scene: null, ships: new Map(), selected: null, lit: new Set() });
  showScene(null);
  clearChat();
  tell("");
  const scene = id && await call(`scenes/${id}`);
  if (!scene || turn !== opening) return;
  update({ scene });
  showScene(scene);
  $("format").replaceChildren(...scene.formats.map((name) => new Option(name, name, false, name === "geojson")));
  $("format").onchange();
  $("labels").href = `api/scenes/${id}/labels`;
  await follow(scene, () => turn === opening);
}

/** The ships are fetched once they are found, and again when they have their types and masks. */
async function follow(scene, isOpen) {
  for (let status = scene, fetched = false; isOpen(); status = await call(`scenes/${scene.id}`)) {
    const { state: stage, progress, error } = status.job;
    if (status.ships !== null && (!fetched || stage === "done")) {
      const { ships, types } = await call(`scenes/${scene.id}/ships`);
      if (!isOpen()) return;
      update({ ships: new Map(ships.map((ship) => [ship.id, withShape(ship)])), types });
      $("question").disabled = !(fetched = true);
    }
    if (stage === "done" || error) tell(error ? "" : null);
    if (error) throw new Error(error);
    if (stage === "done") return;
    tell(stage === "waiting" ? "Waiting in the queue" : fetched ? "Classifying and outlining" : "Searching", progress);
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    if (!isOpen()) return;
  }
}

/** With null, the status is the count of ships. */
function tell(text, progress = null) {
  $("status").dataset.counts = text === null;
  $("status").textContent = text ?? "";
  Object.assign($("progress"), { hidden: progress === null, value: progress ?? 0 });
  update();
}

state.addEventListener("change", () => {
  if ($("status").dataset.counts !== "true" || !state.scene) return;
  const count = [...state.ships.values()].filter((ship) => ship.review !== "rejected").length;
  $("status").title = $("status").textContent = `${count.toLocaleString("en")} ship${count === 1 ? "" : "s"} · ${state.scene.reading}`;
});

async function upload(form) {
  const { max_upload_mb: limit } = await call("limits");
  for (const [name, value] of [...form]) if (!(value.name ?? value)) form.delete(name);
  if ([...form.values()].reduce((sum, value) => sum + (value.size ?? 0), 0) > limit * 2 ** 20) {
    throw new Error(`the upload is over the limit of ${limit} MB. Name the file on the command line, or raise --max-upload.`);
  }
  tell("Uploading");
  const scene = await call("scenes", "POST", form).finally(() => tell(null));
  await open(scene.id);
}

$("upload").onsubmit = guarded((event) => {
  event.preventDefault();
  const form = new FormData($("upload"));
  $("opening").close();
  return upload(form);
});
$("opening").onclose = () => $("upload").reset();
document.body.ondragover = (event) => event.preventDefault();
document.body.ondrop = (event) => {
  event.preventDefault();
  const { file = [], ais = [] } = Object.groupBy(event.dataTransfer.files, (one) => (TABLES.test(one.name) ? "ais" : "file"));
  guarded(() => {
    if (file.length > 1 || ais.length > 1) throw new Error("drop one image at a time, with at most one AIS file. A world file can't be uploaded: use a GeoTIFF.");
    for (const [name, [one]] of Object.entries({ file, ais })) {
      const carrier = new DataTransfer();
      if (one) carrier.items.add(one);
      if (one) $("upload").elements[name].files = carrier.files;
    }
    if (ais.length) $("opening").showModal(); // it may need a time
    else if (file.length) $("upload").requestSubmit();
  })();
};
$("open").onclick = () => $("opening").showModal();
$("cancel").onclick = () => $("opening").close();
$("scenes").onchange = guarded(() => open($("scenes").value));
$("format").onchange = () => ($("download").href = `api/scenes/${state.scene.id}/download?format=${$("format").value}`);
$("remove").onclick = guarded(async () => {
  if (!confirm("Remove this scene? An upload is deleted. Its reviews are kept.")) return;
  await call(`scenes/${$("scenes").value}`, "DELETE");
  await open(null);
});
$("view").addEventListener("drawn", guarded(async ({ detail: corners }) => {
  const ship = await call(`scenes/${state.scene.id}/ships`, "POST", { corners });
  keep(ship);
  update({ selected: ship.id });
}));

guarded(open)(location.hash.slice(1));
