// Draws what is on show, and lets the mouse and the keyboard move about in it.

const [viewport, canvas] = [byId("viewport"), byId("canvas")];
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${getComputedStyle(canvas).fontSize} ${getComputedStyle(canvas).fontFamily}`;

const LONGEST_LABEL = 340;
const CROWD = 60;
const graph = { zoom: 1, drawing: null, nodes: new Map(), paths: [], current: null, shown: new Set() };

/** Every call between two functions on show is drawn, whichever of them is folded. */
const drawnCallees = (fn) => fn.callees.filter((callee) => graph.shown.has(callee));
const hiddenCount = (fn) => fn.callees.length - drawnCallees(fn).length;

function widthOf(fn) {
  const label = Math.min(Math.ceil(ruler.measureText(fn.qualified_name).width), LONGEST_LABEL);
  return label + 20 + (verdictOf(fn) ? 18 : 0) + (fn.callees.length ? 30 : 0);
}

function drawGraph() {
  const hadFocus = canvas.contains(document.activeElement);
  const shown = folds.shown();
  graph.shown = new Set(shown);
  const drawing = (graph.drawing = pack(shown, drawnCallees, widthOf));
  graph.nodes.clear();
  byId("boxes").replaceChildren(element("div", {}, drawing.boxes.map(drawBox)));
  graph.paths = drawing.links.map((link) => ({ link, path: drawLink(link) }));
  fadeExtraLinks();
  Object.assign(canvas.style, { width: `${drawing.width}px`, height: `${drawing.height}px` });
  byId("shown").textContent = `${shown.length} of ${functions.length} shown`;
  byId("more").textContent = `More entry points (${folds.otherTops().length})`;
  byId("more").hidden = folds.otherTops().length === 0;
  highlight();
  if (hadFocus) focusNode(tabStop());
}

function positioned(made, x, y, width, height) {
  Object.assign(made.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  return made;
}

function drawBox(box) {
  const [left, right] = box.isCycle ? [FRAME.left, FRAME.right] : [0, 0];
  const rows = box.rows.map((fn) => {
    const [x, y] = [box.x + left, box.y + offsetIn(box, fn)];
    const node = positioned(drawNode(fn), x, y - ROW / 2, box.width - left - right, ROW);
    graph.nodes.set(fn, { node, x, y, right: box.x + box.width - right, layer: box.wrappedFrom ?? box.layer });
    return node;
  });
  if (!box.isCycle) return rows;
  const size = box.group.members.length;
  const label = box.rows.length < size ? `cycle · ${box.rows.length} of ${size}` : `cycle of ${size}`;
  const list = button({ title: "List its members", onclick: () => openCycles([box.group]) }, label);
  return [positioned(element("div", { class: "cycle" }, list), box.x, box.y, box.width, box.height), rows];
}

const canToggle = (fn) => (folds.isFolded(fn) ? hiddenCount(fn) : fn.callees.length) > 0;

function drawNode(fn) {
  const isFolded = folds.isFolded(fn);
  const title = [fn.qualified_name, placeOf(fn), fn.summary].filter(Boolean).join("\n");
  const name = button({ class: "name", title, onclick: () => select(fn) }, markOf(fn), element("span", {}, fn.qualified_name));
  const label = `${isFolded ? "Unfold" : "Fold"} ${fn.qualified_name}`;
  const toggle = { class: "toggle", tabindex: -1, "aria-label": label, "aria-expanded": !isFolded, onclick: () => toggleNode(fn) };
  const events = { onmouseenter: () => highlight(fn), onmouseleave: () => highlight(), onkeydown: (event) => onNodeKey(event, fn) };
  const kind = `node${folds.roots.includes(fn) ? " root" : ""}`;
  return element("div", { class: kind, ...events }, name, canToggle(fn) && button(toggle, isFolded ? `+${hiddenCount(fn)}` : "−"));
}

function drawLink({ caller, callee, from, to, lanes }) {
  const [start, end] = [graph.nodes.get(caller), graph.nodes.get(callee)];
  let course = `M${start.right},${start.y}`;
  if (from === to) {
    const [leaves, arrives] = caller === callee ? [start.y - 6, end.y + 6] : [start.y + 3, end.y - 3];
    const bulge = start.right + Math.min(14 + Math.abs(end.y - start.y) / 16, FRAME.right + 4);
    course = `M${start.right},${leaves}C${bulge},${leaves} ${bulge},${arrives} ${end.right},${arrives}m5,-3l-5,3l5,3`;
  } else {
    let [x, y] = [from.layerEnd, start.y];
    course += `H${x}`;
    for (const next of [...lanes, { x: to.x - 6, y: end.y, layerEnd: end.x }]) {
      const middle = (x + next.x) / 2;
      course += `C${middle},${y} ${middle},${next.y} ${next.x},${next.y}H${next.layerEnd}`;
      [x, y] = [next.layerEnd, next.y];
    }
    course += "m-5,-3l5,3l-5,3";
  }
  const path = document.createElementNS(byId("edges").namespaceURI, "path");
  path.setAttribute("d", course);
  path.classList.toggle("indirect", !caller.direct.has(callee));
  return path;
}

/** In a crowded drawing only the shortest link to each function keeps its colour, and lies on top. */
function fadeExtraLinks() {
  const byLength = [...graph.paths].sort((a, b) => b.link.lanes.length - a.link.lanes.length);
  const shortest = new Set(new Map(byLength.map(({ link, path }) => [link.callee, path])).values());
  byId("edges").replaceChildren();
  for (const { path } of byLength) {
    const isFaint = byLength.length > CROWD && !shortest.has(path);
    path.classList.toggle("faint", isFaint);
    byId("edges")[isFaint ? "prepend" : "append"](path);
  }
}

const tabStop = () => (graph.nodes.has(graph.current) ? graph.current : folds.roots[0]);

/** Marks the selected function, and lights the calls to and from `lit`. */
function highlight(lit = graph.current) {
  const near = new Set();
  for (const { link, path } of graph.paths) {
    const isLit = link.caller === lit || link.callee === lit;
    if (isLit) near.add(link.caller).add(link.callee);
    path.classList.toggle("lit", isLit);
    if (isLit) byId("edges").append(path);
  }
  for (const [fn, { node }] of graph.nodes) {
    node.classList.toggle("selected", fn === graph.current);
    node.classList.toggle("near", near.has(fn));
    node.firstChild.tabIndex = fn === tabStop() ? 0 : -1;
  }
}

function focusNode(fn) {
  graph.nodes.get(fn).node.firstChild.focus({ preventScroll: true });
}

function toggleNode(fn) {
  keepingInPlace(fn, () => {
    folds.toggle(fn);
    drawGraph();
  });
  focusNode(fn);
}

/** Right leads to a callee, left to a caller, and up and down along the layer. */
function neighbour(fn, key) {
  const here = graph.nodes.get(fn);
  const layer = [...graph.nodes].filter(([, at]) => at.layer === here.layer).sort(([, a], [, b]) => a.y - b.y || a.x - b.x);
  const along = (step) => layer[layer.findIndex(([other]) => other === fn) + step]?.slice(0, 1) ?? [];
  const choices = {
    ArrowRight: () => drawnCallees(fn),
    ArrowLeft: () => fn.callers.filter((caller) => graph.nodes.has(caller)),
    ArrowUp: () => along(-1),
    ArrowDown: () => along(1),
  };
  const distance = (other) => Math.hypot(graph.nodes.get(other).x - here.x, graph.nodes.get(other).y - here.y);
  return choices[key]?.().filter((other) => other !== fn).sort((a, b) => distance(a) - distance(b))[0];
}

function onNodeKey(event, fn) {
  if (event.altKey || event.ctrlKey || event.metaKey || !(event.key === " " || event.key.startsWith("Arrow"))) return;
  event.preventDefault();
  if (event.key === " " || (event.key === "ArrowRight" && folds.isFolded(fn) && canToggle(fn))) {
    if (canToggle(fn)) toggleNode(fn);
    return;
  }
  const next = neighbour(fn, event.key);
  if (!next) return;
  select(next, { isStep: true });
  focusNode(next);
}
