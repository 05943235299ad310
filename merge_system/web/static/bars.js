// The workbench's two bars: the picks for the conflict in hand, and the state and tools of the result.
import { count, h } from "./common.js";
import { confirmButton } from "./controls.js";
import { LABELS } from "./drops.js";
import { PICKS } from "./places.js";
import { isOpen } from "./store.js";

const STATES = { open: "Open", typed: "Typed" };

const keyHint = (key) => key && h("kbd", { "aria-hidden": true }, key);

function labelOf(file, state) {
  if (state === "proposal" && file.show !== "conflicts") return LABELS[file.show] ?? "As merged";
  return PICKS[state]?.label ?? STATES[state];
}

// `states` has the state of each place.
export function pickBar(bench, states) {
  return [position(bench), picks(bench, states[bench.at]), strip(bench, states)];
}

function position(bench) {
  const { list } = bench.places;
  const place = list[bench.at];
  const peers = place.isConflict ? list.filter((other) => other.isConflict) : list;
  const title = `${place.isConflict ? "Conflict" : "Change"} ${peers.indexOf(place) + 1} of ${peers.length}`;
  const arrow = (by, label, sign) => {
    const attributes = { onclick: () => bench.step(by), title: label, "aria-label": label, "data-key": label };
    return h("button.repeats", attributes, sign);
  };
  const hasOthers = bench.places.stops().some((index) => index !== bench.at);
  return [hasOthers && [arrow(-1, "Previous (p)", "↑"), arrow(1, "Next (n)", "↓")], h("h2", title)];
}

function picks(bench, state) {
  const { file } = bench;
  if (!bench.canPick()) return h(`span.chip.${state === "open" ? "warn" : "accent"}`, labelOf(file, state));
  const place = bench.places.list[bench.at];
  const button = (name) => {
    const attributes = { onclick: () => bench.pick(name), "aria-pressed": name === state, "data-key": name };
    return h("button", attributes, labelOf(file, name), keyHint(PICKS[name].key));
  };
  return [
    Object.keys(place.picks).map(button),
    h("button", { onclick: () => bench.edit(), "aria-pressed": state === "typed" }, state === "typed" ? "Typed" : "Type", keyHint("e")),
    place.marked && state !== "open" && h("button", { onclick: () => bench.reopen() }, "Reopen"),
  ];
}

function strip(bench, states) {
  const stops = bench.places.stops();
  const button = (index, number) => {
    const label = `Go to ${number + 1}: ${labelOf(bench.file, states[index])}`;
    const attributes = { onclick: () => bench.goTo(index), title: label, "aria-label": label, "aria-current": index === bench.at, tabIndex: -1 };
    return h(`button.repeats.is-${states[index]}`, attributes, String(number + 1));
  };
  return stops.length > 1 && h(".strip", stops.map(button));
}

export function resultBar(bench) {
  return [h("b", "Result"), h("span.status", { role: "status" }, status(bench)), isOpen() && tools(bench)];
}

function status({ editor, file, places, hint }) {
  const open = places.open().length;
  if (hint) return h("b.lost", hint);
  if (!isOpen()) return "Read-only until the merge has begun.";
  if (editor.isSaving) return "Saving and scanning…";
  if (open) return `${count(open, "conflict")} open.${editor.hasWork() ? " Your work is kept." : ""}`;
  if (editor.hasWork()) return "Kept, but not yet written to the file.";
  const isPreview = file.show in LABELS && file.answer?.choice.split(",")[0] !== file.show;
  if (isPreview) return `Preview: ${LABELS[file.show].toLowerCase()}.`;
  return file.isAsked ? "As in your files, and not yet answered." : "As in your files.";
}

function tools(bench) {
  const { editor, result, page } = bench;
  const history = (direction, label, steps) => {
    const title = steps.length ? "" : `Nothing to ${direction}`;
    return h("button.repeats", { onclick: () => bench.travel(direction), disabled: !steps.length, title, "data-key": direction }, label);
  };
  const hasHistory = result.past.length + result.future.length > 0;
  const save = h(bench.places.open().length ? "button" : "button.primary", { onclick: () => page.save(), title: "Ctrl+Enter" }, "Save and scan");
  return [
    hasHistory && [history("undo", "Undo", result.past), history("redo", "Redo", result.future)],
    editor.hasWork() && [confirmButton("Discard", "Yes, discard my work", () => page.discard()), save],
  ];
}
