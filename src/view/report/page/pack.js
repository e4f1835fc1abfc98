// Closes the gaps that folding leaves in the layout of the whole graph, whose order from top to bottom is kept.
// Each group slides left to the layer after its last caller on show, and then up or down towards its callers.

const ROW = 24;
const BOX_GAP = 8;
const LANE_GAP = 4;
const LAYER_GAP = 46;
const MARGIN = 16;
/** A cycle's frame. The calls among its members are drawn on the right. */
const FRAME = { top: 22, left: 6, right: 24, bottom: 6, gap: 3 };
/** About how many boxes fit. */
const SCREEN = { rows: 16, columns: 4 };

const laidOut = (item) => item.group.y ?? Number.MAX_SAFE_INTEGER;

/**
 * Gives a box for each group on show, a link for each call, and the size of the drawing.
 * A link that skips layers passes them in lanes, which it shares with the other links to its callee.
 */
function pack(shown, calleesOf, widthOf) {
  const boxes = makeBoxes(shown, widthOf);
  const calls = shown.flatMap((caller) => calleesOf(caller).map((callee) => ({ caller, callee })));
  const links = calls.map((call) => ({ ...call, from: boxes.get(call.caller.group), to: boxes.get(call.callee.group), lanes: [] }));
  const between = links.filter((link) => link.from !== link.to).sort((a, b) => a.caller.group.order - b.caller.group.order);
  for (const { from, to } of between) to.layer = Math.max(to.layer, from.layer + 1);
  wrapLastLayer([...boxes.values()]);

  const layers = [];
  for (const box of boxes.values()) (layers[box.layer] ??= []).push(box);
  addLanes(between, layers);
  const width = placeAcross(layers);
  return { boxes: [...boxes.values()], links, width, height: placeDown(layers) };
}

function makeBoxes(shown, widthOf) {
  const boxes = new Map();
  for (const fn of shown) {
    if (!boxes.has(fn.group)) boxes.set(fn.group, { group: fn.group, rows: [], layer: 0, gap: BOX_GAP, before: [], after: [] });
    boxes.get(fn.group).rows.push(fn);
  }
  for (const box of boxes.values()) {
    box.isCycle = box.group.members.length > 1;
    box.width = box.rows.reduce((widest, fn) => Math.max(widest, widthOf(fn)), box.isCycle ? 130 : 0);
    box.height = ROW;
    if (!box.isCycle) continue;
    box.width += FRAME.left + FRAME.right;
    box.height = FRAME.top + box.rows.length * (ROW + FRAME.gap) - FRAME.gap + FRAME.bottom;
  }
  return boxes;
}

/** A screen is wider than it is high, so a tall last layer of a narrow drawing is dealt out over several columns. */
function wrapLastLayer(boxes) {
  const last = boxes.reduce((most, box) => Math.max(most, box.layer), 0);
  const ends = boxes.filter((box) => box.layer === last).sort((a, b) => laidOut(a) - laidOut(b));
  const columns = Math.min(Math.ceil(ends.length / SCREEN.rows), SCREEN.columns - last);
  if (columns > 1) ends.forEach((box, at) => Object.assign(box, { layer: last + (at % columns), wrappedFrom: last }));
}

/** How far below the top of its box the middle of a function's row is. */
function offsetIn(box, fn) {
  return box.isCycle ? FRAME.top + box.rows.indexOf(fn) * (ROW + FRAME.gap) + ROW / 2 : box.height / 2;
}

function addLanes(links, layers) {
  const lanesTo = new Map();
  for (const link of links) {
    if (!lanesTo.has(link.callee)) lanesTo.set(link.callee, []);
    const lanes = lanesTo.get(link.callee);
    for (let layer = link.from.layer + 1; layer < link.to.layer; layer++) {
      if (!lanes[layer]) {
        lanes[layer] = { group: link.callee.group, width: 0, height: 1, gap: LANE_GAP, before: [], after: [] };
        layers[layer].push(lanes[layer]);
      }
      link.lanes.push(lanes[layer]);
    }
    [link.from, ...link.lanes, link.to].reduce((left, right) => {
      const shift = offsetIn(left, link.caller) - offsetIn(right, link.callee);
      right.before.push({ other: left, shift });
      left.after.push({ other: right, shift: -shift });
      return right;
    });
  }
}

function placeAcross(layers) {
  let x = MARGIN;
  let right = x;
  for (const layer of layers) {
    const width = layer.reduce((widest, item) => Math.max(widest, item.width), 0);
    for (const item of layer) Object.assign(item, { x, layerEnd: x + width });
    right = x + width;
    x = right + LAYER_GAP + Math.min(sum(layer.map((item) => item.after.length)), 100) / 2;
  }
  return right + MARGIN;
}

function placeDown(layers) {
  const wanted = (item, ties) => (ties.length ? sum(ties.map(({ other, shift }) => other.y + shift)) / ties.length : (item.y ?? 0));
  const middle = (item) => wanted(item, item.before) + (item.before.length ? item.height / 2 : 0);
  for (const layer of layers) {
    layer.sort((a, b) => laidOut(a) - laidOut(b) || middle(a) - middle(b));
    settle(layer, (item) => wanted(item, item.before));
  }
  for (const layer of [...layers].reverse().concat(layers)) {
    settle(layer, (item) => wanted(item, [...item.before, ...item.after]));
  }
  const top = layers.reduce((least, layer) => Math.min(least, layer[0].y), Infinity);
  for (const item of layers.flat()) item.y = Math.round(item.y - top + MARGIN);
  return layers.reduce((most, layer) => Math.max(most, layer.at(-1).y + layer.at(-1).height), 0) + MARGIN;
}

/** Puts a layer's items, in their order, as near to where they are wanted as they can be without overlap. */
function settle(layer, wantedTop) {
  const runs = [];
  let offset = 0;
  for (const [at, item] of layer.entries()) {
    let run = { count: 1, total: wantedTop(item) - offset };
    while (runs.length && runs.at(-1).total / runs.at(-1).count > run.total / run.count) {
      const above = runs.pop();
      run = { count: above.count + run.count, total: above.total + run.total };
    }
    runs.push(run);
    item.offset = offset;
    offset += item.height + Math.min(item.gap, layer[at + 1]?.gap ?? 0);
  }
  const shifts = runs.flatMap((run) => Array(run.count).fill(run.total / run.count));
  layer.forEach((item, at) => (item.y = item.offset + shifts[at]));
}
