// The controls of a file's page that are about the file as a whole.
import { count, h } from "./common.js";
import { confirmButton, keptInput } from "./controls.js";
import { dropsTable, dropsText, LABELS } from "./drops.js";
import { editorsWithWork } from "./editor.js";
import { groupOf, isOpen } from "./store.js";

export function answersView(page) {
  const options = page.file.options.map((option, index) => optionView(page, option, index));
  return [cautions(page), page.offersAnswers() && h(".options", options), h(".tools", tools(page)), page.group && dropsTable(page.group)];
}

function cautions(page) {
  const caution = (text, label, onclick) => h(".tools.caution", h("p", text), h("button", { onclick }, label));
  const isBehind = page.editor?.isBehind(page.file);
  const hasOthers = editorsWithWork(page.path).length > 1;
  return [
    isBehind && caution("The file has changed since you began to work on it.", "Bring those changes into my text", () => page.combine()),
    hasOthers && caution("Two tabs have worked on this file. Save one text, and discard the other.", "Show the other", () => page.showOtherWork()),
  ];
}

function optionView(page, option, index) {
  const { choice, drops, isBlocked } = option;
  const isShown = page.file.show === choice;
  const disabled = isBlocked || page.hasWork();
  return h(
    `.option.${choice === page.file.recommended ? "recommended" : ""}`,
    h(
      "button.take",
      { onclick: () => page.answer(choice), disabled: disabled || !isOpen() },
      h("b", h("kbd", String(index + 1)), " ", LABELS[choice]),
      h("span", { title: drops }, isBlocked ? "Would replace your edits" : dropsText(option)),
    ),
    h("button.peek", { onclick: () => page.preview(choice), disabled, "aria-pressed": isShown }, isShown ? "Shown" : "Preview"),
  );
}

function tools(page) {
  const { file } = page;
  const toConflicts = page.canShowConflicts() && h("button", { onclick: () => page.showConflicts() }, "Choose for each conflict ", h("kbd", "c"));
  if (!isOpen()) return [h("p.muted", "You can answer and type once the merge has begun."), toConflicts];
  if (!file.options.length) return !page.hasWork() && resetButton(page);
  if (!page.offersAnswers()) {
    const overrule = h("button", { onclick: () => page.overrule() }, "Overrule… ", h("kbd", "o"));
    return [overrule, !page.hasWork() && resetButton(page)];
  }
  const reason = keptInput(page.reasonKey, { placeholder: "Reason (optional)", "aria-label": "Reason for the answer" });
  if (page.hasWork()) return [h("p.muted", "To answer for the whole file, first discard your work."), reason];
  return [toConflicts, resetButton(page), groupBox(page), reason];
}

function resetButton(page) {
  const { canReset, isEdited } = page.file;
  const label = isEdited ? "Set my edits aside and start again" : "Take the answer back";
  return canReset && confirmButton(label, "Yes, keep a copy and start again", () => page.reset(), () => isEdited);
}

function groupBox(page) {
  const size = groupOf(page.path)?.files.length ?? 1;
  const box = h("input", { type: "checkbox", checked: Boolean(page.group), onchange: () => page.toggleGroup() });
  return size > 1 && h("label", box, ` Answer for all ${count(size, "file")} in the group `, h("kbd", "g"));
}
