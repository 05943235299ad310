// What each scanner made of the result, and what none could check.
import { count, h, prose } from "./common.js";
import { store } from "./store.js";

function check([scanner, results, note]) {
  const chips = results.map(([tone, text]) => h(`span.chip.${tone}`, text));
  return h("li", scanner, chips, note && h("span.muted", note));
}

// One line for each reason.
function gaps() {
  const byReason = Map.groupBy(store.state.unchecked, (gap) => `${gap.message} (${gap.scanner})`);
  return [...byReason].map(([reason, own]) => {
    const place = own.length > 1 ? count(own.length, "file") : own[0].shown;
    return place ? `${place}: ${reason}` : reason;
  });
}

function list(title, lines, isUnfolded) {
  if (lines.length === 0) return null;
  return h("details", { open: isUnfolded }, h("summary", title), lines.map((line) => h("p.muted", prose(line))));
}

export function checksView() {
  const { checks, logs } = store.state;
  return h(
    "section.card.checks",
    { "aria-label": "Checks" },
    h("ul", checks.map(check)),
    list("What is unchecked", gaps(), true),
    list("The gates' logs", logs, false),
  );
}
