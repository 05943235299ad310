// One file's page: its findings, the answers for the whole file, and the workbench.
import { call, count, fill, h } from "./common.js";
import { Columns } from "./columns.js";
import { confirmButton, forgetInput, keepingFocus, keptInput, noteAnswer } from "./controls.js";
import { dropsTable, dropsText, LABELS, seenIn } from "./drops.js";
import { editorFor, editorsOf, loadEditors, withWork } from "./editor.js";
import { headerView } from "./file_header.js";
import { findingsView } from "./findings.js";
import { fixesView } from "./fixes.js";
import { PICKS } from "./places.js";
import { act, groupOf, isOpen, store } from "./store.js";
import { Workbench } from "./workbench.js";

const CONFLICTS = "conflicts";
let newest = null;

export class FilePage {
  constructor(path, answered) {
    Object.assign(this, { path, answered, previewed: null, group: null, requests: 0, isOverruling: false, reasonKey: `reason ${path}` });
    this.bench = new Workbench(this);
    this.columns = new Columns();
    this.parts = { header: h(".part"), findings: h(".reports"), answers: h(".part") };
    this.element = h("article.file", h(".screen", Object.values(this.parts), this.bench.element), path && this.columns.element);
    this.element.addEventListener("click", (event) => this.followLink(event.target.closest("[data-line]")));
    newest = this;
  }

  wantedShow = () => withWork(this.path, this.editor)?.start.show ?? this.previewed?.show ?? "";

  async load() {
    const request = ++this.requests;
    // Another tab may have begun work on the file.
    if (!this.file && (await loadEditors())) store.changed("queue");
    const show = this.wantedShow();
    const file = await call("file", { path: this.path, show });
    const group = this.group && (await this.loadGroup());
    if (request !== this.requests) return;
    // A preview was for the file as it was.
    if (this.previewed?.seen !== file.seen) this.previewed = null;
    this.editor = editorFor(file, this.editor);
    if (show !== this.wantedShow() && this.wantedShow() !== file.show) return this.load();
    if (!this.file && this.hasWork()) this.isOverruling = true;
    this.file = file;
    this.group &&= group;
    this.draw();
  }

  loadGroup() {
    const paths = groupOf(this.path)?.files.map(([path]) => path);
    return paths ? call("drops", paths) : null;
  }

  async toggleGroup() {
    this.group = this.group ? null : await this.loadGroup();
    this.drawAnswers();
  }

  preview(show) {
    if (this.hasWork()) return;
    this.previewed = { show, seen: this.file.seen };
    return this.load();
  }

  hasWork = () => Boolean(this.editor?.hasWork());
  isPreview = () => this.file.show in LABELS && this.file.answer?.choice.split(",")[0] !== this.file.show;
  offersAnswers = () => !this.file.isSettled || this.isOverruling;

  draw() {
    const { file, editor } = this;
    keepingFocus(() => {
      fill(this.parts.header, headerView(file));
      fill(this.parts.findings, findingsView(this.path), fixesView(this.path));
    });
    this.drawAnswers();
    this.bench.element.hidden = !editor;
    if (editor) this.bench.show(file, editor);
    if (this.path) this.columns.show(file);
  }

  drawAnswers() {
    this.drawnWithWork = this.hasWork();
    const options = this.offersAnswers() && h(".options", this.file.options.map((option, index) => this.option(option, index)));
    keepingFocus(() => fill(this.parts.answers, this.path && [this.cautions(), options, this.tools(), this.group && dropsTable(this.group)]));
  }

  // The answers for the whole file would replace the work, so they are off while there is any.
  workChanged() {
    if (this.drawnWithWork !== this.hasWork()) this.drawAnswers();
  }

  cautions() {
    const { editor } = this;
    const others = editorsOf(this.path).filter((other) => other !== editor && other.hasWork());
    const caution = (text, label, onclick) => h(".tools.caution", h("p", text), h("button", { onclick }, label));
    const combine = () => editor.combine().then(() => this.load()).then(() => this.bench.edit());
    const showOther = () => {
      const all = editorsOf(this.path).filter((other) => other.hasWork());
      this.editor = all[(all.indexOf(editor) + 1) % all.length];
      this.load();
    };
    return [
      editor?.isBehind(this.file) && caution("The file has changed since you began to work on it.", "Bring those changes into my text", combine),
      others.length > 0 && caution("Other work on this file is kept too, from another tab. Save one, and discard the other.", "Show the other", showOther),
    ];
  }

  option(option, index) {
    const { choice, drops, isBlocked } = option;
    const isShown = this.file.show === choice;
    const disabled = isBlocked || this.hasWork();
    return h(
      `.option.${choice === this.file.recommended ? "recommended" : ""}`,
      h(
        "button.take",
        { onclick: () => this.answer(choice), disabled: disabled || !isOpen() },
        h("b", h("kbd", String(index + 1)), " ", LABELS[choice]),
        h("span", { title: drops }, isBlocked ? "Would replace your edits" : dropsText(option)),
      ),
      h("button.peek", { onclick: () => this.preview(choice), disabled, "aria-pressed": isShown }, isShown ? "Shown" : "Preview"),
    );
  }

  tools() {
    const { file } = this;
    const isFree = !this.hasWork();
    const size = groupOf(this.path)?.files.length ?? 1;
    const wholeGroup = h("input", { type: "checkbox", checked: Boolean(this.group), onchange: () => this.toggleGroup() });
    const resetLabel = file.isEdited ? "Set my edits aside and start again" : "Take the answer back";
    const toConflicts = isFree && this.canShowConflicts() && h("button", { onclick: () => this.preview(CONFLICTS) }, "Choose for each conflict ", h("kbd", "c"));
    if (!isOpen()) return h(".tools", h("p.muted", "This is only the plan. You can answer and type once the merge has begun."), toConflicts);
    return h(
      ".tools",
      !isFree && this.offersAnswers() && h("p.muted", "To answer for the whole file, first discard your work."),
      !this.offersAnswers() && file.options.length > 0 && h("button", { onclick: () => this.overrule() }, "Overrule… ", h("kbd", "o")),
      toConflicts,
      isFree && file.canReset && confirmButton(resetLabel, "Yes, keep a copy and start again", () => this.reset(), () => file.isEdited),
      isFree && size > 1 && h("label", wholeGroup, ` Answer for all ${count(size, "file")} in the group `, h("kbd", "g")),
      this.offersAnswers() && file.options.length > 0 && keptInput(this.reasonKey, { placeholder: "Reason (optional)", "aria-label": "Reason for the answer" }),
    );
  }

  canShowConflicts = () => this.file.hasConflicts && !this.file.isSettled && this.file.show !== CONFLICTS;

  overrule() {
    this.isOverruling = true;
    this.draw();
  }

  reason = () => sessionStorage.getItem(this.reasonKey) ?? "";

  async answer(choice) {
    if (!isOpen() || !choice || this.hasWork() || !this.offersAnswers()) return;
    const seen = { ...(this.group && seenIn(this.group)), [this.path]: this.file.seen };
    const isSaved = act({ type: "answer", seen, choice, reason: this.reason() }, Object.keys(seen));
    noteAnswer();
    // The server refuses an answer that would replace hand edits, and says why.
    if (!this.file.options.some((option) => option.choice === choice && option.isBlocked)) this.answered(this.path);
    if (await isSaved) forgetInput(this.reasonKey);
  }

  // Where nothing was typed, the last pick in a file is its answer.
  finishWithPick(pick) {
    // Only a group with the same conflict in each file has shown what `both` gives in the others.
    const isListed = pick.startsWith("both") ? groupOf(this.path)?.name.startsWith("same-conflict") : pick !== "proposal";
    if (this.group && isListed && this.file.worksheet.places.length === 1) {
      this.editor.result.undo();
      this.editor.keep();
      return this.answer(pick);
    }
    this.save();
    noteAnswer();
    this.answered(this.path);
  }

  async save() {
    if (!isOpen() || !this.editor || this.bench.showOpenConflict()) return;
    if (!this.hasWork() && !this.file.isAsked) return;
    const isSaved = this.editor.save(this.reason());
    this.bench.update();
    if (await isSaved) forgetInput(this.reasonKey);
  }

  async discard() {
    await this.editor.discard();
    store.changed("state", [this.path]);
  }

  reset() {
    noteAnswer();
    this.isOverruling = false;
    act({ type: "reset", seen: { [this.path]: this.file.seen } }, [this.path]);
  }

  // For once the page is in the document, where its text can be scrolled.
  focus() {
    if (this.editor && !this.hasBegun) this.bench.begin();
    this.hasBegun = true;
  }

  followLink(link) {
    if (!link || !this.editor) return;
    this.bench.goToLine(Number(link.dataset.line));
    this.bench.element.scrollIntoView({ block: "nearest" });
  }

  key(key) {
    if (!this.file) return;
    if (/^[1-9]$/.test(key)) return this.answer(this.file.options[key - 1]?.choice);
    const keys = {
      a: () => this.answer(this.file.recommended),
      c: () => this.canShowConflicts() && this.preview(CONFLICTS),
      g: () => this.element.querySelector(".tools [type=checkbox]")?.click(),
      o: () => this.overrule(),
      w: () => this.element.querySelector(".findings > .waive input")?.focus(),
    };
    if (key in keys) return keys[key]();
    if (!this.editor) return;
    const pick = Object.keys(PICKS).find((name) => PICKS[name].key === key);
    if (pick) return this.offersAnswers() ? this.bench.pick(pick) : this.overrule();
    if (key === "e") this.bench.edit();
    if (key === "n" || key === "p") this.bench.step(key === "n" ? 1 : -1);
  }

  // The keys that go with Ctrl or Cmd, which also work in the text.
  shortcut(event) {
    const key = event.key.toLowerCase();
    if (!this.editor || !["enter", "z", "y"].includes(key)) return;
    if (key !== "enter" && event.target.matches("input:not([type=checkbox])")) return;
    event.preventDefault();
    if (key === "enter") this.save();
    else this.bench.travel(key === "y" || event.shiftKey ? "redo" : "undo");
  }
}

addEventListener("keydown", (event) => {
  if (!newest?.element.isConnected || event.target.closest("dialog")) return;
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand && !event.altKey) return newest.shortcut(event);
  // In the text, Alt gives the keys that pick and move.
  if (event.altKey && !isCommand && event.target === newest.bench.pane.area && /^[fubBnp]$/.test(event.key)) {
    event.preventDefault();
    newest.key(event.key);
  }
});
