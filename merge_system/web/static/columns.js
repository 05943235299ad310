// The whole file's base, fork, upstream and result side by side, with the commits behind them.
import { call, fill, h } from "./common.js";

const TITLES = ["Base", "Fork", "Upstream", "Result"];

// Columns are narrow, so the indentation that a change has in all of them is left out.
export function commonIndent(lines) {
  return lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), 80);
}

export function codeView(runs, indent) {
  const parts = [];
  for (const [text, style] of runs) {
    const kept = text.slice(indent);
    indent = Math.max(0, indent - text.length);
    parts.push(style ? h(`span.${style}`, kept) : kept);
  }
  return h("code", parts);
}

function rowView({ cells, changed }) {
  const texts = cells.flat().map(([, , runs]) => runs.map(([text]) => text).join(""));
  const indent = changed ? commonIndent(texts) : 0;
  const line = ([number, kind, runs]) => h(`.line.${kind}`, h("span.number", String(number)), codeView(runs, indent));
  return h(changed ? ".row.changed" : ".shared", cells.map((cell) => h(".cell", cell.map(line))));
}

function commitList(commits) {
  const item = ([oid, subject, who]) => h("li", { title: `${subject}\n${who}` }, h("code", oid.slice(0, 7)), " ", subject);
  return [h("ul", commits.slice(0, 2).map(item)), commits.length > 2 && h("details", h("summary", "Earlier commits"), h("ul", commits.slice(2).map(item)))];
}

// It is read from the server only while it is unfolded.
export class Columns {
  constructor() {
    this.body = h("section.card.columns");
    this.element = h("details.comparison", { ontoggle: () => this.load() }, h("summary", "All changes side by side, and their commits"), this.body);
  }

  show(file) {
    if (file.seen === this.file?.seen && file.show === this.file.show) return;
    this.file = file;
    this.opened = [];
    // Without a result to type in, this is all that there is to see.
    if (!file.worksheet && !this.element.open) this.element.open = true;
    else this.load();
  }

  async load() {
    if (!this.element.open) return;
    const { file, opened } = this;
    const rows = await call("rows", { path: file.path, show: file.show, opened });
    if (file === this.file && opened === this.opened) this.draw(rows);
  }

  unfold(id) {
    this.opened = [...this.opened, id];
    this.load();
  }

  draw(rows) {
    const { versions, commits } = this.file;
    const head = (title, column) => h(`.head.${title.toLowerCase()}`, h("b", title), " ", h("span.muted", versions[column]));
    const fold = (row) => row.fold && h("button.fold", { onclick: () => this.unfold(row.id) }, `Show ${row.fold}`);
    const hasCommits = commits.fork.length + commits.upstream.length > 0;
    fill(
      this.body,
      h(".row.heads", TITLES.map(head)),
      hasCommits && h(".row.commits", h(".cell"), h(".cell", commitList(commits.fork)), h(".cell", commitList(commits.upstream)), h(".cell")),
      rows ? rows.map((row) => [row.cells && rowView(row), fold(row)]) : h("p.empty", "This file cannot be shown as text."),
    );
  }
}
