// The keys that work anywhere on the page. The file that is shown gets the others.
import { $ } from "./common.js";
import { backToLastAnswer, currentPage, open, step } from "./navigation.js";
import { queuedPaths } from "./queue.js";
import { store } from "./store.js";

const COMMANDS = {
  j: () => step(1),
  k: () => step(-1),
  m: () => open(null),
  z: backToLastAnswer,
  "/": () => $("#search").select(),
  "?": () => $("#help").showModal(),
};

function onKeyInField(event) {
  if (event.key === "Escape") $("#main").focus();
  if (event.key === "Enter" && event.target.id === "search") {
    $("#main").focus();
    open(queuedPaths()[0] ?? null);
  }
}

export function onKey(event) {
  if (!store.state || store.state.ending || $("dialog[open]")) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), textarea")) {
    onKeyInField(event);
    return;
  }
  if (event.key.length > 1 || event.key === " ") return;
  event.preventDefault();
  if (event.key in COMMANDS) COMMANDS[event.key]();
  else currentPage()?.key(event.key);
}
