// Vetoes and warnings, with the form that waives them.
import { count, h, prose } from "./common.js";
import { forgetInput, keptInput } from "./controls.js";
import { act, isOpen, store } from "./store.js";

const TONES = { veto: "bad", warning: "warn", waived: "", drops: "warn" };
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

export function findingsView(path) {
  const dropped = store.state.dropped.map((finding) => ({ ...finding, state: "drops" }));
  const own = [...store.state.findings, ...dropped].filter((finding) => finding.path === path);
  own.sort((one, other) => (other.state === "veto") - (one.state === "veto"));
  const vetoes = isOpen() ? own.filter((finding) => finding.state === "veto") : [];
  const rows = own.map((finding) => {
    const row = h(
      ".finding",
      h(`span.chip.${TONES[finding.state]}`, finding.state),
      h(
        "p",
        finding.line && h("span.mono.muted", `line ${finding.line}  `),
        prose(finding.message),
        finding.cause && h("span.cause", prose(finding.cause)),
        finding.waiver && h("span.cause", `Waived: ${finding.waiver}`),
      ),
      h("span.muted", finding.scanner),
    );
    if (vetoes.length > 1 && finding.state === "veto") {
      const key = `waive ${finding.id}`;
      const form = waiveForm(key, [finding], "Waive");
      row.append(sessionStorage.getItem(key) ? form : h("button.small", { onclick: (event) => event.target.replaceWith(form) }, "Waive…"));
    }
    return row;
  });
  return (
    own.length > 0 &&
    h(
      "section.card.findings",
      rows.slice(0, SHOWN),
      rows.length > SHOWN && h("details", h("summary", `${rows.length - SHOWN} more`), rows.slice(SHOWN)),
      vetoes.length > 0 && waiveForm(`waive in ${path}`, vetoes, vetoes.length > 1 ? `Waive all ${count(vetoes.length, "veto", "vetoes")}` : "Waive"),
    )
  );
}
