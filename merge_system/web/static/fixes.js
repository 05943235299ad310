// The repairs that change a file: those on offer, and those that were made.
import { h, prose } from "./common.js";
import { act, isOpen, store } from "./store.js";

const LABELS = { certain: "repair", offered: "likely repair", applied: "repaired" };
const TONES = { "+": ".added", "-": ".removed" };

function fixRow(fix) {
  const undo = fix.state === "applied";
  const onclick = () => act({ type: "fix", ids: [fix.id], undo }, fix.paths);
  const lines = fix.diff.map((line) => h(`span${TONES[line[0]] ?? ""}`, `${line}\n`));
  return h(
    ".finding",
    h(`span.chip.${fix.state === "offered" ? "warn" : "good"}`, LABELS[fix.state]),
    h("p", prose(fix.description), h("span.patch.mono", lines)),
    isOpen() && h("button.small", { onclick }, undo ? "Undo the repair" : "Repair"),
  );
}

export function fixesView(path) {
  const own = store.state.fixes.filter((fix) => fix.paths.includes(path));
  return own.length > 0 && h("section.card.findings", own.map(fixRow));
}
