// Vetoes and warnings, with the form that waives them.
import { count, h, prose } from "./common.js";
import { act, isOpen, store } from "./store.js";

const TONES = { veto: "bad", warning: "warn", waived: "", drops: "warn" };
const SHOWN = 6;

function waiveForm(vetoes, label) {
  const reason = h("input.why", { placeholder: "Why this may go (kept in the commit)", required: true, "aria-label": "Reason for waiving" });
  const onsubmit = (event) => {
    event.preventDefault();
    reason.blur();
    act({ type: "waive", ids: vetoes.map((veto) => veto.id), reason: reason.value }, [vetoes[0].path]);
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
    const alone = (event) => event.target.replaceWith(waiveForm([finding], "Waive"));
    if (vetoes.length > 1 && finding.state === "veto") row.append(h("button.small", { onclick: alone }, "Waive…"));
    return row;
  });
  return (
    own.length > 0 &&
    h(
      "section.card.findings",
      rows.slice(0, SHOWN),
      rows.length > SHOWN && h("details", h("summary", `${rows.length - SHOWN} more`), rows.slice(SHOWN)),
      vetoes.length > 0 && waiveForm(vetoes, vetoes.length > 1 ? `Waive all ${count(vetoes.length, "veto", "vetoes")}` : "Waive"),
    )
  );
}
