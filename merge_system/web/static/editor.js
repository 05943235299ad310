// The text editor. The server keeps whatever is typed until it is saved or discarded.
import { call, h } from "./common.js";
import { confirmButton } from "./controls.js";
import { act, store } from "./store.js";

const editors = new Set();
let queue = Promise.resolve();

// Each call names the id that the one before it returned, so they go one at a time.
function inTurn(job) {
  const done = queue.then(job);
  queue = done.catch(() => {});
  return done;
}

export const editorsOf = (path) => [...editors].filter((editor) => editor.start.path === path);
export const unsavedEditors = () => [...editors].filter((editor) => editor.hasText());
export const isAllKept = () => [...editors].every((editor) => editor.isKept());
export const keepAll = () => Promise.all([...editors].map((editor) => editor.keep()));

// Takes up what was typed before a reload or in another tab, and drops what another tab has carried on with.
// Returns whether there was any.
export function loadEditors() {
  return inTurn(async () => {
    const kept = new Map(Object.entries(await call("unsaved")));
    const before = editors.size;
    for (const editor of editors) {
      const isStillThere = kept.delete(editor.id);
      if (editor.id && !isStillThere && editor.isKept()) editors.delete(editor);
    }
    for (const [id, unsaved] of kept) new Editor(unsaved, id);
    return kept.size > 0 || editors.size < before;
  });
}

export class Editor {
  // `id` is the one under which the server keeps the text, and is empty until something is typed.
  constructor(start, id = "") {
    this.start = start;
    this.id = id;
    this.kept = start.text;
    this.isSaving = false;
    this.isSaveWaiting = false;
    this.area = h("textarea.mono", { value: start.text, spellcheck: false, wrap: "off", "aria-label": "The result" });
    this.area.addEventListener("input", () => this.keep());
    this.area.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.save();
      if (event.key !== "Tab" || event.ctrlKey || event.metaKey || event.altKey) return;
      // Tab indents. If it moved the focus, the rest of the line would press Discard or be taken for keys that answer.
      event.preventDefault();
      const { selectionStart, selectionEnd } = this.area;
      // Unlike setRangeText, execCommand keeps the undo history and fires `input`.
      if (!event.shiftKey && selectionStart === selectionEnd) document.execCommand("insertText", false, "\t");
    });
    this.warning = h(
      ".tools.caution",
      { hidden: true },
      h("p", "The file has changed since you began to type. It is shown below as it is now."),
      h("button", { onclick: () => this.combine() }, "Bring those changes into my text"),
    );
    const tools = h(
      ".tools",
      h("button.primary", { onclick: () => this.save() }, "Save and scan"),
      confirmButton("Discard", "Yes, discard my text", () => this.discard(), () => this.hasText()),
      h("span.muted", "Ctrl+Enter saves, and Esc leaves the editor. The scanners judge your edits like any other result."),
    );
    this.element = h("section.card.editor", this.warning, this.area, tools);
    editors.add(this);
  }

  isKept = () => this.area.value === this.kept;
  hasText = () => Boolean(this.id) || !this.isKept();

  compareWith(file) {
    this.warning.hidden = this.isSaving || file.seen === this.start.seen;
  }

  keep() {
    return inTurn(async () => {
      if (this.isKept() || !editors.has(this)) return;
      const text = this.area.value;
      const isFirst = !this.id;
      this.id = await call("keep", { replaces: this.id, unsaved: { ...this.start, text } });
      this.kept = text;
      if (isFirst) store.changed("queue");
    });
  }

  async save() {
    this.isSaveWaiting = this.isSaving;
    if (this.isSaving) return;
    this.isSaving = true;
    const { path } = this.start;
    try {
      await this.keep();
      const text = this.area.value;
      if (!(await act({ type: "edit", unsaved: { ...this.start, text }, id: this.id }, [path]))) return;
      if (this.area.value === text) return await this.discard();
      // The person typed on during the scan, and that is now an edit of what was saved.
      this.start = { ...this.start, on_disk: text };
      await this.combine();
    } finally {
      this.isSaving = false;
      store.changed("state", [path]);
    }
    // They asked to save that too, before the first save had ended.
    if (this.isSaveWaiting) await this.save();
  }

  async combine() {
    const text = this.area.value;
    const combined = await call("combine", { ...this.start, text });
    if (this.area.value !== text) return this.combine();
    this.start = combined;
    if (combined.text !== text) this.area.value = combined.text;
    this.kept = null;
    this.warning.hidden = true;
    this.area.focus();
    await this.keep();
  }

  async discard() {
    editors.delete(this);
    this.element.remove();
    await inTurn(() => this.id && call("keep", { replaces: this.id }));
    store.changed("state", [this.start.path]);
  }

  // Puts the caret at the first conflict, or else on the line `fallback`.
  focus(fallback) {
    const text = this.area.value;
    const marker = text.search(/^<{7} /m);
    const line = marker < 0 ? fallback - 1 : text.slice(0, marker).split("\n").length - 1;
    const offset = text.split("\n", line).reduce((sum, own) => sum + own.length + 1, 0);
    this.area.focus();
    this.area.setSelectionRange(offset, offset);
    this.area.scrollTop = (line - 3) * parseFloat(getComputedStyle(this.area).lineHeight);
  }
}
