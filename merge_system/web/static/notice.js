// The strip at the bottom, which says what came of the last action.
import { $, count, fill, h, prose } from "./common.js";
import { currentPage, open } from "./navigation.js";
import { act, findings, openPaths, shownPath, store } from "./store.js";

const MAX_LISTED = 2;
const VETO_LABELS = ["New veto:", "Still vetoed:"];
const DONE = {
  reset: (subject) => [subject, " is as the merge left it."],
  waive: (subject) => ["Waived, in ", subject, "."],
  unwaive: (subject) => ["The waiver is taken back, in ", subject, "."],
  confirm: () => "Confirmed.",
  unconfirm: () => "The confirmation is taken back.",
};

export function clearNotice() {
  $("#notice").hidden = true;
}

function notify(tone, content, button) {
  const notice = $("#notice");
  notice.className = tone;
  notice.hidden = false;
  fill(notice, h("div", content), button, h("button.small", { onclick: clearNotice }, "Dismiss"));
}

const link = (path, label = shownPath(path)) => h("button.link", { onclick: () => open(path) }, label || "the merge");

// `path` is the file that the action was for.
export function notifyError(error, path) {
  const isElsewhere = path !== undefined && path !== currentPage()?.path;
  notify("bad", [h("p", h("b", "Not done:"), " ", prose(error.message)), isElsewhere && h("p", "Back to ", link(path))]);
}

// One line each, since the strip takes its room from the next file. The link leads to the whole text.
function newsLine(label, { path, message }) {
  const shown = shownPath(path);
  return h("p.news", { title: `${shown}\n${message}` }, h("b", label), " ", link(path, shown.split("/").at(-1)), " ", prose(message));
}

function listed(label, items) {
  const otherFiles = new Set(items.slice(MAX_LISTED).map((item) => item.path));
  return [
    items.slice(0, MAX_LISTED).map((item) => newsLine(label, item)),
    otherFiles.size > 0 && h("p", `and more in ${count(otherFiles.size, "file")}`),
  ];
}

// What the person should know of the new state, by the label under which it is listed.
function news(actions, paths, before) {
  const split = (kind) => {
    const known = new Set(findings(kind, before).map((finding) => finding.id));
    return Object.groupBy(findings(kind), (finding) => (known.has(finding.id) ? "old" : "new"));
  };
  const isHere = (item) => paths.includes(item.path);
  const { new: newVetoes = [], old: oldVetoes = [] } = split("veto");
  const { new: newWarnings = [] } = split("warning");
  const stillOpen = openPaths();
  const hasWritten = actions.some((action) => ["answer", "accept", "edit"].includes(action.type));
  const isSettledNow = (item) => hasWritten && isHere(item) && !stillOpen.includes(item.path);
  // What an open question's recommendation would drop is listed too, and is news once it is taken.
  const wereOpen = openPaths(before);
  const wasTold = (item) => !wereOpen.includes(item.path) && before.dropped.some((old) => old.id === item.id);
  return {
    "New veto:": newVetoes,
    "Still vetoed:": oldVetoes.filter(isHere),
    "New warning:": newWarnings,
    "Dropped:": store.state.dropped.filter((item) => isSettledNow(item) && !wasTold(item)),
    "Unchecked:": store.state.unchecked.filter(isSettledNow),
  };
}

function headline(actions, paths, hasNews) {
  const subject = new Set(paths).size > 1 ? count(new Set(paths).size, "file") : link(paths[0]);
  const types = new Set(actions.map((action) => action.type));
  const [type] = types;
  if (types.size === 1 && type === "reset" && paths.length > 1) return [subject, " are as the merge left them."];
  if (types.size === 1 && type in DONE) return DONE[type](subject);
  // A file with an open question is not scanned yet.
  const stillOpen = openPaths().filter((path) => paths.includes(path));
  if (stillOpen.length > 0 && new Set(paths).size > 1) return ["Saved ", subject, `, with ${stillOpen.length} still open.`];
  if (stillOpen.length > 0) return ["Saved ", subject, ", which is still open."];
  return ["Saved ", subject, ".", !hasNews && " The scanners found nothing new."];
}

// Only where that brings back just what was there: an open question, without hand edits.
function takeBackButton(actions, paths, before) {
  if (!actions.every((action) => ["answer", "accept"].includes(action.type))) return null;
  const answers = store.state.answered.filter((answer) => paths.includes(answer.path));
  const wereOpen = openPaths(before);
  if (answers.length === 0 || answers.some((answer) => answer.isEdited || !wereOpen.includes(answer.path))) return null;
  const seen = Object.fromEntries(answers.map((answer) => [answer.path, answer.seen]));
  return h("button.small", { onclick: () => act({ type: "reset", seen }, Object.keys(seen)) }, "Take back");
}

export function report({ actions, paths, before, error }) {
  if (error) {
    notifyError(error, paths[0]);
    return;
  }
  const lists = Object.entries(news(actions, paths, before)).filter(([, items]) => items.length > 0);
  const remarks = store.state.remarks.filter((remark) => !before.remarks.includes(remark));
  let tone = lists.length > 0 ? "warn" : "good";
  if (lists.some(([label]) => VETO_LABELS.includes(label))) tone = "bad";
  const content = [
    h("p", headline(actions, paths, lists.length > 0)),
    lists.map(([label, items]) => listed(label, items)),
    remarks.map((remark) => h("p", remark)),
  ];
  notify(tone, content, takeBackButton(actions, paths, before));
}
