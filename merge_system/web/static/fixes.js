// Repairs, as diffs: those on offer, and those that were made.
import { count, h, prose } from "./common.js";
import { act, isOpen, store } from "./store.js";

const LABELS = { certain: "repair", offered: "likely repair", applied: "repaired" };
const LINE_CLASSES = { "+": "added", "-": "removed" };

function patch(fix) {
  const lines = fix.diff.map((line) => h(`span.${LINE_CLASSES[line[0]] ?? ""}`, `${line}\n`));
  const rest = fix.linesLeftOut > 0 && `… and ${count(fix.linesLeftOut, "more line")}`;
  return h("span.patch.mono", lines, rest);
}

export function fixView(fix) {
  const undo = fix.state === "applied";
  const onclick = () => act({ type: "fix", ids: [fix.id], undo }, fix.paths);
  return h(
    ".finding.fix",
    h(`span.chip.${fix.state === "offered" ? "warn" : "good"}`, LABELS[fix.state]),
    h("p", prose(fix.description), patch(fix)),
    isOpen() && h("button.small", { onclick }, undo ? "Undo the repair" : "Repair"),
  );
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
