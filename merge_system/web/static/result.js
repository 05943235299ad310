// The result's text, where its conflicts or hunks are, what was picked in each, and the history of all three.
const MAX_HISTORY = 200;

export const linesOf = (text) => (text ? text.replace(/\n$/, "").split("\n") : []);

export class Result {
  // The server counts spans in lines. Here they count characters, so that they can follow typing.
  constructor(text, spans, isTyped) {
    const starts = lineStarts(text);
    const offset = (line) => starts[line] ?? text.length;
    this.state = { text, isTyped, spans: spans.map(({ start, end, pick }) => ({ start: offset(start), end: offset(end), pick })) };
    this.past = [];
    this.future = [];
    this.typing = null; // where the last keystroke ended, and in which span
    this.indexed = { text, starts };
  }

  get text() {
    return this.state.text;
  }

  get starts() {
    if (this.indexed.text !== this.text) this.indexed = { text: this.text, starts: lineStarts(this.text) };
    return this.indexed.starts;
  }

  lineAt(offset) {
    const { starts } = this;
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle;
    }
    return low;
  }

  lineSpan(index) {
    const { start, end, pick } = this.state.spans[index];
    const first = this.lineAt(start);
    if (end > start) return { start: first, end: this.lineAt(end - 1) + 1, pick };
    // An empty span may follow a last line that has no line end.
    const place = this.starts[first] === start ? first : first + 1;
    return { start: place, end: place, pick };
  }

  lineSpans = () => this.state.spans.map((_, index) => this.lineSpan(index));

  textOf(index) {
    const { start, end } = this.lineSpan(index);
    return this.text.slice(this.starts[start] ?? this.text.length, this.starts[end]);
  }

  // The same test as the server's: a pick holds while its lines stand unbroken.
  holds(index, picked) {
    const own = this.textOf(index);
    if (!picked) return !own;
    const framed = (text) => `\n${text.replace(/\n$/, "")}\n`;
    return Boolean(own) && framed(own).includes(framed(picked));
  }

  // Puts `text` in place of a span, on lines of its own.
  put(index, text, pick, isTyped = false) {
    const { start, end } = this.state.spans[index];
    let before = this.text.slice(0, start);
    const after = this.text.slice(end);
    if (text && before && !before.endsWith("\n")) before += "\n";
    if (text && after && !text.endsWith("\n")) text += "\n";
    const own = { start: before.length, end: before.length + text.length, pick };
    const shift = own.end - end;
    const spans = this.state.spans.map((span, other) => (other > index ? { ...span, start: span.start + shift, end: span.end + shift } : span));
    this.remember();
    this.state = { text: before + text + after, spans: spans.with(index, own), isTyped: isTyped || this.state.isTyped };
  }

  // Takes up what the text box now holds. `from` is where the selection began, and `caret` where it is now.
  type(text, from, caret) {
    const edit = difference(this.text, text, from, caret);
    const goesOn = this.typing?.end === edit.start;
    const spans = [];
    let owner = -1;
    for (const [index, span] of this.state.spans.entries()) {
      const isOwner = owner < 0 && takes(span, edit, this.text, goesOn && this.typing.owner === index);
      if (isOwner) owner = index;
      spans.push(moved(span, edit, isOwner));
    }
    // Keystrokes in a row are undone together, up to the end of a line.
    const isRun = (goesOn || this.typing?.end === edit.end) && this.text[edit.start - 1] !== "\n";
    if (!isRun) this.remember();
    this.typing = { end: edit.newEnd, owner };
    this.state = { text, spans, isTyped: true };
  }

  remember() {
    this.past = [...this.past.slice(-MAX_HISTORY), this.state];
    this.future = [];
    this.typing = null;
  }

  undo = () => this.travel(this.past, this.future);
  redo = () => this.travel(this.future, this.past);

  // Returns where the text has changed, or null where there is no step to take.
  travel(from, to) {
    if (!from.length) return null;
    const left = this.state;
    to.push(left);
    this.state = from.pop();
    this.typing = null;
    const repicked = this.state.spans.find((span, index) => span.pick !== left.spans[index].pick);
    return repicked?.start ?? difference(left.text, this.text, Infinity, 0).start;
  }
}

function lineStarts(text) {
  const starts = [0];
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return starts;
}

// What stood from `start` to `end` now reaches to `newEnd`. Among like lines, only the caret tells which one changed.
function difference(old, text, from, caret) {
  const shorter = Math.min(old.length, text.length);
  const longestTail = Math.min(shorter, text.length - caret);
  let tail = 0;
  while (tail < longestTail && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  const longestHead = Math.min(shorter - tail, from);
  let start = 0;
  while (start < longestHead && old[start] === text[start]) start++;
  return { start, end: old.length - tail, newEnd: text.length - tail };
}

// Whether the new text belongs to the span. At its end, that is the next line's start, unless typing in the span goes on.
function takes(span, edit, old, goesOn) {
  if (edit.start < span.start) return edit.end > span.start;
  if (edit.start !== span.end) return edit.start < span.end;
  return goesOn || span.start === span.end || old[span.end - 1] !== "\n";
}

function moved(span, edit, isOwner) {
  const after = (offset) => Math.max(offset, edit.end) + edit.newEnd - edit.end;
  if (isOwner) return { ...span, start: Math.min(span.start, edit.start), end: after(span.end) };
  if (span.end <= edit.start && span.start < edit.start) return span;
  return { ...span, start: after(span.start), end: after(span.end) };
}
