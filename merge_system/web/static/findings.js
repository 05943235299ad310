// A file's vetoes, warnings and choices, with what can be done about each.
import { count, h, prose } from "./common.js";
import { forgetInput, keptInput } from "./controls.js";
import { fixAt, fixView } from "./fixes.js";
import { act, findings, isOpen, store } from "./store.js";

const TONES = { veto: "bad", warning: "warn", waived: "", drops: "warn", choice: "" };
const MAX_SHOWN = 6;

function waiveForm(key, vetoes, label) {
  const reason = keptInput(key, { placeholder: "Why this may go (kept in the commit)", required: true, "aria-label": "Reason for waiving" });
  const onsubmit = async (event) => {
    event.preventDefault();
    reason.blur();
    const action = { type: "waive", ids: vetoes.map((veto) => veto.id), reason: reason.value };
    const paths = [...new Set(vetoes.map((veto) => veto.path))];
    if (await act(action, paths)) forgetInput(key);
  };
  return h("form.waive", { onsubmit }, reason, h("button", label));
}

// A button that turns into the form. A form with a reason begun stays open.
function foldedWaiveForm(key, vetoes, label) {
  const form = waiveForm(key, vetoes, label);
  if (sessionStorage.getItem(key)) return form;
  const onclick = (event) => {
    event.target.replaceWith(form);
    form.querySelector("input").focus();
  };
  return h("button.small", { onclick }, `${label}…`);
}

// Where the commit behind a veto is the cause of vetoes in other files too, one reason waives them all.
function causeWaiver(finding) {
  const together = findings("veto").filter((veto) => veto.cause === finding.cause && veto.goesWithCause);
  const paths = new Set(together.map((veto) => veto.path));
  const firstHere = together.find((veto) => veto.path === finding.path) ?? finding;
  if (!finding.commit || paths.size < 2 || firstHere.id !== finding.id) return null;
  return foldedWaiveForm(`waive cause ${finding.id}`, together, `Waive this commit's ${together.length} vetoes in ${paths.size} files`);
}

function actionButton(type, ids, path, label) {
  return h("button.small", { onclick: () => act({ type, ids }, [path]) }, label);
}

// A file's only veto has no form of its own, since the one below the list serves.
function controls(finding, vetoes) {
  if (!isOpen()) return null;
  const { id, path } = finding;
  const { toConfirm, confirmed, waivedHere } = store.state;
  if (finding.state === "veto") return [vetoes.length > 1 && foldedWaiveForm(`waive ${id}`, [finding], "Waive"), causeWaiver(finding)];
  if (waivedHere.includes(id)) return actionButton("unwaive", [id], path, "Take the waiver back");
  if (toConfirm.includes(id)) return actionButton("confirm", [id], path, "Confirm");
  if (confirmed.includes(id)) return actionButton("unconfirm", [id], path, "Take the confirmation back");
  return null;
}

function description(finding) {
  return h(
    "p",
    finding.line && [h("button.link.mono", { "data-line": finding.line }, `line ${finding.line}`), " "],
    prose(finding.message),
    finding.text.length > 0 && h("span.quote.mono", finding.text.join("\n")),
    h("span.cause", finding.scannerLabel, finding.cause && [" · ", prose(finding.cause)]),
    finding.note && h("span.cause", finding.note),
    finding.waiver && h("span.cause", `Waived: ${finding.waiver}`),
  );
}

function row(finding, vetoes) {
  const fix = fixAt(finding);
  const chip = h(`span.chip.${TONES[finding.state]}`, finding.state);
  return [h(`.finding.is-${finding.state}`, chip, description(finding), controls(finding, vetoes)), fix && fixView(fix)];
}

// What blocks comes first. A loss that an answer accepts is also among the choices, and is listed once.
function findingsIn(path) {
  const choices = new Map(store.state.choices.map((choice) => [choice.id, choice]));
  const dropped = [];
  for (const finding of store.state.dropped) {
    dropped.push({ ...finding, state: "drops", note: choices.get(finding.id)?.note });
    choices.delete(finding.id);
  }
  const own = [...store.state.findings, ...dropped, ...choices.values()].filter((finding) => finding.path === path);
  const blocks = (finding) => finding.state === "veto" || store.state.toConfirm.includes(finding.id);
  return [...own.filter(blocks), ...own.filter((finding) => !blocks(finding))];
}

function controlsForAll(path, own, vetoes) {
  if (!isOpen()) return null;
  const { toConfirm } = store.state;
  const canConfirmAll = toConfirm.length > 1 && own.some((finding) => toConfirm.includes(finding.id));
  const waiveLabel = vetoes.length > 1 ? `Waive all ${count(vetoes.length, "veto", "vetoes")}` : "Waive";
  return [
    canConfirmAll && actionButton("confirm", toConfirm, path, `Confirm all ${toConfirm.length} choices, in every file`),
    vetoes.length > 0 && waiveForm(`waive in ${path}`, vetoes, waiveLabel),
  ];
}

export function findingsView(path) {
  const own = findingsIn(path);
  if (own.length === 0) return null;
  const vetoes = own.filter((finding) => finding.state === "veto");
  const rows = own.map((finding) => row(finding, vetoes));
  const rest = rows.slice(MAX_SHOWN);
  return h(
    "section.card.findings",
    rows.slice(0, MAX_SHOWN),
    rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest),
    controlsForAll(path, own, vetoes),
  );
}
