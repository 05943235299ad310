// Base, fork, upstream and result side by side.
import { h } from "./common.js";

const TITLES = ["Base", "Fork", "Upstream", "Result"];
export const PICKS = {
  fork: { label: "Fork", key: "f" },
  upstream: { label: "Upstream", key: "u" },
  both: { label: "Both", key: "b" },
  "both-reversed": { label: "Reversed", key: "B" },
  proposal: { label: "Guess" },
};

const line = ([number, kind, runs]) =>
  h(`.line.${kind}`, h("span.number", String(number)), h("code", runs.map(([text, style]) => (style ? h(`span.${style}`, text) : text))));

// Four columns are narrow, so the indentation that a change has in all of them is left out.
function dedented(cells) {
  const texts = cells.flat().filter(Array.isArray).map(([, , runs]) => runs.map(([text]) => text).join(""));
  const cut = texts.reduce((least, text) => (text.trim() ? Math.min(least, text.search(/\S/)) : least), 80);
  const shorten = ([number, kind, runs]) => {
    let left = cut;
    const rest = runs.map(([text, style]) => {
      const kept = text.slice(left);
      left = Math.max(0, left - text.length);
      return [kept, style];
    });
    return [number, kind, rest];
  };
  return cells.map((cell) => cell.map((item) => (Array.isArray(item) ? shorten(item) : item)));
}

function commitList(commits) {
  const item = ([oid, subject, who]) => h("li", { title: `${subject}\n${who}` }, h("code", oid.slice(0, 7)), " ", subject);
  return [h("ul", commits.slice(0, 2).map(item)), commits.length > 2 && h("details", h("summary", "Earlier commits"), h("ul", commits.slice(2).map(item)))];
}

export function conflictView(file, number, picks, choose) {
  const texts = file.conflicts[number];
  const pick = picks[number];
  const plain = (lines) => lines.slice(0, 30).map((runs) => runs.map(([text]) => text).join("")).join("\n");
  const button = (name) =>
    h(`button.small.${pick === name ? "primary" : ""}`, { onclick: () => choose(number, name), disabled: !choose, title: plain(texts[name]) }, PICKS[name].label, PICKS[name].key && h("kbd", PICKS[name].key));
  return h(
    `.conflict.of-${number}.${pick ? "picked" : ""}`,
    h("p", `Conflict ${number + 1} of ${file.conflicts.length}`),
    h(".picks", Object.keys(texts).map(button)),
    pick && (texts[pick].length ? texts[pick].map((runs) => line(["", pick in file.commits ? pick : "", runs])) : h("p.muted", "No lines")),
  );
}

export function columnsView(file, { resultTitle, conflict, unfold }) {
  const head = TITLES.map((title, column) => h(`.head.${title.toLowerCase()}`, h("b", title), " ", h("span.muted", column === 3 && resultTitle, " ", file.versions[column])));
  const fold = (row) => row.fold && h("button.fold", { onclick: () => unfold(row.id) }, `Show ${row.fold}`);
  const cell = (lines) => h(".cell", lines.map((item) => (Array.isArray(item) ? line(item) : conflict(item.conflict))));
  const rows = (file.rows ?? []).map((row) => [row.cells && h(row.changed ? ".row.changed" : ".shared", (row.changed ? dedented(row.cells) : row.cells).map(cell)), fold(row)]);
  const { fork, upstream } = file.commits;
  return h(
    "section.card.columns",
    h(".row.heads", head),
    fork.length + upstream.length > 0 && h(".row.commits", h(".cell"), h(".cell", commitList(fork)), h(".cell", commitList(upstream)), h(".cell")),
    file.rows ? rows : h("p.empty", "This file cannot be shown as text."),
  );
}
