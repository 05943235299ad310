// What is known about a file: its risk, why it is asked, and who has answered it.
import { h, prose } from "./common.js";
import { choiceLabel, LABELS } from "./drops.js";
import { riskTone } from "./store.js";

const SOURCES = { person: "you", config: "the config", precedent: "precedent", remembered: "an earlier run", agent: "an agent", model: "a model" };

function riskView({ score, factors }) {
  const parts = Object.entries(factors).map(([name, value]) => `${name.replaceAll("_", " ")} ${value}`);
  return h("details.risk", h("summary", h(`span.chip.${riskTone(score)}`, `risk ${score.toFixed(2)}`)), h("p.muted", parts.join(", ")));
}

function answerView({ choice, reason, by }) {
  return h("p.answer", h("b", `Answered by ${SOURCES[by] ?? by}: `), choiceLabel(choice), reason && [". Reason: ", prose(reason)]);
}

export function headerView(file) {
  return h(
    "header",
    h("h1", file.shown || "The merge as a whole"),
    file.answer && h("span.chip.good", "answered"),
    file.isEdited && h("span.chip.accent", "edited by hand"),
    file.risk && [riskView(file.risk), h("p.muted", prose(file.risk.reason))],
    file.answer && answerView(file.answer),
    file.isAsked && file.evidence && h("p.advice", file.recommended && [h("b", `Recommended: ${LABELS[file.recommended].toLowerCase()}`), h("kbd", "a")], prose(file.evidence)),
    file.notes.map(([title, text]) => h("details.remark", h("summary", title), h("pre", text))),
  );
}
