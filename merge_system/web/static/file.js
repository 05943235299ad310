// One file's page: its findings, the answers for the whole file, and the workbench.
import { answersView } from "./answers.js";
import { call, fill, h } from "./common.js";
import { Columns } from "./columns.js";
import { forgetInput, keepingFocus, noteAnswer } from "./controls.js";
import { seenIn } from "./drops.js";
import { editorFor, editorsWithWork, loadEditors, withWork } from "./editor.js";
import { headerView } from "./file_header.js";
import { findingsView } from "./findings.js";
import { fixesView } from "./fixes.js";
import { PICKS } from "./places.js";
import { act, groupOf, isOpen, store } from "./store.js";
import { Workbench } from "./workbench.js";

const CONFLICTS = "conflicts";
let newest = null; // the page that gets the keys with Ctrl or Alt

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
    keepingFocus(() => fill(this.parts.answers, this.path && answersView(this)));
  }

  // The answers for the whole file would replace the work, so they are off while there is any.
  workChanged() {
    if (this.drawnWithWork !== this.hasWork()) this.drawAnswers();
  }

  async combine() {
    await this.editor.combine();
    await this.load();
    this.bench.edit();
  }

  showOtherWork() {
    const all = editorsWithWork(this.path);
    this.editor = all[(all.indexOf(this.editor) + 1) % all.length];
    this.load();
  }

  canShowConflicts = () => this.file.hasConflicts && !this.file.isSettled && this.file.show !== CONFLICTS;
  showConflicts = () => this.canShowConflicts() && this.preview(CONFLICTS);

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
      c: () => this.showConflicts(),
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
