// Repairs, as diffs: those on offer, and those that were made.
import { call, count, fill, h, prose } from "./common.js";
import { act, isOpen, store } from "./store.js";

const LABELS = { certain: "repair", offered: "likely repair", applied: "repaired" };
const LINE_CLASSES = { "+": "added", "-": "removed" };

function patch(fix) {
  const lines = fix.diff.map((line) => h(`span.${LINE_CLASSES[line[0]] ?? ""}`, `${line}\n`));
  const rest = fix.linesLeftOut > 0 && `… and ${count(fix.linesLeftOut, "more line")}`;
  return h("span.patch.mono", lines, rest);
}

const trials = new WeakMap(); // for each state of the merge, by path

// Trying a repair takes a scan. So that answers stay quick, it is done only for a file that is shown.
async function withdrawIfFailing(fix, view) {
  if (!trials.has(store.state)) trials.set(store.state, new Map());
  const byPath = trials.get(store.state);
  const [path] = fix.paths;
  if (!byPath.has(path)) byPath.set(path, call("try_repairs", path));
  if (!(await byPath.get(path)).includes(fix.id)) return;
  fill(view, h("p.muted", "A repair was tried, and does not pass the scanners: ", prose(fix.description)));
}

export function fixView(fix) {
  const undo = fix.state === "applied";
  const onclick = () => act({ type: "fix", ids: [fix.id], undo }, fix.paths);
  const view = h(
    ".finding.fix",
    h(`span.chip.${fix.state === "offered" ? "warn" : "good"}`, LABELS[fix.state]),
    h("p", prose(fix.description), patch(fix)),
    isOpen() && h("button.small", { onclick }, undo ? "Undo the repair" : "Repair"),
  );
  if (isOpen() && !undo) withdrawIfFailing(fix, view);
  return view;
}

// A repair that serves several findings in a file is shown at the first.
export function fixAt(finding) {
  const fix = store.state.fixes.find((own) => own.findings.includes(finding.id));
  return fix && firstFinding(fix, finding.path).id === finding.id ? fix : null;
}

function firstFinding(fix, path) {
  return store.state.findings.find((finding) => finding.path === path && fix.findings.includes(finding.id));
}

// The repairs that change this file, apart from those that are shown at one of its findings.
export function fixesView(path) {
  const own = store.state.fixes.filter((fix) => fix.paths.includes(path) && !firstFinding(fix, path));
  return own.length > 0 && h("section.card.findings", own.map(fixView));
}
