// The first view: where the merge stands, the map, and what was checked.
import { call, count, fill, h } from "./common.js";
import { dropsTable, seenIn } from "./drops.js";
import { mapView } from "./map.js";
import { act, findings, isOpen, store } from "./store.js";

function figure(number, label, tone) {
  return h(`.card.figure.${number ? tone : ""}`, h("b", number.toLocaleString("en")), h("span.muted", label));
}

function scanners() {
  const { scanners: notes, unchecked, logs } = store.state;
  const chip = ([name, note]) => {
    const vetoes = findings("veto").filter((veto) => veto.scanner === name).length;
    const gaps = unchecked.filter(([scanner]) => scanner === name).length;
    const [text, tone] = vetoes ? [count(vetoes, "veto", "vetoes"), "bad"] : gaps ? [`${gaps} unchecked`, "warn"] : ["passed", "good"];
    return h("span", { title: note }, name, " ", h(`span.chip.${tone}`, text));
  };
  const gaps = [...Map.groupBy(unchecked, ([scanner, , reason]) => `${reason} (${scanner})`)].map(
    ([reason, own]) => `${own.length > 1 ? `${count(own.length, "file")}: ` : own[0][1] && `${own[0][1]}: `}${reason}`,
  );
  const list = (title, lines) => lines.length > 0 && h("details", h("summary", title), lines.map((line) => h("p.muted", line)));
  return h("section.card.scanners", h("p", Object.entries(notes).map(chip)), list("What is unchecked", gaps), list("The gates' logs", logs));
}

export function overview(open, next) {
  const { groups, answered, risky, remarks } = store.state;
  const asked = groups.flatMap((group) => group.files);
  const advised = asked.filter(([, advice]) => advice).map(([path]) => path);
  const listing = h(".part");
  const accept = async () => {
    const files = await call("drops", advised);
    const seen = seenIn(files);
    const paths = Object.keys(seen);
    const sure = h("button.primary", { onclick: () => act({ type: "accept", seen }, paths), disabled: !paths.length }, `Yes, answer ${count(paths.length, "file")}`);
    fill(listing, dropsTable(files, (file, option) => option.choice === file.recommended), h(".tools", sure));
    sure.focus();
  };
  return h(
    ".overview",
    h(
      ".figures",
      figure(findings("veto").length, findings("veto").length === 1 ? "veto" : "vetoes", "bad"),
      figure(asked.length, "to decide", "warn"),
      figure(answered.length, "answered", "good"),
      figure(risky.length, "worth a look", ""),
      h(
        ".start",
        next !== undefined && h("button.primary", { onclick: () => open(next) }, "Start reviewing"),
        isOpen() && advised.length > 0 && h("button", { onclick: accept }, `Take ${count(advised.length, "recommendation")}…`),
      ),
    ),
    listing,
    remarks.map((remark) => h("pre.card.remark", remark)),
    mapView(open),
    scanners(),
  );
}
