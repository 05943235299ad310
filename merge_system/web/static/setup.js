// The set-up page. The server judges the form and writes the config's text; this only edits and shows.

import { $, call, count, fill, h, prose } from "./common.js";
import { stayConnected } from "./connection.js";
import { showRemarks, showRows } from "./setup_rows.js";

const TYPING_PAUSE_MS = 200;
// The server keeps the edits too, but hears of them only after a pause in typing.
const STORED_EDITS = "setup-edits";

let edits;
let timer;
let changes = 0;
let previewing = Promise.resolve();
// The preview marks the lines that the file on disk lacks or, for a new config, that the last preview lacked.
let original = null;
let lastPreview = null;

function changed() {
  sessionStorage.setItem(STORED_EDITS, JSON.stringify(edits));
  changes += 1;
  clearTimeout(timer);
  timer = setTimeout(preview, TYPING_PAUSE_MS);
}

const showError = (error) => fill($("#error"), prose(error.message));

function preview() {
  clearTimeout(timer);
  previewing = previewing.then(async () => {
    const asked = changes;
    const { outdated, config, remarks } = await call("preview", edits);
    if (asked !== changes) return; // the rows may have moved, and a newer answer follows
    fill($("#error"));
    $("#outdated").hidden = !outdated;
    if (outdated) return;
    showConfig(config);
    showRemarks(remarks);
    const wrong = document.querySelectorAll("[aria-invalid=true]").length;
    fill($("#wrong"), wrong && `${count(wrong, "field")} to correct`);
  }).catch(showError);
  return previewing;
}

const linesOf = (config) => config.split(/(?<=\n)/);

function showConfig(config) {
  const known = new Set(linesOf(original ?? lastPreview ?? config));
  const previous = new Set(linesOf(lastPreview ?? config));
  lastPreview = config;
  const lines = linesOf(config).map((line) => {
    const element = h("span", line);
    element.classList.toggle("muted", /^\s*#/.test(line));
    element.classList.toggle("changed", Boolean(line.trim()) && !known.has(line));
    return element;
  });
  const view = fill($("#preview"), lines);
  const top = lines.find((line) => !previous.has(line.textContent))?.offsetTop;
  if (top < view.scrollTop || top > view.scrollTop + view.clientHeight - 60) view.scrollTop = top - view.clientHeight / 2;
}

async function showBranches() {
  const { likely, choices, steps } = await call("branches");
  // A config that names no upstream gets one only by choice.
  const mayBeUnset = original !== null || !likely;
  if (!mayBeUnset) edits.form.upstream ??= likely;
  const offered = mayBeUnset ? [{ ref: null, label: "Not set" }, ...choices] : choices;
  if (!offered.some(({ ref }) => ref === edits.form.upstream)) edits.form.upstream = edits.opened.upstream;
  // By place, because a branch's name need not be text that an option can hold.
  const select = fill($("#upstream"), offered.map(({ label }) => h("option", label)));
  select.selectedIndex = offered.findIndex(({ ref }) => ref === edits.form.upstream);
  select.oninput = () => { edits.form.upstream = offered[select.selectedIndex].ref; };
  $("#upstream-choice").hidden = !choices.length;
  $("#no-remote").hidden = !steps.length || Boolean(original && edits.opened.upstream);
  fill($("#remote-steps"), steps.join("\n"));
}

function showEnding(title, ...children) {
  $("#setup").hidden = true;
  $("#ending").hidden = false;
  fill($("#ending"), h("h1", title), children).focus();
}

const focusWrongField = () => $("[aria-invalid=true]")?.focus();

async function finish(name, body) {
  // The server stops after this call, so no other may be under way.
  await preview();
  try {
    const ending = await call(name, body, { once: true });
    window.onfocus = null;
    sessionStorage.removeItem(STORED_EDITS);
    showEnding(ending.title, h("p", ending.text), h("pre.commands", ending.commands.join("\n")), h("p.muted", "You can close this tab."));
  } catch (error) {
    showError(error);
    focusWrongField();
  }
}

// Reads the config from disk, and makes the `earlier` edits in its form.
async function load(earlier) {
  const given = await call("start", { edits: earlier });
  ({ edits, original } = given);
  changes += 1;
  fill($("#project"), given.project);
  fill($("#path"), given.name);
  fill($("#files"), given.files.map((value) => h("option", { value })));
  $("#new-config").hidden = original !== null;
  $("#old-config").hidden = original === null;
  $("#replaces").hidden = !given.replaces;
  $("#restored").hidden = !given.restored;
  showRows(edits.form, given.parsers, changed);
  await showBranches();
  changed();
  await preview();
}

function showConnection(status) {
  const isAway = status !== "connected";
  $("#away").hidden = !isAway;
  $("#save").disabled = isAway;
  $("#skip").disabled = isAway;
}

async function start() {
  await stayConnected(showConnection);
  await load(JSON.parse(sessionStorage.getItem(STORED_EDITS)));
  $("#setup").oninput = changed;
  $("#look-again").onclick = () => showBranches().then(changed, showError);
  $("#read-again").onclick = () => load(edits).catch(showError);
  $("#discard").onclick = () => load({ ...edits, form: edits.opened }).catch(showError);
  $("#wrong").onclick = focusWrongField;
  $("#save").onclick = () => finish("save", edits);
  $("#skip").onclick = () => finish("skip");
  window.onfocus = changed; // the person may have installed a tool or edited the file meanwhile
  $("#setup").hidden = false;
}

start().catch((error) => showEnding("Cannot set up", h("p", prose(error.message)), h("p.muted", "What you typed is kept. Reload to try again.")));
