// The selected ship: its picture, type, reasons and AIS match, and its review.

import { $, call, element, guarded, spoken } from "./page.js";
import { keep, state, update, withShape } from "./ships.js";

let shown = null, wanted = null;

const modelType = (ship) => (ship.cause ? null : ship.best_guess);
const ownType = (ship) => (ship.type === modelType(ship) ? null : ship.type);

function ais(ship) {
  if (ship.ais_status !== "matched") return { dark: "Dark: no report matches", no_coverage: "No coverage here" }[ship.ais_status] ?? "Not checked";
  const gap = ship.ais_distance_m == null ? null : `${ship.ais_distance_m.toFixed(0)} m from its track`;
  return [`MMSI ${ship.mmsi}`, ship.ais_name, ship.ais_type, gap].filter(Boolean).join(", ");
}

function show(ship, path) {
  shown = { ship, path };
  const facts = {
    Type: ownType(ship) ? `${spoken(ship.type)}, set in review` : ship.type ? `${spoken(ship.type)} (${Math.min(99, 100 * ship.confidence).toFixed(0)}%)` : "Can't be told",
    Size: `${ship.length.toFixed(0)} by ${ship.width.toFixed(0)} ${ship.unit}`,
    Position: ship.lon === null ? `pixel (${ship.x.toFixed(0)}, ${ship.y.toFixed(0)})` : `lat ${ship.lat.toFixed(5)}, lon ${ship.lon.toFixed(5)}`,
    Axis: ship.axis_deg !== null && `${ship.axis_deg.toFixed(0)}°`,
    Score: ship.review === "added" ? "Added in review" : ship.score.toFixed(2),
    Doubts: [ship.on_land && "mapped as on land", ship.ambiguity && "may be a radar ghost"].filter(Boolean).join(", "),
    AIS: ais(ship),
  };
  $("card-title").textContent = `Ship #${ship.id}`;
  $("card-picture").src = `api/${path}/picture`;
  $("card-evidence").hidden = !ship.has_heat;
  if (ship.has_heat) $("card-heat").src = `api/${path}/picture?heat=true`;
  $("card-facts").replaceChildren(...Object.entries(facts).flatMap(([name, text]) => (text ? [element("dt", {}, name), element("dd", {}, text)] : [])));
  $("card-reason").replaceChildren(...ship.reason.split(/ (?=(?:Measured|Seen|Typical|Conclusion)[a-z ]*:)/).map((text) => element("p", {}, text)));
  $("accept").ariaPressed = ship.review === "accepted" || ship.review === "added";
  $("reject").ariaPressed = ship.review === "rejected";
  $("retype").replaceChildren(new Option(ownType(ship) ? "Undo the retyping" : "Retype…", ""), ...state.types.map((name) => new Option(spoken(name), name)));
  $("retype").value = ownType(ship) ?? "";
  $("card").hidden = false;
}

async function load(path, method = "GET", review = undefined) {
  const scene = state.scene, ship = await call(review ? `${path}/review` : path, method, review);
  if (scene === state.scene) keep(ship);
  if (path === wanted) show(withShape(ship), path);
}

const review = guarded((verdict, type) => load(shown.path, "PUT", { review: verdict, type }));
const pressed = (id) => $(id).ariaPressed === "true";

$("accept").onclick = () => (pressed("accept") ? review("", null) : review("accepted", ownType(shown.ship)));
$("reject").onclick = () => review(pressed("reject") ? "" : "rejected", ownType(shown.ship));
$("retype").onchange = () => review("accepted", $("retype").value || null);
$("card-close").onclick = () => update({ selected: null });

state.addEventListener("change", () => {
  const path = state.selected && `scenes/${state.scene.id}/ships/${state.selected}`;
  if (path === wanted) return;
  wanted = path;
  $("card").hidden = true;
  if (path) guarded(load)(path);
});
