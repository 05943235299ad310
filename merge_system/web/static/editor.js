// The work on one file. The server keeps each pick and keystroke until the file is saved or the work discarded.
import { call } from "./common.js";
import { Result } from "./result.js";
import { act, store } from "./store.js";

const LONG_TEXT = 100_000;
const PAUSE_MS = 400;

const editors = new Set();
let queue = Promise.resolve();

// Each call names the id that the one before it returned, so they go one at a time.
function inTurn(job) {
  const done = queue.then(job);
  queue = done.catch(() => {});
  return done;
}

function isSame(one, other) {
  return one.text === other?.text && one.spans.every((span, index) => span.pick === other.spans[index]?.pick);
}

const editorsOf = (path) => [...editors].filter((editor) => editor.start.path === path);

export const editorsWithWork = (path) => editorsOf(path).filter((editor) => editor.hasWork() || editor.isSaving);
export const unsavedEditors = () => [...editors].filter((editor) => editor.holdsCommit());
export const isAllKept = () => [...editors].every((editor) => editor.isKept());
export const keepAll = () => Promise.all([...editors].map((editor) => editor.keep()));

// Takes up what was done before a reload or in another tab, and drops what another tab has carried on with.
// Returns whether there was any.
export function loadEditors() {
  return inTurn(async () => {
    const kept = new Map(Object.entries(await call("unsaved")));
    const before = editors.size;
    for (const editor of editors) {
      const isStillThere = kept.delete(editor.id);
      if (editor.id && !isStillThere && editor.isKept() && !editor.isSaving) editors.delete(editor);
    }
    for (const [id, unsaved] of kept) new Editor(unsaved, id);
    return kept.size > 0 || editors.size < before;
  });
}

export class Editor {
  // `id` is the one under which the server keeps the work, and is empty while there is none.
  constructor(start, id = "") {
    this.start = start;
    this.id = id;
    this.result = new Result(start.text, start.spans, Boolean(id) && !start.only_picks);
    this.kept = this.result.state;
    this.untouched = id ? null : this.result.state;
    this.isSaving = false;
    this.isSaveWaiting = false;
    this.isQueued = this.holdsCommit();
    editors.add(this);
  }

  get text() {
    return this.result.text;
  }

  isKept = () => this.result.state === this.kept;
  hasWork = () => !isSame(this.result.state, this.untouched);
  hasOnlyPicks = () => !this.result.state.isTyped && /^<{7} fork$/m.test(this.text);
  holdsCommit = () => this.hasWork() && !this.hasOnlyPicks() && !this.isSaving;
  isBehind = (file) => !this.isSaving && file.seen !== this.start.seen;
  unsaved = () => ({ ...this.start, text: this.text, spans: this.result.lineSpans(), only_picks: this.hasOnlyPicks() });

  keep() {
    return inTurn(async () => {
      if (this.isKept() || !editors.has(this)) return;
      const { state } = this.result;
      const unsaved = this.hasWork() ? this.unsaved() : null;
      this.id = await call("keep", { replaces: this.id, unsaved });
      this.kept = state;
      if (this.isQueued !== this.holdsCommit()) store.changed("queue");
      this.isQueued = this.holdsCommit();
      // Sending a long text at every keystroke would slow the typing.
      if (state.text.length > LONG_TEXT) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    });
  }

  // Returns whether the file was written.
  async save(reason) {
    this.isSaveWaiting = this.isSaving;
    if (this.isSaving) return false;
    this.isSaving = true;
    const { path } = this.start;
    // The page may move on at once, and must not take this file for one that is left.
    store.pending.add(path);
    store.changed("queue");
    try {
      await this.keep();
      const { state } = this.result;
      if (!(await act({ type: "edit", unsaved: this.unsaved(), id: this.id, reason }, [path]))) return false;
      // Whatever was done during the scan is now an edit of what was saved.
      this.untouched = state;
      this.start = { ...this.start, on_disk: state.text };
      await this.combine();
    } finally {
      this.isSaving = false;
      store.pending.delete(path);
      store.changed("state", [path]);
    }
    // They asked to save that too, before the first save had ended.
    return this.isSaveWaiting && this.hasWork() ? this.save(reason) : true;
  }

  // Makes the work an edit of the file as it is now.
  async combine() {
    const { state } = this.result;
    const combined = await call("combine", this.unsaved());
    if (this.result.state !== state) return this.combine();
    this.start = combined;
    if (combined.text !== state.text) {
      const hadWork = this.hasWork();
      this.result = new Result(combined.text, combined.spans, true);
      this.untouched = hadWork ? null : this.result.state;
    }
    this.kept = null;
    await this.keep();
  }

  async discard() {
    editors.delete(this);
    await inTurn(() => this.id && call("keep", { replaces: this.id }));
  }
}

// The editor to show for a file: one with work in it, or else one with the file as it is.
export function editorFor(file, preferred) {
  const start = file.worksheet?.start;
  for (const editor of editorsOf(file.path)) {
    const isCurrent = editor.start.seen === file.seen && editor.start.show === start?.show;
    // Picks in a half-done file give way to an answer that was given elsewhere.
    const isSuperseded = editor.hasOnlyPicks() && !file.isAsked && editor.isBehind(file);
    if (isSuperseded || !(isCurrent || editor.hasWork() || editor.isSaving)) editor.discard();
  }
  const own = editorsOf(file.path);
  return withWork(file.path, preferred) ?? own[0] ?? (start ? new Editor(start) : null);
}

export function withWork(path, preferred) {
  const own = editorsWithWork(path);
  return own.includes(preferred) ? preferred : own[0];
}
