// The open scene's ships, and which of them are selected or lit. Each part of the page listens for "change".

export const state = Object.assign(new EventTarget(), {
  scene: null, ships: new Map(), types: [], selected: null, lit: new Set(),
});

export function update(changes = {}) {
  Object.assign(state, changes);
  state.dispatchEvent(new Event("change"));
}

export function withShape(ship) {
  const corners = [1, 2, 3, 4].map((n) => [ship[`x${n}`], ship[`y${n}`]]);
  const [length, width] = [0, 2].map((n) => Math.hypot(corners[n][0] - corners[1][0], corners[n][1] - corners[1][1]));
  return {
    ...ship, corners, x: (ship.x1 + ship.x3) / 2, y: (ship.y1 + ship.y3) / 2, length_px: length,
    length: ship.length_m ?? length, width: ship.width_m ?? width, unit: ship.length_m === null ? "px" : "m",
  };
}

export function keep(ship) {
  update({ ships: new Map(state.ships).set(ship.id, withShape(ship)) });
}
