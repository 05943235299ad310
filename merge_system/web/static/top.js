// The bar at the top: what is merged, what is left, and the buttons for the merge as a whole.
import { askToAbandon, begin, commit } from "./commands.js";
import { $, count, fill, h } from "./common.js";
import { open } from "./navigation.js";
import { findings, isIdle, isOpen, openPaths, store } from "./store.js";

function title() {
  const { ref, commits, position } = store.state;
  const icon = h("img", { src: "static/icon.svg", alt: "" });
  return [
    h("button.title", { onclick: () => open(null), title: "The overview (m)" }, icon, "merge ", h("b", ref)),
    h("span.wide.muted.mono", `${commits.fork} ← ${commits.upstream}`),
    position && h("span.position", { title: position }, position),
  ];
}

function progress() {
  const left = openPaths().length;
  if (left === 0) return null;
  const given = store.state.answered.filter((answer) => !answer.by).length;
  return [h("progress.wide", { max: left + given, value: given, "aria-label": "Answered" }), h("span.left", `${count(left, "file")} to decide`)];
}

// As in the reports, the places that share one fault count as one veto. The queue lists each place.
function vetoCount() {
  const { vetoes } = store.state.totals;
  const places = findings("veto").length;
  return [count(vetoes, "veto", "vetoes"), places > vetoes && ` in ${places} places`];
}

function verdict() {
  const { totals, stage, problem, verdict } = store.state;
  const chip = (tone, text) => h(`span.chip.${tone}`, text);
  if (stage === "refused") return chip("bad", "Commit refused");
  if (verdict !== "clear") {
    return [
      totals.vetoes > 0 && chip("bad", vetoCount()),
      totals.to_confirm > 0 && chip("warn", `${count(totals.to_confirm, "choice")} to confirm`),
    ];
  }
  // The verdict is about the last state that was read, and more may have happened since.
  if (problem || !isIdle()) return null;
  return [
    totals.warnings > 0 && chip("warn", count(totals.warnings, "warning")),
    totals.waived > 0 && chip("", `${totals.waived} waived`),
    chip("good", isUnqualified() ? "All clear" : "Nothing blocks"),
  ];
}

function isUnqualified() {
  const { totals, unchecked } = store.state;
  return totals.warnings === 0 && totals.waived === 0 && unchecked.length === 0;
}

function commitLabel(checksAgain) {
  if (store.state.position) return checksAgain ? "Check again and go on" : "Go on";
  return checksAgain ? "Check again and commit" : "Commit the merge";
}

function commitButton() {
  const { totals } = store.state;
  const isWaiting = totals.open_files > 0 || totals.to_confirm > 0;
  const label = commitLabel(totals.vetoes > 0 && !isWaiting);
  const title = isWaiting ? "First answer every question, and confirm every choice." : "";
  return h(totals.vetoes > 0 ? "button" : "button.primary", { onclick: commit, disabled: isWaiting || !isIdle(), title }, label);
}

function buttons() {
  const { stage, whyOnlyAPlan } = store.state;
  const canBegin = stage === "planned" && !whyOnlyAPlan;
  return [
    h("button", { onclick: () => $("#help").showModal(), "aria-label": "Keys" }, h("span.wide", "Keys "), h("kbd", "?")),
    canBegin && h("button.primary", { onclick: begin, disabled: !isIdle() }, "Begin the merge"),
    isOpen() && [h("button", { onclick: askToAbandon, disabled: !isIdle() }, "Abandon…"), commitButton()],
  ];
}

export function renderTop() {
  const { ref, totals } = store.state;
  const left = totals.open_files + totals.vetoes + totals.to_confirm;
  document.title = left > 0 ? `(${left}) merge ${ref}` : `merge ${ref}`;
  const busy = h("span.busy.muted", store.busy && `${store.busy}…`);
  fill($("#top"), title(), busy, progress(), verdict(), h(".buttons", buttons()));
}
