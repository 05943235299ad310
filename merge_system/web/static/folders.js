// The changed files as a tree, in which each folder sums up what is below it.
import { findings, openPaths, store } from "./store.js";
import { sum } from "./treemap.js";

// From the least urgent to the most.
export const STATES = { safe: "Low risk", risky: "Worth a look", answered: "Answered", question: "Question", veto: "Veto" };
const RANKS = Object.keys(STATES);
const WEIGHTS = { safe: 1, risky: 6, answered: 20, question: 20, veto: 20 };
const LEAST_AREA = 420;
const MAX_SMALL_TILES = 400;

// `parts` leads to it from the root. With `skipped`, it stands for a folder without that many of its largest children.
function newNode(name, parts, skipped = 0) {
  return { name, parts, skipped, children: new Map(), weight: 0, files: 0, open: 0, risk: 0, state: "safe" };
}

function addTo(node, { weight, files, open, risk, state }) {
  node.weight += weight;
  node.files += files;
  node.open += open;
  node.risk = Math.max(node.risk, risk);
  if (RANKS.indexOf(state) > RANKS.indexOf(node.state)) node.state = state;
}

function addFile(root, file, state) {
  const isOpen = state === "question" || state === "veto";
  const totals = { weight: WEIGHTS[state] * (1 + file.risk), files: 1, open: isOpen ? 1 : 0, risk: file.risk, state };
  let node = root;
  addTo(node, totals);
  // Each folder's name keeps its slash.
  for (const name of file.shown.split(/(?<=\/)/)) {
    if (!node.children.has(name)) node.children.set(name, newNode(name, [...node.parts, name]));
    node = node.children.get(name);
    addTo(node, totals);
  }
  node.file = file;
}

export function buildTree() {
  const states = new Map();
  for (const path of store.state.risky) states.set(path, "risky");
  for (const { path } of store.state.answered) states.set(path, "answered");
  for (const path of openPaths()) states.set(path, "question");
  for (const { path } of findings("veto")) states.set(path, "veto");
  const root = newNode("All changed files", []);
  for (const file of store.files.values()) addFile(root, file, states.get(file.path) ?? "safe");
  return root;
}

// A folder that holds only one folder is drawn as one with it.
function joined(node) {
  const [only] = node.children.values();
  if (node.children.size !== 1 || only.file) return node;
  return joined({ ...only, name: node.name + only.name });
}

// The children to draw in `area` square pixels, the largest first. Those too small to see become one, which opens like a folder.
export function visibleChildren(node, area, skipped = 0) {
  const largestFirst = (one, other) => other.weight - one.weight;
  const all = [...node.children.values()].sort(largestFirst).slice(skipped);
  const total = sum(all.map((child) => child.weight));
  const largeEnough = all.filter((child) => (child.weight / total) * area >= LEAST_AREA).length;
  const atLeast = Math.min(Math.floor(area / LEAST_AREA / 4), MAX_SMALL_TILES);
  const shown = all.slice(0, Math.max(largeEnough, atLeast, 1)).map(joined);
  const rest = all.slice(shown.length);
  if (rest.length === 0) return shown;
  const others = newNode(`${rest.length} more`, node.parts, skipped + shown.length);
  for (const child of rest) addTo(others, child);
  return [...shown, others].sort(largestFirst);
}
