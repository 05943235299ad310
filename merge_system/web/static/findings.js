// Vetoes, warnings and choices, with the form that waives them.
import { count, h, prose } from "./common.js";
import { forgetInput, keptInput } from "./controls.js";
import { act, findings, isOpen, store } from "./store.js";

const TONES = { veto: "bad", warning: "warn", waived: "", drops: "warn", choice: "" };
const SHOWN = 6;

function waiveForm(key, vetoes, label) {
  const reason = keptInput(key, { placeholder: "Why this may go (kept in the commit)", required: true, "aria-label": "Reason for waiving" });
  const onsubmit = async (event) => {
    event.preventDefault();
    reason.blur();
    if (await act({ type: "waive", ids: vetoes.map((veto) => veto.id), reason: reason.value }, [vetoes[0].path])) forgetInput(key);
  };
  return h("form.waive", { onsubmit }, reason, h("button", label));
}

// Where the commit behind a veto is the cause of vetoes in other files too, one reason waives them all.
function causeWaiver(finding) {
  const together = findings("veto").filter((veto) => veto.cause === finding.cause && veto.goesWithCause);
  const paths = new Set(together.map((veto) => veto.path));
  if (!finding.commit || paths.size < 2) return [];
  const key = `waive cause ${finding.id}`;
  const label = `Waive this commit's ${together.length} vetoes in ${paths.size} files`;
  const form = waiveForm(key, together, label);
  return [sessionStorage.getItem(key) ? form : h("button.small", { onclick: (event) => event.target.replaceWith(form) }, `${label}…`)];
}

function confirmButton(ids, path, label) {
  return h("button.small", { onclick: () => act({ type: "confirm", ids }, [path]) }, label);
}

export function findingsView(path) {
  const choices = new Map(store.state.choices.map((choice) => [choice.id, choice]));
  const dropped = store.state.dropped.map((finding) => ({ ...finding, state: "drops", note: choices.get(finding.id)?.note }));
  dropped.forEach((finding) => choices.delete(finding.id));
  const own = [...store.state.findings, ...dropped, ...choices.values()].filter((finding) => finding.path === path);
  own.sort((one, other) => (other.state === "veto") - (one.state === "veto"));
  const vetoes = isOpen() ? own.filter((finding) => finding.state === "veto") : [];
  const waiting = isOpen() ? store.state.toConfirm : [];
  const rows = own.map((finding) => {
    const row = h(
      ".finding",
      h(`span.chip.${TONES[finding.state]}`, finding.state),
      h(
        "p",
        finding.line && h("span.mono.muted", `line ${finding.line}  `),
        prose(finding.message),
        finding.text.length > 0 && h("span.quote.mono", finding.text.join("\n")),
        finding.cause && h("span.cause", prose(finding.cause)),
        finding.note && h("span.cause", finding.note),
        finding.waiver && h("span.cause", `Waived: ${finding.waiver}`),
      ),
      h("span.muted", finding.scanner),
    );
    if (vetoes.length > 1 && finding.state === "veto") {
      const key = `waive ${finding.id}`;
      const form = waiveForm(key, [finding], "Waive");
      row.append(sessionStorage.getItem(key) ? form : h("button.small", { onclick: (event) => event.target.replaceWith(form) }, "Waive…"));
    }
    if (vetoes.includes(finding)) row.append(...causeWaiver(finding));
    if (waiting.includes(finding.id)) row.append(confirmButton([finding.id], path, "Confirm"));
    return row;
  });
  return (
    own.length > 0 &&
    h(
      "section.card.findings",
      rows.slice(0, SHOWN),
      rows.length > SHOWN && h("details", h("summary", `${rows.length - SHOWN} more`), rows.slice(SHOWN)),
      waiting.length > 1 &&
        own.some((finding) => waiting.includes(finding.id)) &&
        confirmButton(waiting, path, `Confirm all ${waiting.length} choices, in every file`),
      vetoes.length > 0 && waiveForm(`waive in ${path}`, vetoes, vetoes.length > 1 ? `Waive all ${count(vetoes.length, "veto", "vetoes")}` : "Waive"),
    )
  );
}
