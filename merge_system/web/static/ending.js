// What takes the place of the review once its run is over.
import { planAgain } from "./commands.js";
import { $, fill, h, prose } from "./common.js";
import { unsavedEditors } from "./editor.js";
import { storyView } from "./overview.js";
import { shownPath, store } from "./store.js";

const NEXT_RUN = "When you begin another run, with `merge REF`, this page shows it.";
const ADVICE = {
  committed: "`merge undo` takes it back. You can close this page.",
  rolled_back: "The branch is as it was. You can close this page.",
  aborted: `Its changes are taken back. ${NEXT_RUN}`,
  paused: "Go on in the terminal, and this page follows.",
  up_to_date: "The branch has all of it already.",
  ended: NEXT_RUN,
};

const savedEdits = (ref) => h("p", prose(`Your edits are saved. To get a file back: \`git show ${ref}:PATH\``));

function typedText(editor) {
  const label = `What you typed for ${shownPath(editor.start.path)} is not in your files:`;
  return [h("p", label), h("textarea.mono", { value: editor.text, readOnly: true, "aria-label": label })];
}

export function renderEnding() {
  const { kind, title, remarks, saved, isLast, canPlan } = store.state.ending;
  document.title = title;
  fill(
    $("#ending"),
    h("h1", title),
    remarks.map((remark) => h("pre.remark", remark)),
    isLast && storyView(),
    h("p.muted", prose(ADVICE[kind])),
    saved.map(savedEdits),
    unsavedEditors().map(typedText),
    kind === "aborted" && canPlan && h("p", h("button.primary", { onclick: planAgain }, "Look at the plan again")),
  );
}
