// Controls that keep what is typed into them, and that one gesture cannot set off twice.
import { h } from "./common.js";

// A text field whose value outlives a redraw, a change of file and a reload.
export function keptInput(key, attributes) {
  const oninput = (event) => sessionStorage.setItem(key, event.target.value);
  return h("input", { ...attributes, value: sessionStorage.getItem(key) ?? "", oninput, "data-key": key });
}

export const forgetInput = (key) => sessionStorage.removeItem(key);

// Runs `redraw`, and puts the caret back. Otherwise the rest of a sentence would be taken for keys that answer.
export function keepingFocus(redraw) {
  const before = document.activeElement;
  redraw();
  if (!before?.dataset.key || before.isConnected) return;
  const after = [...document.querySelectorAll("[data-key]")].find((input) => input.dataset.key === before.dataset.key);
  after?.focus();
  after?.setSelectionRange?.(before.selectionStart, before.selectionEnd);
}

export function confirmButton(label, question, action, mustAsk = () => true) {
  const button = h("button", label);
  button.onclick = () => {
    if (!mustAsk() || button.textContent === question) return action();
    button.textContent = question;
  };
  button.onblur = () => (button.textContent = label);
  return button;
}

// An answer opens the next file under the same pointer and keys. Nobody has read that file in so short a time.
const READING_MS = 500;
let gesture = "";
let lastAnswer = { gesture: null, time: 0 };
let heldKey = "";

export function noteAnswer() {
  lastAnswer = { gesture, time: Date.now() };
}

function screen(event, name, isRepeat) {
  gesture = name;
  if (isRepeat || (gesture === lastAnswer.gesture && Date.now() - lastAnswer.time < READING_MS)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

function onClick(event) {
  // A click that Enter or the space bar makes has no count, and was screened as a key.
  if (event.detail > 0 && event.target.closest("main button:not(.repeats), #top button")) screen(event, `${event.x},${event.y}`, event.detail > 1);
}

function onKey(event) {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea");
  if (!event.repeat) heldKey = isTyping ? "" : event.key;
  // The key that opened a text field may still be down.
  if (isTyping) return event.repeat && event.key === heldKey && event.preventDefault();
  const onlyMoves = ["j", "k", "n", "p"].includes(event.key) || (event.key.length > 1 && event.key !== "Enter");
  if (!onlyMoves) screen(event, event.key, event.repeat);
}

addEventListener("click", onClick, { capture: true });
addEventListener("keydown", onKey, { capture: true });
