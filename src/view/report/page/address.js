// The page's address names what the lower pane shows, so that links, Back and Forward work.

/** A step with an arrow key takes the place of the one before it, or Back would have to retrace a whole walk. */
function remember(address, isStep = false) {
  const hash = `#${encodeURI(address)}`;
  if (location.hash !== hash) history[isStep && history.state?.isStep ? "replaceState" : "pushState"]({ isStep }, "", hash);
}

/** Marks a function in the graph, or none. */
function markCurrent(fn) {
  const isNew = fn && !graph.nodes.has(fn);
  graph.current = fn;
  if (isNew) {
    folds.reveal(fn);
    drawGraph();
  }
  highlight();
  scrollToNode(fn, isNew);
}

function select(fn, { isStep } = {}) {
  showFunction(fn);
  markCurrent(fn);
  remember(fn.function_id, isStep);
}

const addressOf = (entry) => `${entry.kind}=${entry.name}`;

function openEntry(entry) {
  showEntry(entry);
  markCurrent(null);
  remember(addressOf(entry));
}

function openCycles(shown) {
  showCycles(shown);
  markCurrent(null);
  remember(shown === cycles ? "cycles=all" : `cycle=${shown[0].members[0].function_id}`);
}

function currentAddress() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1);
  }
}

/** By id, qualified name, name or FILE:LINE. */
function functionsAt(address) {
  const [, file, line] = address.match(/^(.+):(\d+)$/) ?? [];
  const ways = [
    (fn) => `${fn.function_id}` === address,
    (fn) => fn.qualified_name === address,
    (fn) => fn.name === address,
    (fn) => `/${fn.file}`.endsWith(`/${file}`) && fn.start_line <= line && line <= fn.end_line,
  ];
  return ways.map((way) => functions.filter(way)).find((found) => found.length) ?? [];
}

function showAddressed() {
  const address = currentAddress();
  const matches = address ? functionsAt(address) : [focal].filter(Boolean);
  const entry = address ? entries.find((it) => addressOf(it) === address) : entries[0];
  const cycle = cycles.filter((group) => ["cycles=all", `cycle=${group.members[0].function_id}`].includes(address));
  if (matches.length === 1) showFunction(matches[0]);
  else if (entry) showEntry(entry);
  else if (cycle.length) showCycles(cycle);
  else showMatches(address, matches);
  markCurrent(matches.length === 1 ? matches[0] : null);
}
