// Questions and answers. An answer lights up its ships, and each id in it leads to that ship.

import { $, call, element, guarded } from "./page.js";
import { state, update } from "./ships.js";
import { choose, lookAt } from "./view.js";

let conversation = null, pointedAt = null;

export function clearChat() {
  conversation = pointedAt = null;
  $("messages").replaceChildren();
}

function say(className, ...parts) {
  const message = $("messages").appendChild(element("p", { className }, ...parts));
  message.scrollIntoView({ block: "start" });
}

function linked(part) {
  const id = /^#\d+$/.test(part) && Number(part.slice(1));
  return state.ships.has(id) ? element("button", { onclick: () => choose(id) }, part) : part;
}

$("ask").onsubmit = guarded(async (event) => {
  event.preventDefault();
  const question = $("question").value.trim(), scene = state.scene;
  if (!question) return;
  $("question").value = "";
  say("asked", question);
  const selected = state.selected === pointedAt ? null : state.selected; // "it" is a ship chosen since the last answer
  const reply = await call(`scenes/${scene.id}/ask`, "POST", { question, conversation, selected });
  if (scene !== state.scene) return;
  const ids = reply.ships.map((ship) => ship.id);
  conversation = reply.conversation;
  say("answer", ...reply.answer.split(/(#\d+)/).map(linked));
  update({ lit: new Set(ids), selected: ids.length > 1 || (ids.length && ids[0] !== state.selected) ? null : state.selected });
  pointedAt = state.selected;
  lookAt(ids.flatMap((id) => state.ships.get(id) ?? []));
});
