// Answers by name, and what one answer would drop in each of several files.
import { h, prose } from "./common.js";

export const LABELS = {
  proposal: "Proposal",
  fork: "Fork's side",
  upstream: "Upstream's side",
  "fork-file": "Fork's whole file",
  "upstream-file": "Upstream's whole file",
  keep: "Keep",
  delete: "Delete",
};

// A choice that is made conflict by conflict, such as "fork,both", has no label of its own.
export const choiceLabel = (choice) => LABELS[choice] ?? choice.replace(/,(?! )/g, ", ");

export function dropsText({ choice, drops }) {
  return [choice === "proposal" && drops.includes("line") ? "Rewrites or drops " : "Drops ", prose(drops)];
}

// For each of `files` that no one has edited, the state in which it was listed.
export const seenIn = (files) => Object.fromEntries(files.filter((file) => !file.isEdited).map((file) => [file.path, file.seen]));

export function dropsTable(files, isWanted = () => true) {
  const cell = (option) => h("td", h("b", LABELS[option.choice]), " ", dropsText(option));
  const cells = (file) => {
    if (file.isEdited) return h("td.muted", { colSpan: 5 }, "Edited by hand, so it is left out");
    return file.options.filter((option) => isWanted(file, option)).map(cell);
  };
  return h(".card.drops", h("table", files.map((file) => h("tr", h("th", file.shown), cells(file)))));
}
