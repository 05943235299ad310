// One file: what is asked, the answers, the four versions, and the editor.
import { $, call, count, fill, h, prose } from "./common.js";
import { columnsView, conflictView, PICKS } from "./columns.js";
import { findingsView } from "./findings.js";
import { act, groupOf, isOpen, riskTone, store } from "./store.js";

const PER_CONFLICT = "conflicts";
const LABELS = {
  proposal: "Proposal",
  fork: "Fork's side",
  upstream: "Upstream's side",
  "fork-file": "Fork's whole file",
  "upstream-file": "Upstream's whole file",
  keep: "Keep",
  delete: "Delete",
};
const drafts = new Map(); // for each path: choices and text that are not yet an answer

export const hasDrafts = () => [...drafts.values()].some((draft) => draft.editor || draft.picks.length);

export class FilePage {
  constructor(path, answered) {
    Object.assign(this, { path, answered, show: null, opened: [], at: 0, forGroup: false, requests: 0 });
    this.element = h("article.file");
    this.reason = h("input", { placeholder: "Reason (optional)", "aria-label": "Reason for the answer" });
    if (!drafts.has(path)) drafts.set(path, { picks: [] });
    this.draft = drafts.get(path);
    if (this.draft.picks.length) this.show = PER_CONFLICT;
  }

  async load(changes = {}) {
    const request = ++Object.assign(this, changes).requests;
    const file = await call("file", { path: this.path, show: this.show, opened: this.opened });
    if (request !== this.requests) return;
    this.file = file;
    this.render();
  }

  preview = (show) => this.load({ show, opened: [] }).then(() => this.focus(this.at));

  render() {
    const { file } = this;
    const factors = file.risk && Object.entries(file.risk.factors).map(([name, value]) => `${name.replace("_", " ")} ${value}`);
    fill(
      this.element,
      h(
        "header",
        h("h1", file.shown || "The merge as a whole"),
        file.risk && h(`span.chip.${riskTone(file.risk.score)}`, { title: factors.join("\n") }, `risk ${file.risk.score.toFixed(2)}`),
        file.answer && h("span.chip.good", { title: file.answer.reason }, `answered: ${file.answer.choice}`),
        file.risk && h("p.muted", file.risk.reason),
      ),
      findingsView(this.path),
      this.path && [this.draft.editor || [this.answers(), this.tools()], this.columns()],
    );
  }

  answers() {
    const { file } = this;
    const option = ([choice, drops], index) =>
      h(
        `.option.${choice === file.recommended ? "recommended" : ""}`,
        h(
          "button.take",
          { onclick: () => this.answer(choice), disabled: !isOpen() },
          h("b", h("kbd", String(index + 1)), " ", LABELS[choice]),
          drops && h("span", { title: drops }, choice === "proposal" && drops.includes("line") ? "Rewrites or drops " : "Drops ", prose(drops)),
        ),
        h("button.peek", { onclick: () => this.preview(choice), "aria-pressed": file.show === choice }, file.show === choice ? "Shown" : "Preview"),
      );
    return [
      file.evidence && h("p.advice", file.recommended && [h("b", `Recommended: ${LABELS[file.recommended].toLowerCase()}`), h("kbd", "a")], file.evidence),
      file.notes.map(([title, text]) => h("details.remark", h("summary", title), h("pre", text))),
      h(".options", file.options.map(option)),
    ];
  }

  tools() {
    const size = groupOf(this.path)?.files.length ?? 1;
    const wholeGroup = h("input", { type: "checkbox", checked: this.forGroup, onchange: (event) => (this.forGroup = event.target.checked) });
    return (
      isOpen() &&
      h(
        ".tools",
        this.file.hasConflicts && this.file.show !== PER_CONFLICT && h("button", { onclick: () => this.preview(PER_CONFLICT) }, "Choose for each conflict ", h("kbd", "c")),
        this.file.rows && h("button", { onclick: () => this.edit() }, "Edit the result ", h("kbd", "e")),
        size > 1 && h("label", wholeGroup, ` Answer for all ${count(size, "file")} in the group `, h("kbd", "g")),
        this.file.options.length > 0 && this.reason,
      )
    );
  }

  columns() {
    const { show } = this.file;
    return columnsView(this.file, {
      resultTitle: show && show !== PER_CONFLICT && `with ${LABELS[show].toLowerCase()}`,
      conflict: (number) => this.conflict(number),
      unfold: (id) => this.load({ show, opened: [...this.opened, id] }),
    });
  }

  conflict = (number) => conflictView(this.file, number, this.draft.picks, isOpen() && ((at, pick) => this.pick(at, pick)));

  answer(choice, { alone = false } = {}) {
    if (!isOpen() || !choice || this.draft.editor) return;
    const group = this.forGroup && !alone && groupOf(this.path);
    const paths = group ? group.files.map(([path]) => path) : [this.path];
    act({ type: "answer", paths, choice, reason: this.reason.value }, paths);
    this.done();
  }

  done() {
    drafts.delete(this.path);
    this.draft = { picks: [] };
    this.show = null;
    this.answered(this.path);
  }

  // The last choice in a file is its answer.
  pick(number, pick) {
    if (!isOpen() || this.draft.editor || !this.file.hasConflicts) return;
    // A key must not choose in a conflict that is not on the screen.
    if (this.file.show !== PER_CONFLICT) return this.preview(PER_CONFLICT);
    this.draft.picks[number] = pick;
    const picks = this.picks();
    if (picks.every(Boolean)) return this.answer(new Set(picks).size > 1 || pick === "proposal" ? picks.join() : pick, { alone: picks.length > 1 });
    this.element.querySelector(`.conflict.of-${number}`).replaceWith(this.conflict(number));
    this.focus(picks.includes("", number) ? picks.indexOf("", number) : picks.indexOf(""));
  }

  picks = () => this.file.conflicts.map((_, number) => this.draft.picks[number] ?? "");

  focus(number) {
    const stops = this.element.querySelectorAll(this.file.conflicts.length ? ".conflict" : ".row.changed");
    this.at = Math.max(0, Math.min(number, stops.length - 1));
    this.element.querySelectorAll(".focus").forEach((element) => element.classList.remove("focus"));
    this.element.querySelectorAll(`.of-${this.at}`).forEach((element) => element.classList.add("focus"));
    const stop = stops[this.at];
    if (stop && (number > 0 || stop.getBoundingClientRect().top > innerHeight - 150 || $("#main").scrollTop > 0)) {
      stop.scrollIntoView({ block: this.file.conflicts.length ? "center" : "nearest" });
    }
  }

  async edit() {
    if (!isOpen() || !this.file.rows || this.draft.editor) return;
    const picks = this.picks();
    const show = this.file.show !== PER_CONFLICT ? this.file.show : picks.some(Boolean) ? picks.join() : "";
    const { path, seen } = this.file;
    const text = await call("text", { path, show });
    const area = h("textarea.mono", { value: text, spellcheck: false, wrap: "off", "aria-label": "The result" });
    const { draft } = this;
    const save = async () => {
      if (!(await act({ type: "edit", path, show, seen, text: area.value }, [path]))) return;
      draft.editor = null;
      draft.picks = [];
      store.changed("state", [path]);
    };
    const cancel = () => {
      draft.editor = null;
      store.changed("state", [path]);
    };
    area.onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && save();
    draft.editor = h(
      "section.card.editor",
      area,
      h(".tools", h("button.primary", { onclick: save }, "Save and scan"), h("button", { onclick: cancel }, "Discard"), h("span.muted", "Ctrl+Enter saves. The scanners judge your edits like any other result.")),
    );
    this.render();
    const marker = text.search(/^<{7} /m);
    const firstChange = this.file.rows.find((row) => row.changed)?.cells[3].find(Array.isArray)?.[0] ?? 1;
    const line = marker < 0 ? firstChange - 1 : text.slice(0, marker).split("\n").length - 1;
    const offset = text.split("\n", line).reduce((sum, own) => sum + own.length + 1, 0);
    $("#main").scrollTop = 0;
    area.focus();
    area.setSelectionRange(offset, offset);
    area.scrollTop = (line - 3) * parseFloat(getComputedStyle(area).lineHeight);
  }

  key(key) {
    if (!this.file) return;
    const pick = Object.keys(PICKS).find((name) => PICKS[name].key === key);
    if (pick) return this.pick(this.at, pick);
    if (/^[1-9]$/.test(key)) return this.answer(this.file.options[key - 1]?.[0]);
    const keys = {
      a: () => this.answer(this.file.recommended),
      c: () => this.file.hasConflicts && this.preview(PER_CONFLICT),
      e: () => this.edit(),
      g: () => this.element.querySelector(".tools [type=checkbox]")?.click(),
      n: () => this.focus(this.at + 1),
      p: () => this.focus(this.at - 1),
      w: () => this.element.querySelector(".findings > .waive input")?.focus(),
    };
    return keys[key]?.();
  }
}
