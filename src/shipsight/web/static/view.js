// The scene with its ships over it: drawing, panning and zooming, and choosing or adding a ship.

import { $ } from "./page.js";
import { state, update } from "./ships.js";
import { Tiles } from "./tiles.js";

const MAX_ZOOM = 24, MIN_SHAPE = 9, CLICK = 4; // the last two in the screen's pixels
const HINTS = ["Click one end of the ship.", "Click its other end.", "Click one of its sides."];
const canvas = $("view"), context = canvas.getContext("2d", { alpha: false }), style = getComputedStyle(canvas);
const colours = Object.fromEntries(
  ["back", "ship", "rejected", "accepted", "dark", "lit", "selected"].map((name) => [name, style.getPropertyValue(`--${name}`)]),
);
const camera = { x: 0, y: 0, zoom: 1 }, pointers = new Map();
let tiles = null, waiting = false, moved = 0, sketch = null;

export function showScene(scene) {
  tiles = scene && new Tiles(scene, redraw);
  stopSketch();
  if (scene) fit();
}

function look([left, top, right, bottom], most = MAX_ZOOM) {
  const zoom = Math.min(most, 0.96 * canvas.clientWidth / (right - left), 0.96 * canvas.clientHeight / (bottom - top));
  Object.assign(camera, { x: (left + right) / 2, y: (top + bottom) / 2, zoom });
  redraw();
}

const fit = () => look([0, 0, ...state.scene.size]);

export function lookAt(ships) {
  if (!ships.length) return;
  const ends = ["xmin", "ymin", "xmax", "ymax"].map((edge, n) => ships.map((ship) => ship[edge]).reduce((a, b) => Math[n < 2 ? "min" : "max"](a, b)));
  const margin = Math.max(150, 2 * ships[0].length_px);
  look(ends.map((edge, n) => (n < 2 ? Math.max(0, edge - margin) : Math.min(state.scene.size[n - 2], edge + margin))), 4);
  if (ships.length === 1) Object.assign(camera, { x: ships[0].x + (state.selected ? 150 / camera.zoom : 0), y: ships[0].y });
}

const toScene = (x, y) => [camera.x + (x - canvas.clientWidth / 2) / camera.zoom, camera.y + (y - canvas.clientHeight / 2) / camera.zoom];

function zoomBy(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const before = toScene(x, y), least = Math.min(1, 200 / Math.max(...state.scene.size));
  camera.zoom = Math.min(MAX_ZOOM, Math.max(least, camera.zoom * factor));
  const after = toScene(x, y);
  panBy((after[0] - before[0]) * camera.zoom, (after[1] - before[1]) * camera.zoom);
}

function panBy(x, y) {
  camera.x = Math.min(state.scene.size[0], Math.max(0, camera.x - x / camera.zoom));
  camera.y = Math.min(state.scene.size[1], Math.max(0, camera.y - y / camera.zoom));
  redraw();
}

function redraw() {
  if (!waiting) requestAnimationFrame(draw);
  waiting = true;
}

function draw() {
  waiting = false;
  const { clientWidth: width, clientHeight: height } = canvas, ratio = devicePixelRatio, zoom = camera.zoom * ratio;
  const size = [width, height].map((side) => Math.round(side * ratio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  context.resetTransform();
  context.fillStyle = colours.back;
  context.fillRect(0, 0, ...size);
  if (!tiles) return;
  const box = [...toScene(0, 0), ...toScene(width, height)];
  context.setTransform(zoom, 0, 0, zoom, -box[0] * zoom, -box[1] * zoom);
  tiles.draw(context, box, zoom);
  drawShips(box);
  if (sketch?.points.length) trace(sketched([...sketch.points, sketch.pointer]), colours.selected, 2);
}

function colourOf(ship) {
  if (ship.id === state.selected) return "selected";
  if (ship.review === "rejected") return "rejected";
  if (state.lit.has(ship.id)) return "lit";
  return ship.ais_status === "dark" ? "dark" : ship.review ? "accepted" : "ship";
}

/** A ship too small to show its shape is a dot. */
function drawShips([left, top, right, bottom]) {
  const boxes = $("show-boxes").checked, masks = $("show-masks").checked, groups = Map.groupBy(state.ships.values(), colourOf);
  for (const [name, colour] of Object.entries(colours)) {
    const strong = name === "lit" || name === "selected", dot = (strong ? 5 : 3) / camera.zoom;
    context.fillStyle = colour;
    for (const ship of groups.get(name) ?? []) {
      const { x, y, length_px: reach } = ship;
      if (x + reach < left || x - reach > right || y + reach < top || y - reach > bottom) continue;
      if (reach * camera.zoom < MIN_SHAPE) {
        if (boxes || masks || strong) context.fillRect(x - dot / 2, y - dot / 2, dot, dot);
        continue;
      }
      if (masks && ship.outline && reach * camera.zoom > 2 * MIN_SHAPE) {
        context.globalAlpha = 0.3;
        trace(ship.outline);
        context.fill();
        context.globalAlpha = 1;
      }
      if (boxes || strong) trace(ship.corners, colour, strong ? 2.5 : 1);
    }
  }
}

function trace(points, colour = null, width = 1) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.closePath();
  if (!colour) return;
  Object.assign(context, { strokeStyle: colour, lineWidth: width / camera.zoom });
  context.stroke();
}

/** The box with these two ends, and a side through the third point. */
function sketched([[x0, y0], [x1, y1], side = [x1, y1]]) {
  const [u, v] = [y0 - y1, x1 - x0], share = ((side[0] - x0) * u + (side[1] - y0) * v) / (u * u + v * v || 1);
  return [[x0, y0, 1], [x1, y1, 1], [x1, y1, -1], [x0, y0, -1]].map(([x, y, sign]) => [x + sign * share * u, y + sign * share * v]);
}

function showSketch() {
  $("draw").ariaPressed = canvas.classList.toggle("drawing", Boolean(sketch));
  Object.assign($("hint"), { hidden: !sketch, textContent: HINTS[sketch?.points.length] ?? "" });
  redraw();
}

function stopSketch() {
  sketch = null;
  showSketch();
}

function click(point) {
  if (!sketch) {
    const gap = (ship) => Math.hypot(ship.x - point[0], ship.y - point[1]);
    const near = [...state.ships.values()].filter((ship) => gap(ship) < Math.max(ship.length_px / 2, MIN_SHAPE / camera.zoom));
    return update({ selected: near.sort((a, b) => gap(a) - gap(b))[0]?.id ?? null });
  }
  sketch.pointer = point;
  if (sketch.points.push(point) < HINTS.length) return showSketch();
  canvas.dispatchEvent(new CustomEvent("drawn", { detail: sketched(sketch.points) }));
  stopSketch();
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  moved = 0;
};
canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
  if (sketch) {
    sketch.pointer = toScene(x, y);
    redraw();
  }
  if (!tiles || !pointers.has(pointerId)) return;
  const [lastX, lastY] = pointers.get(pointerId), pivot = [...pointers].find(([id]) => id !== pointerId)?.[1];
  pointers.set(pointerId, [x, y]);
  moved += Math.hypot(x - lastX, y - lastY);
  if (pivot) zoomBy(Math.hypot(x - pivot[0], y - pivot[1]) / (Math.hypot(lastX - pivot[0], lastY - pivot[1]) || 1), ...pivot);
  else panBy(x - lastX, y - lastY);
};
canvas.onpointercancel = canvas.onpointerup = (event) => {
  if (pointers.delete(event.pointerId) && tiles && moved < CLICK) click(toScene(event.offsetX, event.offsetY));
};
canvas.onwheel = (event) => {
  event.preventDefault();
  if (tiles) zoomBy(2 ** (-event.deltaY / 300), event.offsetX, event.offsetY);
};
canvas.onkeydown = ({ key }) => {
  const step = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[key];
  const factor = { "+": 2, "=": 2, "-": 0.5 }[key];
  if (tiles && step) panBy(...step);
  if (tiles && factor) zoomBy(factor);
};
addEventListener("keydown", ({ key }) => key === "Escape" && stopSketch());
$("zoom-in").onclick = () => zoomBy(2);
$("zoom-out").onclick = () => zoomBy(0.5);
$("fit").onclick = fit;
$("draw").onclick = () => {
  sketch = sketch ? null : { points: [] };
  showSketch();
};
$("show-boxes").onchange = $("show-masks").onchange = redraw;
state.addEventListener("change", redraw);
new ResizeObserver(redraw).observe(canvas);

export function choose(id) {
  update({ selected: id });
  lookAt([state.ships.get(id)]);
}
