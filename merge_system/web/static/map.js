// The map of the changed files. Only tiles large enough to see are drawn, so its cost does not grow with the merge.
import { count, fill, h } from "./common.js";
import { buildTree, STATES, visibleChildren } from "./folders.js";
import { layOut } from "./treemap.js";

// The folder that fills the map. It outlives a redraw.
let zoomed = { parts: [], skipped: 0 };

function tiles(node, bounds, skipped, onPick) {
  const children = visibleChildren(node, bounds.width * bounds.height, skipped);
  const rectangles = layOut(children.map((child) => child.weight), bounds);
  return children.map((child, index) => tile(child, rectangles[index], onPick));
}

function label(node, { width, height }, showsChildren) {
  const fitsName = width > 44 && height > 19;
  const fitsCount = showsChildren ? width > 190 : width > 84 && height > 42;
  const counted = node.open > 0 ? `${node.open} open of ${node.files}` : count(node.files, "file");
  return [fitsName && h("span", node.name), node.children.size > 0 && fitsCount && h("small", counted)];
}

function tile(node, rectangle, onPick) {
  const { x, y, width, height } = rectangle;
  const showsChildren = node.children.size > 0 && width > 110 && height > 84;
  const about = node.file ? node.file.reason : `${count(node.files, "file")}, ${node.open} open`;
  const title = `${node.name}\nRisk ${node.risk.toFixed(2)}: ${about}`;
  const belowLabel = { x: 3, y: 23, width: width - 8, height: height - 28 };
  const element = h(
    `.tile.${showsChildren ? "parent" : node.state}.${node.file ? "leaf" : ""}`,
    h("button", { onclick: () => onPick(node), title }, label(node, rectangle, showsChildren)),
    showsChildren && tiles(node, belowLabel, 0, onPick),
  );
  Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width - 2}px`, height: `${height - 2}px` });
  element.style.setProperty("--risk", node.risk);
  return element;
}

function legend() {
  const keys = Object.entries(STATES).map(([state, name]) => h(`span.${state}`, h("i"), name));
  return h("p.legend", keys.toReversed(), h("span.muted", "Riskier files are larger and stronger in colour. Click a folder to zoom."));
}

export function mapView(open) {
  const root = buildTree();
  const trail = h("p.trail");
  const canvas = h(".map");

  function zoom({ parts, skipped = 0 }) {
    zoomed = { parts, skipped };
    draw();
  }

  function draw() {
    const { parts, skipped } = zoomed;
    const node = parts.reduce((folder, name) => folder.children.get(name) ?? folder, root);
    const crumb = (name, depth) => h("button", { onclick: () => zoom({ parts: parts.slice(0, depth) }) }, name);
    fill(trail, [root.name, ...parts].map(crumb), h("span.muted", count(node.files, "file")));
    const bounds = { x: 0, y: 0, width: canvas.clientWidth, height: canvas.clientHeight };
    const onPick = (picked) => (picked.file ? open(picked.file.path) : zoom(picked));
    fill(canvas, node.files > 0 && bounds.width > 0 && tiles(node, bounds, skipped, onPick));
  }

  new ResizeObserver(draw).observe(canvas);
  return h("section.card.atlas", { "aria-label": "Risk map" }, trail, canvas, legend());
}
