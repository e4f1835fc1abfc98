// Which part of the drawing is in view: scrolling and zooming.

const SMALLEST_READABLE_ZOOM = 0.85;
const SCROLL_MARGIN = 24;

/** Scrolls only the drawing. On a narrow screen `scrollIntoView` would move the page too. */
function scrollToNode(fn, isCentred = false) {
  const [node, view] = [graph.nodes.get(fn)?.node.getBoundingClientRect(), viewport.getBoundingClientRect()];
  if (!node) return;
  const shift = (start, size, room) => {
    if (isCentred) return start + (size - room) / 2;
    return Math.min(start - SCROLL_MARGIN, Math.max(0, start + size + SCROLL_MARGIN - room));
  };
  viewport.scrollBy(shift(node.left - view.left, node.width, viewport.clientWidth), shift(node.top - view.top, node.height, viewport.clientHeight));
}

/** Keeps a function's toggle under the pointer while the drawing changes. Where no scrolling can, space is added. */
function keepingInPlace(fn, change) {
  const place = () => graph.nodes.get(fn).node.getBoundingClientRect();
  const before = place();
  change();
  const [after, drawn, view] = [place(), canvas.getBoundingClientRect(), viewport.getBoundingClientRect()];
  const [x, y] = [drawn.left - view.left + before.right - after.right, drawn.top - view.top + before.top - after.top];
  const sides = [y, viewport.clientWidth - x - drawn.width, viewport.clientHeight - y - drawn.height, x];
  Object.assign(byId("stage").style, { margin: "0 auto auto 0", padding: sides.map((side) => `${Math.max(0, side)}px`).join(" ") });
  viewport.scrollTo(Math.max(0, -x), Math.max(0, -y));
}

function zoomTo(zoom) {
  const [before, halfWidth, halfHeight] = [graph.zoom, viewport.clientWidth / 2, viewport.clientHeight / 2];
  const [x, y] = [viewport.scrollLeft + halfWidth, viewport.scrollTop + halfHeight];
  canvas.style.zoom = graph.zoom = Math.min(Math.max(zoom, 0.05), 2);
  viewport.scrollTo((x * graph.zoom) / before - halfWidth, (y * graph.zoom) / before - halfHeight);
}

function fitGraph(smallest = 0) {
  byId("stage").removeAttribute("style");
  const { width, height } = graph.drawing;
  zoomTo(Math.max(smallest, Math.min(1, (viewport.offsetWidth - 2) / width, (viewport.offsetHeight - 2) / height)));
}

/** After a change to much of the drawing. */
function redrawAndFit() {
  drawGraph();
  byId("graph").style.setProperty("--needed", `${graph.drawing.height + 100}px`);
  fitGraph(SMALLEST_READABLE_ZOOM);
  scrollToNode(tabStop(), true);
}

viewport.addEventListener("pointermove", (event) => {
  if (event.buttons === 1 && event.pointerType === "mouse" && event.target.closest("#canvas")) {
    viewport.scrollBy(-event.movementX, -event.movementY);
  }
});
viewport.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomTo(graph.zoom * (event.deltaY < 0 ? 1.1 : 1 / 1.1));
});
