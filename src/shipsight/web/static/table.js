// The table of ships. Only the rows in view exist, so its length costs nothing.

import { $, element, spoken } from "./page.js";
import { state } from "./ships.js";
import { choose } from "./view.js";

const ROW = parseInt(getComputedStyle(document.body).getPropertyValue("--row"));
const COLUMNS = {
  id: ["Id", (ship) => `#${ship.id}`],
  length: ["Length", (ship) => `${ship.length.toFixed(0)} ${ship.unit}`],
  score: ["Score", (ship) => ship.score.toFixed(2)],
  type: ["Type", (ship) => spoken(ship.type)],
  ais_status: ["AIS", (ship) => spoken(ship.ais_status)],
  review: ["Review", (ship) => spoken(ship.review)],
};
let key = "id", sign = 1, sorted = [], shown = {};

/** The ships of the last answer come first. */
function sort() {
  const order = (a, b) => !a[key] - !b[key] || sign * (a[key] > b[key] ? 1 : a[key] < b[key] ? -1 : 0);
  sorted = [...state.ships.values()].sort((a, b) => state.lit.has(b.id) - state.lit.has(a.id) || order(a, b));
  $("rows").style.height = `${sorted.length * ROW}px`;
  $("columns").replaceChildren(...Object.entries(COLUMNS).map(([name, [title]]) => element("button", {
    role: "columnheader",
    ariaSort: name === key ? (sign > 0 ? "ascending" : "descending") : "none",
    onclick() {
      [key, sign] = [name, name === key ? -sign : 1];
      sort();
      draw();
    },
  }, title)));
}

function draw() {
  const first = Math.floor($("scroller").scrollTop / ROW), count = Math.ceil($("scroller").clientHeight / ROW) + 1;
  $("rows").replaceChildren(...sorted.slice(first, first + count).map((ship, n) => {
    const cells = Object.values(COLUMNS).map(([, text]) => element("span", { role: "cell" }, text(ship)));
    const className = [ship.review, state.lit.has(ship.id) && "lit", ship.id === state.selected && "selected"].filter(Boolean).join(" ");
    const row = element("div", { role: "row", className, onclick: () => choose(ship.id) }, ...cells);
    row.style.top = `${(first + n) * ROW}px`;
    return row;
  }));
}

state.addEventListener("change", () => {
  const { ships, lit, selected } = state, scroller = $("scroller");
  if (ships !== shown.ships || lit !== shown.lit) sort();
  if (lit !== shown.lit) scroller.scrollTop = 0;
  if (selected && selected !== shown.selected) {
    const top = ROW * sorted.findIndex((ship) => ship.id === selected);
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + ROW - scroller.clientHeight));
  }
  shown = { ships, lit, selected };
  draw();
});
$("scroller").onscroll = draw;
new ResizeObserver(draw).observe($("scroller"));
