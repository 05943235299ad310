// The changed files as a tree map. Only tiles large enough to see are drawn, so its cost does not grow with the merge.
import { count, fill, h } from "./common.js";
import { findings, store } from "./store.js";

const STATES = { safe: "Low risk", risky: "Worth a look", answered: "Answered", question: "Question", veto: "Veto" };
const WEIGHTS = { safe: 1, risky: 6, answered: 20, question: 20, veto: 20 };
const RANKS = Object.keys(STATES);
const LEAST_AREA = 420;
let place = [];

function buildTree() {
  const { groups, answered, risky } = store.state;
  const states = new Map([
    ...risky.map((path) => [path, "risky"]),
    ...answered.map(({ path }) => [path, "answered"]),
    ...groups.flatMap((group) => group.files.map(([path]) => [path, "question"])),
    ...findings("veto").map((veto) => [veto.path, "veto"]),
  ]);
  const node = (name, parts) => ({ name, parts, children: new Map(), weight: 0, files: 0, open: 0, risk: 0, state: "safe" });
  const root = node("All changed files", []);
  for (const file of store.files.values()) {
    const state = states.get(file.path) ?? "safe";
    const parts = file.shown.split("/");
    let at = root;
    for (let depth = 0; ; depth++) {
      at.weight += WEIGHTS[state] * (1 + file.risk);
      at.files += 1;
      at.open += state === "question" || state === "veto";
      at.risk = Math.max(at.risk, file.risk);
      if (RANKS.indexOf(state) > RANKS.indexOf(at.state)) at.state = state;
      if (depth === parts.length) break;
      const key = parts[depth] + (depth < parts.length - 1 ? "/" : "");
      if (!at.children.has(key)) at.children.set(key, node(key, [...at.parts, key]));
      at = at.children.get(key);
    }
    at.file = file;
  }
  return root;
}

// A folder that holds only one folder is drawn as one with it.
function joined(node) {
  const [only] = node.children.values();
  return node.children.size === 1 && !only.file ? joined({ ...only, name: node.name + only.name }) : node;
}

// Rows are filled while that makes their tiles squarer.
function layOut(nodes, width, height) {
  const scale = (width * height) / nodes.reduce((sum, node) => sum + node.weight, 0);
  const tiles = [];
  let [x, y] = [0, 0];
  for (let start = 0; start < nodes.length; ) {
    const across = width - x < height - y;
    const side = across ? width - x : height - y;
    let [end, area, best] = [start, 0, Infinity];
    for (; end < nodes.length; end++) {
      const depth = (area + nodes[end].weight * scale) / side;
      const worst = Math.max((nodes[start].weight * scale) / depth ** 2, depth ** 2 / (nodes[end].weight * scale));
      if (worst > best) break;
      [area, best] = [depth * side, worst];
    }
    const depth = area / side;
    let along = 0;
    for (const node of nodes.slice(start, end)) {
      const length = (node.weight * scale) / depth;
      tiles.push([node, ...(across ? [x + along, y, length, depth] : [x, y + along, depth, length])]);
      along += length;
    }
    across ? (y += depth) : (x += depth);
    start = end;
  }
  return tiles;
}

// Those too small to see become one tile, which opens like a folder.
function visibleChildren(node, area, skipped = 0) {
  const all = [...node.children.values()].sort((one, other) => other.weight - one.weight).slice(skipped);
  const total = all.reduce((sum, child) => sum + child.weight, 0);
  const fitting = all.filter((child) => (child.weight / total) * area >= LEAST_AREA).length;
  const shown = all.slice(0, Math.max(fitting, Math.min(Math.floor(area / LEAST_AREA / 4), 400), 1)).map(joined);
  const rest = all.slice(shown.length);
  if (!rest.length) return shown;
  const sum = (field) => rest.reduce((sum, child) => sum + child[field], 0);
  const top = (value) => rest.reduce((most, child) => Math.max(most, value(child)), 0);
  const others = { name: `${rest.length} more`, parts: [...node.parts, skipped + shown.length], children: new Map() };
  const totals = { weight: sum("weight"), files: sum("files"), open: sum("open"), risk: top((child) => child.risk) };
  return [...shown, { ...others, ...totals, state: RANKS[top((child) => RANKS.indexOf(child.state))] }].sort((a, b) => b.weight - a.weight);
}

export function mapView(open) {
  const root = buildTree();
  const [trail, canvas] = [h("p.trail"), h(".map")];
  const zoom = (parts) => draw((place = parts));
  const tile = ([node, x, y, width, height]) => {
    const about = node.file ? node.file.reason : `${count(node.files, "file")}, ${node.open} open`;
    const hasRoom = node.children.size > 0 && width > 110 && height > 84;
    const element = h(
      `.tile.${hasRoom ? "parent" : node.state}.${node.file ? "leaf" : ""}`,
      h(
        "button",
        { onclick: () => (node.file ? open(node.file.path) : zoom(node.parts)), title: `${node.name}\nRisk ${node.risk.toFixed(2)}: ${about}` },
        width > 44 && height > 19 && h("span", node.name),
        node.children.size > 0 && (hasRoom ? width > 190 : height > 42 && width > 84) && h("small", node.open ? `${node.open} open of ${node.files}` : count(node.files, "file")),
      ),
      hasRoom && layOut(visibleChildren(node, (width - 8) * (height - 28)), width - 8, height - 28).map(([n, a, b, ...size]) => tile([n, a + 3, b + 23, ...size])),
    );
    Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width - 2}px`, height: `${height - 2}px` });
    element.style.setProperty("--risk", node.risk);
    return element;
  };
  function draw() {
    const folders = place.filter((part) => typeof part === "string");
    const node = folders.reduce((at, part) => at.children.get(part) ?? at, root);
    const { clientWidth: width, clientHeight: height } = canvas;
    const crumb = (name, depth) => h("button", { onclick: () => zoom(folders.slice(0, depth)) }, name);
    fill(trail, [root.name, ...folders].map(crumb), h("span.muted", count(node.files, "file")));
    const children = node.files && width ? visibleChildren(node, width * height, place[folders.length]) : [];
    fill(canvas, layOut(children, width, height).map(tile));
  }
  new ResizeObserver(draw).observe(canvas);
  const legend = RANKS.toReversed().map((state) => h(`span.${state}`, h("i"), STATES[state]));
  return h("section.card.atlas", { "aria-label": "Risk map" }, trail, canvas, h("p.legend", legend, h("span.muted", "Riskier files are larger and stronger in colour. Click a folder to zoom.")));
}
