// The conflicts or hunks of a result: the state of each, and what that makes of its lines.
import { linesOf } from "./result.js";

export const PICKS = {
  fork: { label: "Fork", key: "f" },
  upstream: { label: "Upstream", key: "u" },
  both: { label: "Both", key: "b" },
  "both-reversed": { label: "Reversed", key: "B" },
  proposal: { label: "Proposal" },
};

const MARKER = /^(<{7} |\|{7} |={7}$|>{7} )/;

export class Places {
  constructor(result, list) {
    this.result = result;
    this.list = list;
  }

  // The name of a pick, "open" or "typed".
  stateOf(index) {
    const { picks, marked } = this.list[index];
    const { pick } = this.result.state.spans[index];
    if (pick in picks && this.result.holds(index, picks[pick])) return pick;
    return marked && /^(<{7}|\|{7}|>{7}) /m.test(this.result.textOf(index)) ? "open" : "typed";
  }

  open = () => [...this.list.keys()].filter((index) => this.stateOf(index) === "open");

  // Where n and p stop: at what both sides changed and what a person changed, or else at every change.
  stops() {
    const all = [...this.list.keys()];
    if (!this.list.some((place) => place.isConflict)) return all;
    return all.filter((index) => this.list[index].isConflict || this.stateOf(index) !== "proposal");
  }

  // The place that holds the line, or -1. One without lines goes with the line after it.
  at(line) {
    return this.result.lineSpans().findIndex(({ start, end }) => line === start || (line > start && line < end));
  }

  nearest(line) {
    const distances = this.result.lineSpans().map(({ start, end }) => Math.max(start - line, line - end + 1, 0));
    return distances.indexOf(Math.min(...distances));
  }

  // For each line from `first` to `last`, where it comes from and whether it is in the place `current`.
  classes(first, last, current) {
    const classes = Array(Math.max(last - first + 1, 0)).fill("");
    for (const [index, { start, end }] of this.result.lineSpans().entries()) {
      if (end < first || start > last || index >= this.list.length) continue;
      const mark = index === current ? "current" : "placed";
      if (start === end) classes[start - first] += `.gap.gap-${mark}`;
      const origins = this.origins(index);
      for (let line = Math.max(start, first); line < Math.min(end, last + 1); line++) {
        classes[line - first] += `.${mark}.${origins[line - start]}`;
      }
    }
    return classes;
  }

  origins(index) {
    const { base, picks } = this.list[index];
    const [old, fork, upstream] = [base, picks.fork, picks.upstream].map((text) => new Set(linesOf(text)));
    const isOpen = this.stateOf(index) === "open";
    let section = "";
    return linesOf(this.result.textOf(index)).map((line) => {
      if (isOpen && MARKER.test(line)) {
        section = { "<": "fork", "|": "removed", "=": "upstream" }[line[0]] ?? "";
        return "marker";
      }
      if (section) return section;
      if (old.has(line) || (fork.has(line) && upstream.has(line))) return "";
      if (fork.has(line)) return "fork";
      return upstream.has(line) ? "upstream" : "new";
    });
  }
}
