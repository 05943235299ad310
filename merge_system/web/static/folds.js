// In a long conflict, folds the lines that a side has as the base does, so that what it changed is in view.
import { h } from "./common.js";

const CONTEXT_LINES = 2;
const MIN_FOLDED_LINES = 4;

const withNext = (lines, index) => `${lines[index]}\n${lines[index + 1]}`;

// The stretches of `lines` whose neighbours are neighbours in `base` too. So a removal ends one, as a new line does.
function unchangedStretches(lines, base) {
  const pairs = new Set(base.map((_, index) => withNext(base, index)));
  const stretches = [];
  let start = 0;
  for (let end = 1; end <= lines.length; end++) {
    if (end < lines.length && pairs.has(withNext(lines, end - 1))) continue;
    stretches.push({ start, end });
    start = end;
  }
  return stretches;
}

function fold(rows) {
  const show = (isShown) => rows.forEach((row) => (row.hidden = !isShown));
  const button = h("button.fold.repeats", `Show ${rows.length} lines as in the base`);
  button.onclick = () => {
    show(true);
    button.remove();
  };
  show(false);
  rows[0].before(button);
}

// `rows` has an element for each of `lines`, and they have a parent.
export function foldUnchanged(rows, lines, base) {
  for (const { start, end } of unchangedStretches(lines, base)) {
    if (end - start >= MIN_FOLDED_LINES + 2 * CONTEXT_LINES) fold(rows.slice(start + CONTEXT_LINES, end - CONTEXT_LINES));
  }
}
