// The first view: how big the merge is and where it stands, the map, and what was checked.
import { checksView } from "./checks.js";
import { call, count, fill, h, prose } from "./common.js";
import { dropsTable, seenIn } from "./drops.js";
import { mapView } from "./map.js";
import { act, isOpen, store } from "./store.js";

function figure(number, label, tone = "") {
  return h(`.card.figure.${number > 0 ? tone : ""}`, h("b", number.toLocaleString("en")), h("span.muted", label));
}

function figures() {
  const { totals } = store.state;
  return h(
    ".figures",
    figure(totals.upstream_files, "changed by upstream"),
    figure(totals.conflicts, "conflicted in git"),
    figure(totals.settled_conflicts, "of those settled", "good"),
    figure(totals.open_files, "to decide", "warn"),
    figure(totals.vetoes, totals.vetoes === 1 ? "veto" : "vetoes", "bad"),
  );
}

export function storyView() {
  const line = ({ label, text, tone }) => [h(`dt.${tone}`, label), h("dd", prose(text))];
  return h("dl.card.story", store.state.story.map(line));
}

// Lists in `place` what the recommendations for `paths` drop, with the button that takes them.
async function offerRecommendations(place, paths) {
  const files = await call("drops", paths);
  const seen = seenIn(files);
  const untouched = Object.keys(seen);
  const onclick = () => act({ type: "accept", seen }, untouched);
  const button = h("button.primary", { onclick, disabled: untouched.length === 0 }, `Yes, answer ${count(untouched.length, "file")}`);
  fill(place, dropsTable(files, (file, option) => option.choice === file.recommended), h(".tools", button));
  button.focus();
}

function firstSteps(open, next) {
  const asked = store.state.groups.flatMap((group) => group.files);
  const advised = asked.filter(([, recommended]) => recommended).map(([path]) => path);
  const listing = h(".part");
  const buttons = [];
  if (next !== undefined) buttons.push(h("button.primary", { onclick: () => open(next) }, "Start reviewing"));
  if (isOpen() && advised.length > 0) {
    buttons.push(h("button", { onclick: () => offerRecommendations(listing, advised) }, `Take ${count(advised.length, "recommendation")}…`));
  }
  return buttons.length > 0 && [h(".start", buttons), listing];
}

// `next` is the first file that needs a person, if there is one.
export function overview(open, next) {
  const remarks = store.state.remarks.map((remark) => h("pre.card.remark", remark));
  return h(".overview", figures(), storyView(), firstSteps(open, next), remarks, mapView(open), checksView());
}
