// The list of what needs a person, most urgent first.
import { $, count, fill, h } from "./common.js";
import { unsavedEditors } from "./editor.js";
import { findings, riskTone, shownPath, store } from "./store.js";

const PAGE = 150;
const GROUP_PAGE = 3;
export const URGENT = ["Unsaved text", "Vetoes", "Questions", "An agent's choices"];
const unfolded = new Set(URGENT);
const limits = new Map();

function findingItems(state, tone, listed = findings(state)) {
  const all = Map.groupBy(listed, (finding) => finding.cause);
  const shared = new Set([...all].filter(([, own]) => own.some(({ path }) => path !== own[0].path)).map(([cause]) => cause));
  const causes = Map.groupBy(listed, (finding) => (shared.has(finding.cause) ? finding.cause : `\0${finding.path}`));
  const groups = [...causes].map(([cause, own]) => ({
    name: shared.has(cause) ? cause : "",
    items: [...Map.groupBy(own, (finding) => finding.path)].map(([path, here]) => ({
      path,
      shown: here[0].shown || here[0].scanner,
      note: here[0].message,
      words: here.map((finding) => `${finding.id} ${finding.scanner} ${finding.message} ${finding.cause}`).join(" "),
      chip: [here.length > 1 ? String(here.length) : state, tone],
    })),
  }));
  // Files that share no cause keep their place in the order, and neighbours among them make one list.
  const joined = [];
  for (const group of groups) {
    if (!group.name && joined.at(-1)?.name === "") joined.at(-1).items.push(...group.items);
    else joined.push(group);
  }
  return joined;
}

function fileItem(path, note, chip) {
  const file = store.files.get(path);
  return { path, shown: shownPath(path), note: note ?? file.reason, chip: chip ?? [file.risk.toFixed(2), riskTone(file.risk)] };
}

function sections(query) {
  const { groups, answered, risky } = store.state;
  const question = ([path, advice]) => fileItem(path, (advice ? `→ ${advice} · ` : "") + store.files.get(path).reason);
  const answer = ([path, choice, by]) => fileItem(path, by === "person" ? choice : `${choice}, by ${by}`, ["✓", "good"]);
  const byRisk = (one, other) => store.files.get(other).risk - store.files.get(one).risk;
  const unsaved = (path) => ({ path, shown: shownPath(path), note: "Save or discard it before the commit", chip: ["unsaved", "warn"] });
  const repaired = ({ paths, description }) => ({ path: paths[0], shown: shownPath(paths[0]), note: description, chip: ["✓", "good"] });
  const isWaiting = (choice) => store.state.toConfirm.includes(choice.id);
  const found = {
    "Unsaved text": [{ items: [...new Set(unsavedEditors().map((editor) => editor.start.path))].map(unsaved) }],
    Vetoes: findingItems("veto", "bad"),
    Questions: groups.map((group) => ({ name: group.files.length > 1 && group.name, items: group.files.map(question) })),
    "An agent's choices": findingItems("choice", "warn", store.state.choices.filter(isWaiting)),
    Warnings: findingItems("warning", "warn"),
    "Merged, worth a look": [{ items: risky.toSorted(byRisk).map((path) => fileItem(path)) }],
    Choices: findingItems("choice", "", store.state.choices.filter((choice) => !isWaiting(choice))),
    Answered: [{ items: answered.map(answer) }],
    Repaired: [{ items: store.state.fixes.filter((fix) => fix.state === "applied").map(repaired) }],
    Waived: findingItems("waived", ""),
  };
  if (!query) return found;
  const listed = new Set(Object.values(found).flatMap((own) => own.flatMap(({ items }) => items.map(({ path }) => path))));
  found["Other files"] = [{ items: [...store.files.keys()].filter((path) => !listed.has(path)).map((path) => fileItem(path)) }];
  const words = query.toLowerCase().split(/\s+/);
  for (const group of Object.values(found).flat()) {
    const text = (item) => `${item.shown} ${item.note} ${item.words ?? ""} ${group.name || ""}`.toLowerCase();
    group.items = group.items.filter((item) => words.every((word) => text(item).includes(word)));
  }
  return found;
}

const query = () => $("#search").value.trim();
const pathsOf = (groups) => groups.flatMap((group) => group.items.map((item) => item.path));

// The order in which the keys go through the queue.
export function queuedPaths(titles) {
  const shown = Object.entries(sections(query()));
  const wanted = shown.filter(([title]) => (titles ? titles.includes(title) : query() || unfolded.has(title)));
  return [...new Set(wanted.flatMap(([, groups]) => pathsOf(groups)))];
}

export function renderQueue(current, open) {
  const again = () => renderQueue(current, open);
  const page = (key, size, items, isCurrent, draw) => {
    const limit = Math.max(limits.get(key) ?? size, items.findIndex(isCurrent) + 1);
    const more = () => again(limits.set(key, limit + PAGE));
    return [items.slice(0, limit).map(draw), items.length > limit && h("button.more", { onclick: more }, `${items.length - limit} more`)];
  };
  const isCurrent = (item) => item.path === current;
  const row = (item) => {
    const cut = item.shown.lastIndexOf("/") + 1;
    return h(
      `button.item.${isCurrent(item) ? "current" : ""}.${store.pending.has(item.path) ? "pending" : ""}`,
      { onclick: () => open(item.path), title: `${item.shown}\n${item.note}` },
      h("span.name", item.shown.slice(cut), h("span.folder", item.shown.slice(0, Math.max(cut - 1, 0)))),
      h(`span.chip.${item.chip[1]}`, item.chip[0]),
      h("span.note", item.note.replaceAll("`", "")),
    );
  };
  const group = ({ name, items }, title) =>
    name
      ? h(".group", h("p.label", { title: name }, h("b", count(items.length, "file")), " ", name), page(name, GROUP_PAGE, items, isCurrent, row))
      : page(`${title} files`, PAGE, items, isCurrent, row);
  const drawn = Object.entries(sections(query())).map(([title, groups]) => {
    const filled = groups.filter(({ items }) => items.length);
    const isUnfolded = Boolean(query()) || unfolded.has(title);
    const toggle = () => again(unfolded.delete(title) || unfolded.add(title));
    return (
      filled.length > 0 &&
      h(
        "section",
        { "aria-label": title },
        h("button.heading", { onclick: toggle, "aria-expanded": isUnfolded }, title, h("span.muted", count(new Set(pathsOf(filled)).size, "file"))),
        isUnfolded && page(title, PAGE, filled, ({ items }) => items.some(isCurrent), (own) => group(own, title)),
      )
    );
  });
  fill($("#queue"), drawn.some(Boolean) ? drawn : h("p.empty", query() ? "Nothing matches." : "Nothing needs you."));
}
