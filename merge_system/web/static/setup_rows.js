// The rows of the set-up page. A control writes straight into its row of the form, and its input event bubbles up.

import { $, fill, h, prose } from "./common.js";

let lastId = 0;
const newId = () => `note-${++lastId}`;

// A control with its label, and the place for its error.
function field(label, control, row, key) {
  const error = h("p.error", { id: newId(), "aria-live": "polite" });
  control.name = key;
  control.value = row[key] ?? "";
  control.setAttribute("aria-describedby", error.id);
  control.oninput = () => { row[key] = control.value; };
  return h(".field", h("label", h("span", label), control), error);
}

function text(label, row, key, placeholder = "") {
  const settings = { placeholder, spellcheck: false, autocomplete: "off" };
  const lines = (row[key] ?? "").split("\n").length;
  // An input would drop the line ends of a script.
  const control = lines > 1 ? h("textarea.mono", { ...settings, rows: lines }) : h("input.mono", { ...settings, type: "text" });
  return field(label, control, row, key);
}

const choice = (label, row, key, options) =>
  field(label, h("select", options.map(([value, name]) => h("option", { value }, name))), row, key);

function toggle(row, label) {
  const oninput = ({ target }) => { row.on = target.checked; };
  return h("input", { type: "checkbox", checked: row.on, "aria-label": label, title: label, oninput });
}

function gateFields(row, parsers) {
  const parser = choice("Output is read as", row, "parser", [...new Set([...parsers, row.parser])].map((name) => [name, name]));
  const pattern = text("Pattern of an error", row, "pattern", "(?P<path>.+):(?P<line>\\d+): (?P<message>.+)");
  const showPattern = () => { pattern.hidden = row.parser.trim().toLowerCase() !== "regex"; };
  parser.oninput = showPattern;
  showPattern();
  const settings = h(
    ".settings", { hidden: Number.isInteger(row.origin) },
    parser, text("Folder to run in", row, "folder", "The top one"),
    text("Dependency folders to link, with commas", row, "link"), text("Set-up command", row, "setup"), pattern,
  );
  const more = h("button.quiet", { "aria-expanded": String(!settings.hidden) }, "Options");
  more.onclick = () => {
    settings.hidden = !settings.hidden;
    more.setAttribute("aria-expanded", String(!settings.hidden));
  };
  return [[toggle(row, "Run this gate"), text("Name", row, "name"), text("Command", row, "command", "make check"), more], settings];
}

function lineFields(row) {
  const file = text("File", row, "path", "Dockerfile");
  file.querySelector("[name]").setAttribute("list", "files");
  return [[file, text("Line", row, "line", "ENV CORP_MODE=1")]];
}

// `fields` gives a row's controls, and what stands below them.
const LISTS = {
  gates: { noun: "Gate", blank: { on: true, parser: "exit_code" }, fields: gateFields },
  locks: {
    noun: "Lock file",
    blank: { on: true },
    fields: (row) => [[toggle(row, "Use this command"), text("File", row, "match"), text("Command", row, "command")]],
  },
  sensitive: { noun: "Path", blank: {}, fields: (row) => [[text("Pattern", row, "pattern", "/billing/")]] },
  lines: { noun: "Kept line", blank: {}, fields: lineFields },
};

function showRow(name, label, ...children) {
  const remark = h("p.remark", { id: newId(), "aria-live": "polite" });
  const element = h(".row", { role: "group", "aria-label": label, "aria-describedby": remark.id }, children, remark);
  $(`#${name} .rows`).append(element);
  return element;
}

function showList(name, rows, parsers, changed) {
  const { noun, blank, fields } = LISTS[name];
  const add = $(`#${name} .add`);
  const show = (row) => {
    const [controls, below] = fields(row, parsers);
    const remove = h("button.quiet", "Remove");
    const label = () => `${noun} ${row.name ?? row.match ?? row.path ?? row.pattern ?? ""}`.trim();
    const element = showRow(name, label(), controls, remove, below);
    element.oninput = () => element.setAttribute("aria-label", label());
    remove.onclick = () => {
      rows.splice(rows.indexOf(row), 1);
      (element.nextElementSibling?.querySelector("input") ?? add).focus();
      element.remove();
      changed();
    };
    return element;
  };
  rows.forEach(show);
  add.onclick = () => {
    rows.push({ ...blank });
    show(rows.at(-1)).querySelector("[type=text]").focus();
    changed();
  };
}

function showModel(row) {
  const provider = choice("Provider", row, "provider", [["", "No model"], ["anthropic", "Anthropic"], ["openai", "OpenAI or compatible"]]);
  const details = [text("Model name", row, "name"), text("Address (optional)", row, "base_url", "The provider's own")];
  const showDetails = () => details.forEach((detail) => { detail.hidden = !row.provider; });
  provider.oninput = showDetails;
  showDetails();
  showRow("model", "Model", provider, details);
}

// `changed` is called when a row is added or removed.
export function showRows(form, parsers, changed) {
  for (const rows of document.querySelectorAll(".rows")) fill(rows);
  for (const name of Object.keys(LISTS)) showList(name, form[name], parsers, changed);
  showModel(form.model);
}

function say(element, message) {
  if (element.said === message) return; // a screen reader would repeat it
  element.said = message;
  fill(element, prose(message));
}

function showRemark(row, { tone, text: message, errors }) {
  const remark = row.querySelector(".remark");
  remark.className = `remark ${tone}`;
  say(remark, message);
  for (const control of row.querySelectorAll("[name]")) {
    const error = errors[control.name] ?? "";
    const box = control.closest(".field");
    control.setAttribute("aria-invalid", String(Boolean(error)));
    say(box.querySelector(".error"), error);
    if (!error) continue;
    box.hidden = false;
    if (control.closest(".settings")?.hidden) row.querySelector("[aria-expanded]").click();
  }
}

export function showRemarks(remarks) {
  for (const [name, group] of Object.entries(remarks)) {
    document.querySelectorAll(`#${name} .row`).forEach((row, index) => showRemark(row, group[index]));
  }
}
