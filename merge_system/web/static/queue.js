// The list of what needs a person, most urgent first.
import { $, count, fill, h } from "./common.js";
import { pathsOf, sections, URGENT } from "./sections.js";
import { store } from "./store.js";

const PAGE = 150;
const GROUP_PAGE = 3;
const unfolded = new Set(URGENT);
const limits = new Map(); // how many entries of each long list the person has asked for

const query = () => $("#search").value.trim();
const isUnfolded = (title) => query() !== "" || unfolded.has(title);

function pathsIn(isWanted) {
  const wanted = Object.entries(sections(query())).filter(([title]) => isWanted(title));
  return [...new Set(wanted.flatMap(([, groups]) => pathsOf(groups)))];
}

// The order in which the keys go through the queue.
export const queuedPaths = () => pathsIn(isUnfolded);
export const urgentPaths = () => pathsIn((title) => URGENT.includes(title));

class Queue {
  constructor(current, open) {
    this.current = current;
    this.open = open;
  }

  render() {
    const drawn = Object.entries(sections(query())).map(([title, groups]) => this.section(title, groups));
    const nothing = h("p.empty", query() ? "Nothing matches." : "Nothing needs you.");
    fill($("#queue"), drawn.some(Boolean) ? drawn : nothing);
  }

  section(title, allGroups) {
    const groups = allGroups.filter((group) => group.items.length > 0);
    if (groups.length === 0) return null;
    const onclick = () => {
      if (unfolded.has(title)) unfolded.delete(title);
      else unfolded.add(title);
      this.render();
    };
    const files = h("span.muted", count(new Set(pathsOf(groups)).size, "file"));
    const heading = h("button.heading", { onclick, "aria-expanded": isUnfolded(title) }, title, files);
    const at = groups.findIndex((group) => this.indexIn(group) >= 0);
    const list = isUnfolded(title) && this.paged(title, PAGE, groups, at, (group) => this.group(group, title));
    return h("section", { "aria-label": title }, heading, list);
  }

  indexIn(group) {
    return group.items.findIndex((item) => item.path === this.current);
  }

  group(group, title) {
    const { name, items } = group;
    const rows = (key, size) => this.paged(key, size, items, this.indexIn(group), (item) => this.row(item));
    if (!name) return rows(`${title} files`, PAGE);
    const label = h("p.label", { title: name }, h("b", count(items.length, "file")), " ", name.replaceAll("`", ""));
    return h(".group", label, rows(`${title} ${name} ${items[0].path}`, GROUP_PAGE));
  }

  // Draws the first `size` entries, and as many more as it takes to show the one at the index `at`.
  paged(key, size, entries, at, draw) {
    const limit = Math.max(limits.get(key) ?? size, at + 1);
    const onclick = () => {
      limits.set(key, limit + PAGE);
      this.render();
    };
    const more = entries.length > limit && h("button.more", { onclick }, `${entries.length - limit} more`);
    return [entries.slice(0, limit).map(draw), more];
  }

  row({ path, shown, note, chip, tone }) {
    const cut = shown.lastIndexOf("/");
    const folder = cut >= 0 && h("span.folder", h("bdi", { dir: "ltr" }, shown.slice(0, cut)));
    const row = h(
      "button.item",
      { onclick: () => this.open(path), title: `${shown}\n${note}` },
      h("span.name", h("span.base", shown.slice(cut + 1)), folder),
      store.pending.has(path) ? h("span.chip", "saving") : h(`span.chip.${tone}`, chip),
      h("span.note", note.replaceAll("`", "")),
    );
    row.classList.toggle("current", path === this.current);
    return row;
  }
}

// `current` is the path that is shown, and `open` shows another.
export function renderQueue(current, open) {
  new Queue(current, open).render();
}
