// The review page: the bar at the top, moving about, the keys, and what the last answer did.
import { $, call, count, fill, h, prose } from "./common.js";
import { isAllKept, keepAll, loadEditors, unsavedEditors } from "./editor.js";
import { FilePage, hasPicks } from "./file.js";
import { overview } from "./overview.js";
import { queuedPaths, renderQueue, URGENT } from "./queue.js";
import { findings, isOpen, load, send, shownPath, store } from "./store.js";

let page = null;
let lastAnswered;
let isLeaving = false;

const isOver = () => ["committed", "rolled_back"].includes(store.state.stage);
const stillOpen = () => queuedPaths(URGENT).filter((path) => !store.pending.has(path));

function notify(tone, ...content) {
  const notice = $("#notice");
  notice.className = tone;
  notice.hidden = false;
  fill(notice, h("div", content), h("button.small", { onclick: () => (notice.hidden = true) }, "Dismiss"));
}

store.report = ({ error, paths, vetoes, isReset }) => {
  const link = (path) => h("button.link", { onclick: () => open(path) }, shownPath(path) || "the merge");
  if (error) {
    showEditors().catch(() => {});
    return notify("bad", h("p", prose(error.message)), paths.length > 0 && paths[0] !== page?.path && h("p", "Back to ", link(paths[0])));
  }
  if (isReset) return notify("good", h("p", link(paths.at(-1)), " is as the merge left it."), store.state.remarks.map((remark) => h("p", remark)));
  const dropped = store.state.dropped.filter((finding) => paths.includes(finding.path));
  const lines = (label, items) => [
    items.slice(0, 2).map((item) => h("p", h("b", label), " ", link(item.path), " ", prose(item.message))),
    items.length > 2 && h("p.muted", `and ${items.length - 2} more`),
  ];
  const subject = paths.length > 1 ? count(paths.length, "file") : link(paths[0]);
  const isQuiet = !vetoes.length && !dropped.length;
  notify(vetoes.length ? "bad" : isQuiet ? "good" : "warn", isQuiet && h("p", "Saved ", subject, ". The scanners found nothing new."), lines("New veto:", vetoes), lines("Dropped:", dropped));
};

// Another tab may have unsaved text too.
async function showEditors() {
  // A needless redraw would swallow the click that gave this window the focus.
  if (!(await loadEditors())) return;
  renderQueue(page?.path, open);
  if (page?.file) page.render();
}

async function commit() {
  await keepAll();
  try {
    await run("finish", "Committing");
  } catch (error) {
    notify("bad", error.message);
    await showEditors();
    const [editor] = unsavedEditors();
    if (editor) open(editor.start.path);
  }
}

async function run(name, label) {
  const { position } = store.state;
  await send(name, undefined, label);
  if (!isOver() && store.state.position !== position) return showNextRun();
  if (name === "begin") await load();
  store.changed("state");
  if (store.state.stage === "refused") open(null);
}

// A series has gone on. Nothing that the page holds, such as a half-made choice, belongs to the next run.
function showNextRun() {
  isLeaving = true;
  history.replaceState(null, "");
  location.reload();
}

function commitLabel(checksAgain) {
  if (store.state.position) return checksAgain ? "Check again and go on" : "Go on";
  return checksAgain ? "Check again and commit" : "Commit the merge";
}

function renderTop() {
  const { ref, commits, groups, answered, stage, verdict, position } = store.state;
  const [vetoes, left] = [findings("veto").length, groups.flatMap((group) => group.files).length];
  const given = answered.filter(([, , by]) => by === "person").length;
  const isIdle = !store.busy && !store.pending.size;
  document.title = `${left + vetoes ? `(${left + vetoes}) ` : ""}merge ${ref}`;
  fill(
    $("#top"),
    h("button.title", { onclick: () => open(null), title: "The map (m)" }, h("img", { src: "static/icon.svg", alt: "" }), "merge ", h("b", ref)),
    h("span.muted.mono", `${commits.fork} ← ${commits.upstream}`),
    position && h("span.position", { title: position }, position),
    h("span.busy.muted", store.busy && `${store.busy}…`),
    left > 0 && [h("progress", { max: left + given, value: given, "aria-label": "Answered" }), h("span", `${count(left, "file")} to decide`)],
    vetoes > 0 && h("span.chip.bad", count(vetoes, "veto", "vetoes")),
    store.state.toConfirm.length > 0 && h("span.chip.warn", `${count(store.state.toConfirm.length, "choice")} to confirm`),
    verdict === "clear" && h("span.chip.good", "All clear"),
    h("button", { onclick: () => $("#help").showModal() }, "Keys ", h("kbd", "?")),
    stage === "planned" && store.state.canBegin && h("button.primary", { onclick: () => run("begin", "Beginning"), disabled: !isIdle }, "Begin the merge"),
    isOpen() && h(vetoes ? "button" : "button.primary", { onclick: commit, disabled: left + store.state.toConfirm.length > 0 || !isIdle }, commitLabel(vetoes > 0 && !left)),
  );
}

async function open(path, { remember = true } = {}) {
  if (remember) history.pushState(path, "");
  const own = (page = path === null ? null : new FilePage(path, advance));
  renderQueue(path, open);
  $("#queue .current")?.scrollIntoView({ block: "nearest" });
  $("#main").classList.toggle("loading", Boolean(own));
  await own?.load();
  if (own !== page) return;
  fill($("#main"), own ? own.element : overview(open, stillOpen()[0])).classList.remove("loading");
  $("#main").scrollTop = 0;
  // The person may have begun a search meanwhile, and the rest of the word would be taken for keys that answer.
  if (document.activeElement !== $("#search")) $("#main").focus();
  own?.focus(0);
}

function advance(from) {
  lastAnswered = from;
  const [order, left] = [queuedPaths(URGENT), stillOpen()];
  open(left.find((path) => order.indexOf(path) > order.indexOf(from)) ?? left[0] ?? null);
}

function step(by) {
  const order = queuedPaths();
  const path = order[order.indexOf(page?.path) + by];
  if (path !== undefined) open(path);
}

let shownFindings = "";

store.changed = (what, paths) => {
  const { commit, verdict, remarks } = store.state;
  if (isOver()) {
    const said = !commit ? "The branch is as it was." : verdict === "clear" ? "`merge undo` takes it back." : "A veto is open: see the terminal.";
    const words = [h("h1", commit ? `Committed as ${commit.slice(0, 10)}` : "Rolled back"), h("p.muted", prose(`${said} You can close this page.`))];
    const late = unsavedEditors().map((editor) => [h("p", `What you typed meanwhile for ${shownPath(editor.start.path)} is not in the commit:`), editor.area]);
    return fill(document.body, h(".card.finished", words, remarks.map((remark) => h("pre.remark", remark)), late));
  }
  renderTop();
  if (what === "busy") return;
  renderQueue(page?.path, open);
  if (what === "queue") return;
  if (!page) return open(null, { remember: false });
  // The file is drawn again only if that changes it, since the person may be typing there.
  const own = JSON.stringify(store.state.findings.filter((finding) => finding.path === page.path));
  if (!paths || paths.includes(page.path)) page.load({ show: page.draft.picks.length ? page.show : null }).then(() => page?.file && page.focus(page.at));
  else if (page.file && own !== shownFindings && !page.element.contains(document.activeElement)) page.load().then(() => page?.file && page.focus(page.at));
  shownFindings = own;
};

addEventListener("keydown", (event) => {
  if (!store.state || isOver() || event.ctrlKey || event.metaKey || event.altKey || $("#help").open) return;
  if (event.target.matches("input:not([type=checkbox]), textarea")) {
    if (event.key === "Escape") $("#main").focus();
    if (event.key === "Enter" && event.target.id === "search") {
      $("#main").focus();
      open(queuedPaths()[0] ?? null);
    }
    return;
  }
  if (event.key.length > 1 || event.key === " ") return;
  event.preventDefault();
  const keys = {
    j: () => step(1),
    k: () => step(-1),
    m: () => open(null),
    z: () => lastAnswered !== undefined && open(lastAnswered),
    "/": () => $("#search").select(),
    "?": () => $("#help").showModal(),
  };
  // What is typed before the editor appears is meant for it, and is no command.
  if (page?.isOpeningEditor) return;
  if (event.key in keys) keys[event.key]();
  else page?.key(event.key);
});
addEventListener("popstate", (event) => open(event.state, { remember: false }));
addEventListener("beforeunload", (event) => store.state && !isLeaving && !isOver() && (hasPicks() || !isAllKept() || store.pending.size) && event.preventDefault());
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof TypeError) return;
  event.preventDefault();
  $("#main").classList.remove("loading");
  notify("bad", event.reason.message);
});
// The person may have been in their editor.
addEventListener("focus", async () => {
  if (!store.state || !isOpen() || store.busy) return;
  const before = store.state.version;
  await send("refresh", undefined, "Reading the files");
  if (store.state.version !== before) store.changed("state");
  await showEditors();
});
$("#search").oninput = () => renderQueue(page?.path, open);

async function start() {
  await load();
  // The files may have been edited since the server last read them.
  if (isOpen()) await send("refresh", undefined, "Reading the files").catch((error) => notify("bad", error.message));
  await loadEditors().catch((error) => notify("bad", error.message));
  renderTop();
  open(history.state ?? unsavedEditors()[0]?.start.path ?? null, { remember: false });
}

start();
