// Choosing and typing, conflict by conflict: the picks, the three sides, and the result below them.
import { pickBar, resultBar } from "./bars.js";
import { count, fill, h } from "./common.js";
import { keepingFocus } from "./controls.js";
import { Pane } from "./pane.js";
import { Places } from "./places.js";
import { linesOf } from "./result.js";
import { rowsNeeded, Sides } from "./sides.js";
import { isOpen, store } from "./store.js";

export class Workbench {
  // `page` is the file's page, which saves and discards.
  constructor(page) {
    this.page = page;
    this.at = -1;
    this.drawn = "";
    this.hint = "";
    this.sides = new Sides((line) => this.takeLine(line));
    this.pane = new Pane({
      typed: (text, from, caret) => this.typed(text, from, caret),
      moved: (offset) => this.follow(offset),
      classesOf: (first, last) => this.classesOf(first, last),
    });
    this.pickBar = h(".bar.picks");
    this.resultBar = h(".bar");
    this.element = h("section.card.workbench", this.pickBar, this.sides.element, this.resultBar, this.pane.element);
    // A button leaves the caret in the text. Otherwise the next letters would be taken for keys that answer.
    this.element.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
    this.pane.area.addEventListener("beforeinput", (event) => this.undoFromMenu(event));
  }

  show(file, editor) {
    const isOtherLayout = file.show !== this.file?.show;
    // Kept work may be for a file that has since been deleted, and then has only its text.
    const list = editor.start.spans.length === file.worksheet?.places.length ? file.worksheet.places : [];
    Object.assign(this, { file, editor, result: editor.result, places: new Places(editor.result, list), drawn: "" });
    this.pane.area.readOnly = !isOpen();
    this.sides.element.hidden = this.pickBar.hidden = !list.length;
    // The sides keep one height, so that the text does not move under the pointer.
    const heights = this.places.stops().map((index) => rowsNeeded(list[index]));
    this.element.style.setProperty("--side-lines", Math.max(0, ...heights));
    if (isOtherLayout || !list[this.at]) this.at = this.places.open()[0] ?? this.places.stops()[0] ?? -1;
    this.update();
    if (isOtherLayout && this.element.isConnected) this.begin();
  }

  findings = () => store.state.findings.filter(({ path, line, state }) => path === this.file.path && line && state !== "waived");

  // Opens at a veto, an open conflict, a warning or the first change, in that order.
  begin() {
    const findings = this.editor.hasWork() ? [] : this.findings();
    const veto = findings.find((finding) => finding.state === "veto");
    const finding = veto ?? (this.places.open().length ? null : findings[0]);
    if (finding) this.goToLine(finding.line);
    else if (this.at >= 0) this.goTo(this.at);
  }

  goToLine(number) {
    const line = Math.min(number, this.result.starts.length) - 1;
    this.at = this.places.list.length ? this.places.nearest(line) : -1;
    this.pane.select(this.result.starts[line]);
    this.pane.reveal(line, line + 1);
    this.update();
  }

  goTo(index) {
    this.at = index;
    const { start, end } = this.result.lineSpan(index);
    this.pane.select(this.result.state.spans[index].start);
    this.pane.reveal(start, end);
    this.update();
  }

  step(by) {
    const stops = this.places.stops();
    const next = by > 0 ? stops.find((index) => index > this.at) : stops.findLast((index) => index < this.at);
    if (this.at >= 0) this.goTo(next ?? this.at);
    this.element.scrollIntoView({ block: "nearest" });
  }

  // The place in hand is the one with the caret.
  follow(offset) {
    const index = this.places.at(this.result.lineAt(offset));
    if (this.places.list[index]) this.at = index;
    this.update();
  }

  canPick = () => isOpen() && this.at >= 0 && this.file.worksheet.canPick && this.page.offersAnswers();

  pick(name) {
    if (!this.canPick()) return;
    const { at, places } = this;
    // With the caret in the text, a pick is something to type on from.
    const movesOn = places.stateOf(at) === "open" && document.activeElement !== this.pane.area;
    this.result.put(at, places.list[at].picks[name], name);
    this.changed();
    const open = places.open();
    this.goTo(movesOn ? (open.find((index) => index > at) ?? open[0] ?? at) : at);
    this.element.scrollIntoView({ block: "nearest" });
    if (movesOn && !open.length && !this.result.state.isTyped) this.page.finishWithPick(name);
  }

  reopen() {
    this.result.put(this.at, this.places.list[this.at].marked, "");
    this.changed();
    this.goTo(this.at);
  }

  takeLine(line) {
    const { at, places, result } = this;
    const before = places.stateOf(at) === "open" ? [] : linesOf(result.textOf(at));
    result.put(at, [...before, line, ""].join("\n"), result.state.spans[at].pick, true);
    this.changed();
    this.goTo(at);
  }

  // An open conflict is selected, so that typing replaces it.
  edit() {
    if (!isOpen()) return;
    this.pane.area.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
    if (this.at < 0 || this.places.stateOf(this.at) !== "open") return;
    const { start, end } = this.result.state.spans[this.at];
    this.goTo(this.at);
    this.pane.select(start, this.result.text[end - 1] === "\n" ? end - 1 : end);
  }

  typed(text, from, caret) {
    this.result.type(text, from, caret);
    if (this.places.list[this.result.typing.owner]) this.at = this.result.typing.owner;
    this.changed();
  }

  // `direction` is "undo" or "redo".
  travel(direction) {
    const offset = isOpen() ? this.result[direction]() : null;
    if (offset === null) return;
    this.changed();
    const line = this.result.lineAt(offset);
    this.pane.select(offset);
    this.pane.reveal(line, line + 1);
    this.follow(offset);
  }

  // The browser's own history knows nothing of picks.
  undoFromMenu(event) {
    if (!event.inputType.startsWith("history")) return;
    event.preventDefault();
    this.travel(event.inputType === "historyUndo" ? "undo" : "redo");
  }

  changed() {
    this.hint = "";
    this.editor.keep();
    this.update();
    this.page.workChanged();
  }

  // Returns whether a conflict is still open, and goes there if so.
  showOpenConflict() {
    const open = this.places.open();
    if (!open.length) return false;
    this.hint = `Not saved: ${count(open.length, "conflict is", "conflicts are")} still open.`;
    this.goTo(open.includes(this.at) ? this.at : open[0]);
    return true;
  }

  classesOf(first, last) {
    const classes = this.places.classes(first, last, this.at);
    // A finding's line is that of the file as it was scanned.
    for (const { line } of this.editor.hasWork() ? [] : this.findings()) {
      if (line - 1 >= first && line - 1 <= last) classes[line - 1 - first] += ".found";
    }
    return classes;
  }

  update() {
    const { at, places, result, editor } = this;
    this.pane.show(result);
    const states = places.list.map((_, index) => places.stateOf(index));
    if (at >= 0) this.sides.show(this.file, places.list[at], states[at] === "open" ? null : linesOf(result.textOf(at)), this.canPick());
    // A needless redraw would swallow a click that has begun.
    const key = JSON.stringify([at, states, this.hint, editor.hasWork(), editor.isSaving, !result.past.length, !result.future.length]);
    if (key === this.drawn) return;
    this.drawn = key;
    keepingFocus(() => {
      fill(this.pickBar, at >= 0 && pickBar(this, states));
      fill(this.resultBar, resultBar(this));
    });
    const current = this.pickBar.querySelector(".strip [aria-current=true]");
    if (current) current.parentNode.scrollLeft = current.offsetLeft - current.parentNode.clientWidth / 2;
  }
}
