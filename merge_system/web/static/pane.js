// The text box of the result. Line numbers and colours are drawn behind it, and only for the lines in view.
import { fill, h } from "./common.js";

const LINE_HEIGHT = 18; // as in file.css
const CONTEXT_LINES = 3;

export class Pane {
  // `classesOf(first, last)` gives a class for each of those lines.
  constructor({ typed, moved, classesOf }) {
    this.classesOf = classesOf;
    this.area = h("textarea", { spellcheck: false, wrap: "off", autocapitalize: "off", "aria-label": "The result" });
    this.backdrop = h(".backdrop", { "aria-hidden": true });
    this.element = h(".pane", this.backdrop, this.area);
    let from = 0;
    this.area.addEventListener("beforeinput", () => (from = this.area.selectionStart));
    this.area.addEventListener("input", () => {
      typed(this.area.value, from, this.area.selectionEnd);
      from = this.area.selectionStart;
    });
    this.area.addEventListener("keydown", (event) => this.indent(event));
    this.area.addEventListener("keyup", (event) => /^(Arrow|Page|Home|End)/.test(event.key) && moved(this.area.selectionStart));
    this.area.addEventListener("click", () => moved(this.area.selectionStart));
    this.area.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.area);
  }

  show(result) {
    this.result = result;
    const { area } = this;
    if (area.value !== result.text) {
      const { scrollTop, selectionStart } = area;
      area.value = result.text;
      area.setSelectionRange(selectionStart, selectionStart);
      area.scrollTop = scrollTop;
    }
    this.draw();
  }

  draw() {
    if (!this.result) return;
    const { scrollTop, clientHeight } = this.area;
    const first = Math.floor(scrollTop / LINE_HEIGHT);
    const last = Math.min(Math.floor((scrollTop + clientHeight) / LINE_HEIGHT), this.result.starts.length - 1);
    const rows = this.classesOf(first, last).map((kind, index) => h(`.line.${kind}`, h("span.number", String(first + index + 1))));
    fill(this.backdrop, rows).style.top = `${first * LINE_HEIGHT - scrollTop}px`;
  }

  // Scrolls to the lines from `start` up to `end`, unless they are in view.
  reveal(start, end) {
    const { area } = this;
    const [top, bottom] = [Math.max(start - 1, 0) * LINE_HEIGHT, (end + CONTEXT_LINES) * LINE_HEIGHT];
    if (top >= area.scrollTop && bottom <= area.scrollTop + area.clientHeight) return;
    const spare = area.clientHeight - (bottom - top);
    area.scrollTop = top - Math.max(spare / 2, 0);
    area.scrollLeft = 0;
  }

  select(start, end = start) {
    const { scrollTop } = this.area;
    this.area.setSelectionRange(start, end);
    this.area.scrollTop = scrollTop;
  }

  // Tab indents. If it moved the focus, the rest of the line would press a button or be taken for keys that answer.
  indent(event) {
    const { area } = this;
    if (event.key !== "Tab" || event.ctrlKey || event.metaKey || event.altKey || area.readOnly) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = area;
    const step = value.match(/^(\t| {2}| {4})(?=\S)/m)?.[1] ?? "\t";
    // Unlike setRangeText, execCommand fires `input`.
    if (selectionStart === selectionEnd && !event.shiftKey) return document.execCommand("insertText", false, step);
    const start = this.result.starts[this.result.lineAt(selectionStart)];
    const old = value.slice(start, selectionEnd);
    const shifted = event.shiftKey ? old.replace(new RegExp(`^${step}`, "gm"), "") : old.replace(/^(?=.)/gm, step);
    if (shifted === old) return;
    this.select(start, selectionEnd);
    document.execCommand("insertText", false, shifted);
    if (selectionStart < selectionEnd) this.select(start, start + shifted.length);
  }
}
