// Which view is shown: the overview, whose path is null, or one file.
import { $, fill } from "./common.js";
import { FilePage } from "./file.js";
import { overview } from "./overview.js";
import { queuedPaths, renderQueue, urgentPaths } from "./queue.js";
import { groupOf, store } from "./store.js";

let page = null;
let lastAnswered;
let lastSaid = "";

export const currentPage = () => page;
export const drawQueue = () => renderQueue(page?.path, open);

const stillOpen = () => urgentPaths().filter((path) => !store.pending.has(path));

export async function open(path, { remember = true } = {}) {
  if (remember) history.pushState(path, "");
  const own = path === null ? null : new FilePage(path, advance);
  page = own;
  lastSaid = saidAbout(path);
  drawQueue();
  $("#queue .current")?.scrollIntoView({ block: "nearest" });
  const main = $("#main");
  main.classList.toggle("loading", own !== null);
  await own?.load();
  if (own !== page || store.state.ending) return;
  fill(main, own ? own.element : overview(open, stillOpen()[0]));
  main.classList.remove("loading");
  main.scrollTop = 0;
  // The person may have begun a search meanwhile, and the rest of the word would be taken for keys that answer.
  if (document.activeElement !== $("#search")) main.focus();
  own?.focus(0);
}

// After an answer: the next file that needs a person, or else the first.
function advance(from) {
  lastAnswered = from;
  const order = urgentPaths();
  const left = stillOpen();
  const next = left.find((path) => order.indexOf(path) > order.indexOf(from));
  open(next ?? left[0] ?? null);
}

export function step(by) {
  const order = queuedPaths();
  const path = order[order.indexOf(page?.path) + by];
  if (path !== undefined) open(path);
}

export function backToLastAnswer() {
  if (lastAnswered !== undefined) open(lastAnswered);
}

// `paths` are the only files that changed, if that is known.
export async function redrawView(paths) {
  if (page === null) {
    fill($("#main"), overview(open, stillOpen()[0]));
    return;
  }
  const said = saidAbout(page.path);
  const isAffected = !paths || paths.includes(page.path);
  // A needless redraw would move what the person is reading, or swallow a click.
  if (!isAffected && said === lastSaid) return;
  lastSaid = said;
  await page.load();
}

// What the state of the merge adds to a file's view.
function saidAbout(path) {
  const { findings, choices, dropped, fixes, toConfirm } = store.state;
  const own = [...findings, ...choices, ...dropped].filter((finding) => finding.path === path);
  return JSON.stringify([own, fixes, toConfirm.length, groupOf(path)]);
}
