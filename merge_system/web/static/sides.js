// The fork's, the base's and upstream's text for the conflict or hunk in hand.
import { call, count, fill, h } from "./common.js";
import { codeView, commonIndent } from "./columns.js";
import { foldUnchanged } from "./folds.js";
import { linesOf } from "./result.js";

const TITLES = { fork: "Fork", base: "Base", upstream: "Upstream" };
const MAX_HIGHLIGHTED_LINES = 1500;
const ROW_CHARACTERS = 40;
const highlights = new WeakMap();

const textsOf = (place) => ({ fork: place.picks.fork, base: place.base, upstream: place.picks.upstream });

// About how many rows the tallest side takes, once its long lines are wrapped.
export function rowsNeeded(place) {
  const addRows = (rows, line) => rows + 1 + Math.floor(line.trim().length / ROW_CHARACTERS);
  return Math.max(...Object.values(textsOf(place)).map((text) => linesOf(text).reduce(addRows, 0)));
}

export class Sides {
  // `take(line)` adds a line to the result.
  constructor(take) {
    this.take = take;
    this.element = h(".sides");
  }

  // `kept` has the result's lines here, and is null while the conflict is open.
  show(file, place, kept, canTake) {
    if (place !== this.place || canTake !== this.canTake) this.draw(file, place, canTake);
    this.kept = kept;
    this.markDropped();
  }

  async draw(file, place, canTake) {
    Object.assign(this, { place, canTake });
    const texts = textsOf(place);
    const lines = Object.fromEntries(Object.entries(texts).map(([side, text]) => [side, linesOf(text)]));
    const indent = commonIndent(Object.values(lines).flat());
    this.columns = Object.keys(TITLES).map((side) => this.column(file, side, lines, indent, canTake));
    fill(this.element, this.columns.map((column) => column.element));
    if (Object.values(lines).flat().length > MAX_HIGHLIGHTED_LINES) return;
    if (!highlights.has(place)) highlights.set(place, call("highlight", { path: file.path, ...texts }));
    const runs = await highlights.get(place);
    if (place !== this.place) return;
    for (const { side, rows } of this.columns) {
      rows.forEach((row, index) => row.lastChild.replaceWith(codeView(runs[side][index], indent)));
    }
  }

  column(file, side, lines, indent, canTake) {
    const known = new Set(side === "base" ? [] : lines.base);
    const row = (line) => {
      const title = "Take this line";
      const add = canTake && h("button.add", { onclick: () => this.take(line), title, "aria-label": title, tabIndex: -1 }, "↓");
      return h(`.line.${side === "base" || known.has(line) ? "" : side}`, add, codeView([[line, ""]], indent));
    };
    const rows = lines[side].map(row);
    const dropped = h("span.lost");
    const [, subject, who] = file.commits[side]?.[0] ?? [];
    const head = h(`.head.${side}`, h("b", TITLES[side]), dropped, subject && h("span.muted", { title: `The last commit to change the file:\n${subject}\n${who}` }, subject));
    const body = h(".lines", { tabIndex: 0, role: "region", "aria-label": `${TITLES[side]} text` }, rows.length ? rows : h("p.muted", "No lines"));
    if (side !== "base") foldUnchanged(rows, lines[side], lines.base);
    return { side, rows, dropped, known, lines: lines[side], element: h(".side", head, body) };
  }

  markDropped() {
    const kept = new Set(this.kept?.map((line) => line.trim()));
    for (const { side, rows, dropped, known, lines } of this.columns) {
      if (side === "base") continue;
      const isDropped = lines.map((line) => Boolean(this.kept && line.trim()) && !known.has(line) && !kept.has(line.trim()));
      rows.forEach((row, index) => row.classList.toggle("dropped", isDropped[index]));
      const total = isDropped.filter(Boolean).length;
      dropped.textContent = total ? `${count(total, "line")} not kept` : "";
    }
  }
}
