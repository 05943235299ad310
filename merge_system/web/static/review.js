// The review page: starts it, and draws its parts again when the merge changes.
import { renderBanner } from "./banner.js";
import { abandon } from "./commands.js";
import { $, call } from "./common.js";
import { stayConnected } from "./connection.js";
import { isAllKept, loadEditors, unsavedEditors } from "./editor.js";
import { renderEnding } from "./ending.js";
import { catchUp, follow } from "./follow.js";
import { onKey } from "./keys.js";
import { currentPage, drawQueue, open, redrawView } from "./navigation.js";
import { clearNotice, notifyError, report } from "./notice.js";
import { store } from "./store.js";
import { renderTop } from "./top.js";

let shownMerge = "";
let isLeaving = false;

function mergeId() {
  const { commits, position, ending } = store.state;
  return ending ? "over" : `${commits.fork} ${commits.upstream} ${position}`;
}

// Nothing that the page holds, such as a half-made choice, belongs to another merge.
function startAfresh() {
  isLeaving = true;
  history.replaceState(null, "");
  location.reload();
}

function showEnding() {
  shownMerge = mergeId();
  document.body.classList.add("is-over");
  $("dialog[open]")?.close();
  clearNotice();
  $("#main").replaceChildren();
  renderEnding();
}

function onChange(what, paths) {
  renderBanner();
  if (store.state.ending) {
    if (what === "state") showEnding();
    return;
  }
  if (mergeId() !== shownMerge) {
    startAfresh();
    return;
  }
  renderTop();
  if (what === "busy") return;
  drawQueue();
  if (what === "state") redrawView(paths);
}

function onConnection(status) {
  if (status === store.connection) return;
  store.connection = status;
  renderBanner();
  store.changed("busy");
}

// Another tab may have unsaved text too.
async function showEditors() {
  // A needless redraw would swallow the click that gave this window the focus.
  if (!store.state || store.state.ending || !(await loadEditors())) return;
  drawQueue();
  if (currentPage()?.file) await currentPage().load();
}

function onReport(result) {
  report(result);
  // An answer is refused while another tab has unsaved text for its file.
  if (result.error) showEditors();
}

function onBeforeUnload(event) {
  if (isLeaving || !store.state || store.state.ending) return;
  if (!isAllKept() || store.pending.size > 0) event.preventDefault();
}

function onFailure(event) {
  // That is a fault in the page's own code, which belongs in the console.
  if (event.reason instanceof TypeError) return;
  event.preventDefault();
  $("#main").classList.remove("loading");
  notifyError(event.reason);
}

async function start() {
  await stayConnected(onConnection);
  const { isStale } = await call("pulse");
  await catchUp(isStale);
  await loadEditors().catch(notifyError);
  shownMerge = mergeId();
  store.changed = onChange;
  store.report = onReport;
  $("#search").oninput = drawQueue;
  follow();
  if (store.state.ending) {
    onChange("state");
    return;
  }
  onChange("busy");
  addEventListener("popstate", (event) => open(event.state, { remember: false }));
  await open(history.state ?? unsavedEditors()[0]?.start.path ?? null, { remember: false });
}

addEventListener("keydown", onKey);
addEventListener("beforeunload", onBeforeUnload);
addEventListener("unhandledrejection", onFailure);
addEventListener("focus", showEditors);
$("#abandon-yes").onclick = abandon;
start();
