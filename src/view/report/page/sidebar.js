// The tree of folders, files and types with their roll-ups, and the search.

const MOST_RESULTS = 100;

/** Every branch of the tree, the project first. */
function makeEntries() {
  const make = (kind, name, label, parent) => {
    const entry = { kind, name, label, children: [], functions: [] };
    parent?.children.push(entry);
    return entry;
  };
  const project = make("project", data.project, data.project);
  const byPath = new Map([[".", project]]);
  const at = (path, kind) => {
    const cut = path.lastIndexOf("/");
    if (!byPath.has(path)) byPath.set(path, make(kind, path, path.slice(cut + 1), cut > 0 ? at(path.slice(0, cut), "folder") : project));
    return byPath.get(path);
  };
  for (const fn of functions) at(fn.file, "file").functions.push(fn);
  const entryOf = ({ kind, name, file }) => {
    return ["project", "folder", "file"].includes(kind) ? at(name, kind) : make(kind, name, name, file ? at(file, "file") : project);
  };
  const described = rollups.map((rollup) => Object.assign(entryOf(rollup), { rollup }));
  const entries = [...new Set([...byPath.values(), ...described])];
  const rank = (entry) => ["file", "folder"].indexOf(entry.kind);
  for (const entry of entries) entry.children.sort((a, b) => rank(b) - rank(a) || a.label.localeCompare(b.label));
  return entries;
}

const entries = makeEntries();
const isSmall = entries.length + functions.length <= 40;
const countIn = (entry) => entry.functions.length + sum(entry.children.map(countIn));
const gist = (text) => text && element("span", { class: "gist" }, text);

function functionRow(fn, ...notes) {
  const name = element("span", { class: "label" }, markOf(fn), code(fn.qualified_name));
  return button({ class: "row", title: fn.qualified_name, onclick: () => select(fn) }, name, notes);
}

/** A branch is filled when it is first opened, since a project may have a hundred thousand functions. */
function branchOf(entry, isOpen) {
  const count = countIn(entry);
  const label = element("span", { class: "label" }, element("b", {}, entry.label + (entry.kind === "folder" ? "/" : "")), count && quiet(`${count}`));
  if (!entry.children.length && !entry.functions.length) {
    return button({ class: "row leaf", onclick: () => openEntry(entry) }, label, gist(entry.rollup?.summary));
  }
  const branch = element("details", {}, element("summary", { class: "row", onclick: () => openEntry(entry) }, label, gist(entry.rollup?.summary)));
  const fill = () => {
    if (branch.children.length > 1) return;
    const opens = (child) => isSmall || (child.kind === "folder" && entry.children.length === 1);
    branch.append(element("div", {}, entry.children.map((child) => branchOf(child, opens(child))), entry.functions.map((fn) => functionRow(fn))));
  };
  branch.addEventListener("toggle", fill);
  if (isOpen) {
    branch.open = true;
    fill();
  }
  return branch;
}

/** Lower-case texts, from the one that counts most to the one that counts least. */
function searchTexts(fn) {
  const conditions = fn.conditions.flatMap((condition) => [condition.text, condition.expr]);
  const statuses = fn.conditions.map((condition) => (condition.is_suspected_bug ? "violated suspected bug" : condition.status));
  const fields = [[fn.qualified_name], [fn.summary, fn.comment], [fn.file, ...conditions], [fn.source], statuses];
  return fields.map((texts) => texts.join("\n").toLowerCase());
}

/** What has every word of the query. Punctuation is text. */
function find(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const hit = (texts, name, row) => {
    const fields = words.map((word) => texts.findIndex((text) => text.includes(word)));
    return fields.includes(-1) ? [] : [{ rank: sum(fields), name, row }];
  };
  const ofFunction = (fn) => hit((fn.texts ??= searchTexts(fn)), fn.name, () => functionRow(fn, quiet(placeOf(fn)), gist(fn.summary)));
  const ofEntry = (entry) => {
    const summary = entry.rollup?.summary ?? "";
    const label = () => element("span", { class: "label" }, element("b", {}, entry.name), quiet(entry.kind));
    const row = () => button({ class: "row", onclick: () => openEntry(entry) }, label(), gist(summary));
    return hit([entry.label.toLowerCase(), summary.toLowerCase()], entry.label, row);
  };
  return [...functions.flatMap(ofFunction), ...entries.flatMap(ofEntry)].sort((a, b) => a.rank - b.rank || a.name.length - b.name.length);
}

function showResults(rows, total = rows.length) {
  byId("results").replaceChildren(element("div", {}, rows));
  byId("found").textContent = total > rows.length ? `The first ${rows.length} of ${total} results` : counted(total, "result");
  [byId("results").hidden, byId("tree").hidden] = [false, true];
}

function search() {
  const query = byId("search").value.trim();
  if (query) {
    const hits = find(query);
    return showResults(hits.slice(0, MOST_RESULTS).map((hit) => hit.row()), hits.length);
  }
  byId("found").textContent = "";
  byId("results").replaceChildren();
  [byId("results").hidden, byId("tree").hidden] = [true, false];
}

function onSidebarKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const first = byId("results").querySelector(".row");
  if (event.key === "Enter" && event.target === byId("search") && first) {
    // Or the key would go on to press what gets the focus.
    event.preventDefault();
    first.click();
    if (graph.current) focusNode(graph.current);
    else byId("record").focus();
  }
  if (!step) return;
  event.preventDefault();
  const stops = [byId("search"), ...event.currentTarget.querySelectorAll(".row")].filter((stop) => stop.checkVisibility());
  stops[stops.indexOf(event.target) + step]?.focus();
}
