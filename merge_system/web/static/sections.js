// What the queue lists. A section has groups, a group has items, and a group with a name is drawn as a box.
import { choiceLabel, LABELS } from "./drops.js";
import { unsavedEditors } from "./editor.js";
import { findings, riskTone, shownPath, store } from "./store.js";

export const URGENT = ["Unsaved text", "Vetoes", "Questions", "An agent's choices"];

const item = (path, note, chip, tone) => ({ path, shown: shownPath(path), note, chip, tone, words: "" });
const unnamed = (items) => [{ name: "", items }];

function fileItem(path, recommended) {
  const { risk, reason } = store.files.get(path);
  const note = recommended ? `→ ${LABELS[recommended]} · ${reason}` : reason;
  return item(path, note, risk.toFixed(2), riskTone(risk));
}

function answerItem({ path, choice, by, reason }) {
  let note = choiceLabel(choice);
  if (by) note += `, by ${by}`;
  if (reason) note += `: ${reason}`;
  return item(path, note, "✓", "good");
}

// `own` are the findings in one file.
function findingItem(own, tone) {
  const [first] = own;
  return {
    ...item(first.path, first.message, own.length > 1 ? String(own.length) : first.state, tone),
    shown: first.shown || first.scannerLabel,
    words: own.map((finding) => `${finding.id} ${finding.scanner} ${finding.message} ${finding.cause}`).join(" "),
  };
}

function causesOfSeveralFiles(listed) {
  const causes = new Set();
  for (const [cause, own] of Map.groupBy(listed, (finding) => finding.cause)) {
    if (cause && own.some((finding) => finding.path !== own[0].path)) causes.add(cause);
  }
  return causes;
}

// Files that share a cause are a group. The others keep their place in the order, and neighbours make one list.
function findingGroups(listed, tone) {
  const shared = causesOfSeveralFiles(listed);
  const groups = [];
  const keyOf = (finding) => (shared.has(finding.cause) ? finding.cause : `\0${finding.path}`);
  for (const [key, own] of Map.groupBy(listed, keyOf)) {
    const name = shared.has(key) ? key : "";
    const items = [...Map.groupBy(own, (finding) => finding.path).values()].map((here) => findingItem(here, tone));
    if (!name && groups.at(-1)?.name === "") groups.at(-1).items.push(...items);
    else groups.push({ name, items });
  }
  return groups;
}

function questionGroup({ label, files }) {
  return { name: files.length > 1 ? label : "", items: files.map(([path, recommended]) => fileItem(path, recommended)) };
}

function unsavedItems() {
  const paths = new Set(unsavedEditors().map((editor) => editor.start.path));
  return [...paths].map((path) => item(path, "Save or discard it before the commit", "unsaved", "warn"));
}

function allSections() {
  const { groups, answered, risky, choices, toConfirm, fixes } = store.state;
  const { waiting = [], settled = [] } = Object.groupBy(choices, (choice) => (toConfirm.includes(choice.id) ? "waiting" : "settled"));
  const riskiestFirst = risky.toSorted((one, other) => store.files.get(other).risk - store.files.get(one).risk);
  const repaired = fixes.filter((fix) => fix.state === "applied");
  return {
    "Unsaved text": unnamed(unsavedItems()),
    Vetoes: findingGroups(findings("veto"), "bad"),
    Questions: groups.map(questionGroup),
    "An agent's choices": findingGroups(waiting, "warn"),
    Warnings: findingGroups(findings("warning"), "warn"),
    "Merged, worth a look": unnamed(riskiestFirst.map((path) => fileItem(path))),
    Choices: findingGroups(settled, ""),
    Answered: unnamed(answered.map(answerItem)),
    Repaired: unnamed(repaired.map((fix) => item(fix.paths[0], fix.description, "✓", "good"))),
    Waived: findingGroups(findings("waived"), ""),
  };
}

export const pathsOf = (groups) => groups.flatMap((group) => group.items.map((own) => own.path));

function matches(own, group, words) {
  const text = `${own.shown} ${own.note} ${own.words} ${group.name}`.toLowerCase();
  return words.every((word) => text.includes(word));
}

// By title. A search also looks among the files that no section lists.
export function sections(query) {
  const found = allSections();
  if (!query) return found;
  const listed = new Set(pathsOf(Object.values(found).flat()));
  const others = [...store.files.keys()].filter((path) => !listed.has(path));
  found["Other files"] = unnamed(others.map((path) => fileItem(path)));
  const words = query.toLowerCase().split(/\s+/);
  for (const group of Object.values(found).flat()) {
    group.items = group.items.filter((own) => matches(own, group, words));
  }
  return found;
}
