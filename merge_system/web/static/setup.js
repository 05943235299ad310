// The set-up page. The server judges the form and renders the config; this only edits and shows.

import { $, call, fill, h, prose } from "./common.js";

const TYPING_PAUSE_MS = 200;

let form;
let parsers;
let timer;
let edits = 0;
let previewing = Promise.resolve();
let shownLines = null;
let lastId = 0;

function changed() {
  edits += 1;
  clearTimeout(timer);
  timer = setTimeout(preview, TYPING_PAUSE_MS);
}

const showError = (error) => fill($("#error"), error.message);

function preview() {
  clearTimeout(timer);
  previewing = previewing.then(async () => {
    const asked = edits;
    const { config, remarks } = await call("preview", form);
    if (asked !== edits) return; // the rows may have moved, and a newer answer follows
    fill($("#error"));
    showConfig(config);
    for (const [name, group] of Object.entries(remarks)) {
      document.querySelectorAll(`#${name} .remark`).forEach((element, index) => showRemark(element, group[index]));
    }
  }).catch(showError);
  return previewing;
}

function showRemark(element, { tone, text }) {
  element.className = `remark ${tone}`;
  if (element.said === text) return; // a screen reader would repeat it
  element.said = text;
  fill(element, prose(text));
}

function showConfig(config) {
  const lines = config.split(/(?<=\n)/);
  const isNew = (line) => shownLines && line.trim() && !shownLines.has(line);
  const kind = (line) => `span${/^\s*#/.test(line) ? ".muted" : ""}${isNew(line) ? ".changed" : ""}`;
  const view = fill($("#preview"), lines.map((line) => h(kind(line), line)));
  shownLines = new Set(lines);
  const top = view.querySelector(".changed")?.offsetTop;
  if (top < view.scrollTop || top > view.scrollTop + view.clientHeight - 60) view.scrollTop = top - view.clientHeight / 2;
}

function bind(label, control, row, key) {
  control.value = row[key] ?? "";
  control.addEventListener("input", () => {
    row[key] = control.value;
    changed();
  });
  return h("label.field", h("span", label), control);
}

const text = (label, row, key, placeholder = "") =>
  bind(label, h("input.mono", { type: "text", placeholder, spellcheck: false, autocomplete: "off" }), row, key);

const choice = (label, row, key, options) =>
  bind(label, h("select", options.map(([value, name]) => h("option", { value }, name))), row, key);

function toggle(row, label) {
  const onchange = ({ target }) => {
    row.on = target.checked;
    target.parentElement.classList.toggle("off", !row.on);
    changed();
  };
  return h("input", { type: "checkbox", checked: row.on, "aria-label": label, title: label, onchange });
}

function gateFields(row) {
  const parser = choice("Output is read as", row, "parser", [...new Set([...parsers, row.parser])].map((name) => [name, name]));
  const pattern = text("Pattern of an error", row, "pattern", "(?P<path>.+):(?P<line>\\d+): (?P<message>.+)");
  const showPattern = () => { pattern.hidden = row.parser !== "regex"; };
  parser.addEventListener("input", showPattern);
  showPattern();
  const settings = h(
    ".settings", { hidden: row.origin !== undefined },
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
  file.lastChild.setAttribute("list", "files");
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
  const id = `remark-${++lastId}`;
  const element = h(".row", { role: "group", "aria-label": label }, children, h("p.remark", { id, "aria-live": "polite" }));
  for (const input of element.querySelectorAll("input")) input.setAttribute("aria-describedby", id);
  $(`#${name} .rows`).append(element);
  return element;
}

function showList(name, { noun, blank, fields }) {
  const add = $(`#${name} .add`);
  const show = (row) => {
    const [controls, below] = fields(row);
    const remove = h("button.quiet", "Remove");
    const label = () => `${noun} ${row.name ?? row.match ?? row.path ?? row.pattern ?? ""}`.trim();
    const element = showRow(name, label(), controls, remove, below);
    element.classList.toggle("off", row.on === false);
    element.oninput = () => element.setAttribute("aria-label", label());
    remove.onclick = () => {
      form[name].splice(form[name].indexOf(row), 1);
      (element.nextElementSibling?.querySelector("input") ?? add).focus();
      element.remove();
      changed();
    };
    return element;
  };
  form[name].forEach(show);
  add.onclick = () => {
    form[name].push({ ...blank });
    show(form[name].at(-1)).querySelector("[type=text]").focus();
    changed();
  };
}

function showModel(row) {
  const provider = choice("Provider", row, "provider", [["", "No model"], ["anthropic", "Anthropic"], ["openai", "OpenAI or compatible"]]);
  const details = [text("Model name", row, "name"), text("Address (optional)", row, "base_url", "The provider's own")];
  const showDetails = () => details.forEach((field) => { field.hidden = !row.provider; });
  provider.addEventListener("input", showDetails);
  showDetails();
  showRow("model", "Model", provider, details);
}

async function showBranches() {
  const { likely, choices, steps } = await call("branches");
  if (!choices.some(({ ref }) => ref === form.upstream)) form.upstream = likely;
  // By place, because a branch's name need not be text that an option can hold.
  const offered = likely ? choices : [{ ref: null, label: "None yet" }, ...choices];
  const select = fill($("#upstream"), offered.map(({ label }) => h("option", label)));
  select.selectedIndex = offered.findIndex(({ ref }) => ref === form.upstream);
  select.onchange = () => {
    form.upstream = offered[select.selectedIndex].ref;
    changed();
  };
  $("#upstream-choice").hidden = !choices.length;
  $("#no-remote").hidden = !steps.length;
  fill($("#remote-steps"), steps.join("\n"));
}

function showEnding(title, ...children) {
  $("#setup").hidden = true;
  $("#ending").hidden = false;
  fill($("#ending"), h("h1", title), children).focus();
}

async function finish(name, body) {
  // The server stops after this call, so no other may be under way.
  await preview();
  try {
    const ending = await call(name, body);
    window.onfocus = null;
    showEnding(ending.title, h("p", ending.text), h("pre.commands", ending.commands.join("\n")), h("p.muted", "You can close this tab."));
  } catch (error) {
    showError(error);
    const inputs = [...($(".row:has(.bad)")?.querySelectorAll(":scope > .field > input") ?? [])];
    (inputs.find((input) => !input.value) ?? inputs[0])?.focus();
  }
}

async function start() {
  const given = await call("start");
  ({ form, parsers } = given);
  fill($("#project"), given.project);
  fill($("#path"), given.path);
  fill($("#files"), given.files.map((value) => h("option", { value })));
  $("#replaces").hidden = !given.replaces;
  for (const [name, list] of Object.entries(LISTS)) showList(name, list);
  showModel(form.model);
  await showBranches();
  await preview();
  $("#look-again").onclick = () => showBranches().then(changed, showError);
  $("#save").onclick = () => finish("save", form);
  $("#skip").onclick = () => finish("skip");
  window.onfocus = changed; // the person may have installed a tool meanwhile
  $("#setup").hidden = false;
}

start().catch((error) => showEnding("Cannot set up", h("p", error.message)));
