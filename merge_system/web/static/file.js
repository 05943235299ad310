// One file: what is asked, the answers, the four versions, and the editor.
import { $, call, count, fill, h } from "./common.js";
import { columnsView, conflictView, PICKS } from "./columns.js";
import { confirmButton, forgetInput, keepingFocus, keptInput, noteAnswer } from "./controls.js";
import { dropsTable, dropsText, LABELS, seenIn } from "./drops.js";
import { Editor, editorsOf } from "./editor.js";
import { findingsView } from "./findings.js";
import { fixesView } from "./fixes.js";
import { act, groupOf, isOpen, riskTone, store } from "./store.js";

const PER_CONFLICT = "conflicts";
const drafts = new Map(); // for each path: choices that are not yet an answer, and the state of the file that they are for

export const hasPicks = () => [...drafts.values()].some((draft) => draft.picks.length);

export class FilePage {
  constructor(path, answered) {
    Object.assign(this, { path, answered, show: null, opened: [], at: 0, group: null, requests: 0, isOpeningEditor: false });
    this.parts = { top: h(".part"), editors: h(".part"), columns: h(".part") };
    this.element = h("article.file", Object.values(this.parts));
    this.reasonKey = `reason ${path}`;
    if (!drafts.has(path)) drafts.set(path, { picks: [] });
    this.draft = drafts.get(path);
    if (this.draft.picks.length) this.show = PER_CONFLICT;
  }

  async load(changes = {}) {
    const request = ++Object.assign(this, changes).requests;
    const file = await call("file", { path: this.path, show: this.show, opened: this.opened });
    const group = this.group && (await this.loadGroup());
    if (request !== this.requests) return;
    if (this.draft.picks.length && this.draft.seen !== file.seen) {
      // The choices were for text that is gone.
      this.draft.picks = [];
      return this.load({ show: null });
    }
    this.draft.seen = file.seen;
    this.file = file;
    this.group &&= group;
    this.render();
  }

  loadGroup() {
    const paths = groupOf(this.path)?.files.map(([path]) => path);
    return paths ? call("drops", paths) : null;
  }

  async toggleGroup() {
    this.group = this.group ? null : await this.loadGroup();
    this.render();
    this.focus(this.at);
  }

  isEditing = () => this.isOpeningEditor || editorsOf(this.path).length > 0;

  preview = (show) => this.load({ show, opened: [] }).then(() => this.focus(this.at));

  render() {
    const { file } = this;
    const factors = file.risk && Object.entries(file.risk.factors).map(([name, value]) => `${name.replace("_", " ")} ${value}`);
    const header = h(
      "header",
      h("h1", file.shown || "The merge as a whole"),
      file.risk && h(`span.chip.${riskTone(file.risk.score)}`, { title: factors.join("\n") }, `risk ${file.risk.score.toFixed(2)}`),
      file.answer && h("span.chip.good", { title: file.answer.reason }, `answered: ${file.answer.choice}`),
      file.isEdited && h("span.chip.accent", "edited by hand"),
      file.risk && h("p.muted", file.risk.reason),
    );
    const controls = this.path && !this.isEditing() && [this.answers(), this.tools(), this.group && dropsTable(this.group)];
    keepingFocus(() => fill(this.parts.top, header, findingsView(this.path), fixesView(this.path), controls));
    // An editor that is on the page stays where it is, with its caret and its undo history.
    const editors = editorsOf(this.path);
    for (const element of [...this.parts.editors.children]) {
      if (!editors.some((editor) => editor.element === element)) element.remove();
    }
    for (const editor of editors) {
      editor.compareWith(file);
      if (editor.element.parentNode !== this.parts.editors) this.parts.editors.append(editor.element);
    }
    fill(this.parts.columns, this.path && this.columns());
  }

  answers() {
    const { file } = this;
    const view = (option, index) => {
      const { choice, drops, isBlocked } = option;
      return h(
        `.option.${choice === file.recommended ? "recommended" : ""}`,
        h(
          "button.take",
          { onclick: () => this.answer(choice), disabled: !isOpen() || isBlocked },
          h("b", h("kbd", String(index + 1)), " ", LABELS[choice]),
          h("span", { title: drops }, isBlocked ? "Would replace your edits" : dropsText(option)),
        ),
        h("button.peek", { onclick: () => this.preview(choice), disabled: isBlocked, "aria-pressed": file.show === choice }, file.show === choice ? "Shown" : "Preview"),
      );
    };
    return [
      file.evidence && h("p.advice", file.recommended && [h("b", `Recommended: ${LABELS[file.recommended].toLowerCase()}`), h("kbd", "a")], file.evidence),
      file.notes.map(([title, text]) => h("details.remark", h("summary", title), h("pre", text))),
      h(".options", file.options.map(view)),
    ];
  }

  // Where hand edits stand in the way of both sides, no conflict is left to choose in.
  canPick = () => this.file.openConflicts && this.file.options.some(({ choice, isBlocked }) => !this.file.isEdited || (choice in PICKS && !isBlocked));

  tools() {
    if (!isOpen()) return null;
    const { file } = this;
    const size = groupOf(this.path)?.files.length ?? 1;
    const wholeGroup = h("input", { type: "checkbox", checked: Boolean(this.group), onchange: () => this.toggleGroup() });
    const resetLabel = file.isEdited ? "Set my edits aside and start again" : "Take the answer back";
    return h(
      ".tools",
      this.canPick() && file.show !== PER_CONFLICT && h("button", { onclick: () => this.preview(PER_CONFLICT) }, "Choose for each conflict ", h("kbd", "c")),
      file.rows && h("button", { onclick: () => this.edit() }, "Edit the result ", h("kbd", "e")),
      file.canReset && confirmButton(resetLabel, "Yes, keep a copy and start again", () => this.reset(), () => file.isEdited),
      size > 1 && h("label", wholeGroup, ` Answer for all ${count(size, "file")} in the group `, h("kbd", "g")),
      file.options.length > 0 && keptInput(this.reasonKey, { placeholder: "Reason (optional)", "aria-label": "Reason for the answer" }),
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

  async answer(choice, { alone = false } = {}) {
    if (!isOpen() || !choice || this.isEditing()) return;
    const seen = { ...(this.group && !alone && seenIn(this.group)), [this.path]: this.file.seen };
    const reason = sessionStorage.getItem(this.reasonKey) ?? "";
    const isSaved = act({ type: "answer", seen, choice, reason }, Object.keys(seen));
    noteAnswer();
    this.draft.picks = [];
    this.show = null;
    // The server refuses an answer that would replace hand edits, and says why.
    if (!this.file.options.some((option) => option.choice === choice && option.isBlocked)) this.answered(this.path);
    if (await isSaved) forgetInput(this.reasonKey);
  }

  reset() {
    noteAnswer();
    act({ type: "reset", seen: { [this.path]: this.file.seen } }, [this.path]);
  }

  // The last choice in a file is its answer.
  pick(number, pick) {
    if (!isOpen() || this.isEditing() || !this.canPick()) return;
    // A key must not choose in a conflict that is not on the screen.
    if (this.file.show !== PER_CONFLICT) return this.preview(PER_CONFLICT);
    this.draft.picks[number] = pick;
    const picks = this.picks();
    if (picks.every(Boolean)) {
      const isUniform = new Set(picks).size === 1 && pick !== "proposal";
      // Only a group with the same conflict in each file has shown what `both` gives in the others.
      const isListed = pick.startsWith("both") ? groupOf(this.path)?.name.startsWith("same-conflict") : true;
      return this.answer(isUniform ? pick : this.pickedChoice(), { alone: picks.length > 1 || !isListed });
    }
    this.element.querySelector(`.conflict.of-${number}`).replaceWith(this.conflict(number));
    this.focus(picks.includes("", number) ? picks.indexOf("", number) : picks.indexOf(""));
  }

  picks = () => this.file.conflicts.map((_, number) => this.draft.picks[number] ?? "");

  // One word for each of the question's conflicts, also those that were resolved by hand.
  pickedChoice() {
    const { numbers, total } = this.file.openConflicts;
    const words = Array(total).fill("edited");
    this.picks().forEach((pick, index) => (words[numbers[index]] = pick));
    return words.join();
  }

  focus(number) {
    const stops = this.element.querySelectorAll(this.file.conflicts.length ? ".conflict" : ".row.changed");
    this.at = Math.max(0, Math.min(number, stops.length - 1));
    this.element.querySelectorAll(".focus").forEach((element) => element.classList.remove("focus"));
    this.element.querySelectorAll(`.of-${this.at}`).forEach((element) => element.classList.add("focus"));
    const stop = stops[this.at];
    if (stop && !this.isEditing() && (number > 0 || stop.getBoundingClientRect().top > innerHeight - 150 || $("#main").scrollTop > 0)) {
      stop.scrollIntoView({ block: this.file.conflicts.length ? "center" : "nearest" });
    }
  }

  async edit() {
    if (!isOpen() || !this.file.rows || this.isEditing()) return;
    let { show } = this.file;
    if (show === PER_CONFLICT) show = this.picks().some(Boolean) ? this.pickedChoice() : "";
    this.isOpeningEditor = true;
    const start = await call("text", { path: this.path, show }).finally(() => (this.isOpeningEditor = false));
    // Another tab has changed the file, so a choice made here is for text that is gone.
    if (start.seen !== this.file.seen) return this.load({ show: null }).then(() => this.edit());
    const editor = new Editor(start);
    this.render();
    $("#main").scrollTop = 0;
    editor.focus(this.file.rows.find((row) => row.changed)?.cells[3].find(Array.isArray)?.[0] ?? 1);
  }

  key(key) {
    if (!this.file) return;
    const pick = Object.keys(PICKS).find((name) => PICKS[name].key === key);
    if (pick) return this.pick(this.at, pick);
    if (/^[1-9]$/.test(key)) return this.answer(this.file.options[key - 1]?.choice);
    const keys = {
      a: () => this.answer(this.file.recommended),
      c: () => this.canPick() && this.preview(PER_CONFLICT),
      e: () => this.edit(),
      g: () => this.element.querySelector(".tools [type=checkbox]")?.click(),
      n: () => this.focus(this.at + 1),
      p: () => this.focus(this.at - 1),
      w: () => this.element.querySelector(".findings > .waive input")?.focus(),
    };
    return keys[key]?.();
  }
}
