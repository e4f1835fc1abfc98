// Ties the parts together, and draws the first view.

/** Shows a function in the graph and below it. The address names it, so it can be linked to. */
function select(fn) {
  const isNew = !graph.nodes.has(fn);
  graph.current = fn;
  showFunction(fn);
  if (isNew) {
    folds.reveal(fn);
    drawGraph();
  }
  highlight();
  scrollToNode(fn, isNew ? "center" : "nearest");
  history.replaceState(null, "", `#${fn.function_id}`);
}

const addressed = () => functions.find((fn) => location.hash === `#${fn.function_id}`);

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
}

/** Each count of conditions lists the functions that have them. */
function totals() {
  const total = (kind, label, matches) => {
    const count = sum(functions.map((fn) => fn.conditions.filter(matches).length));
    const list = () => {
      byId("search").value = "";
      showResults(functions.filter((fn) => fn.conditions.some(matches)).map((fn) => functionRow(fn, quiet(placeOf(fn)))));
      byId("found").append(" · ", button({ class: "link", onclick: search }, "back to the tree"));
    };
    return count > 0 && button({ class: `pill ${kind}`, onclick: list }, label(count));
  };
  const cycles = groups.filter((group) => group.members.length > 1).length;
  const summarized = functions.filter((fn) => fn.summary).length;
  const statuses = ["held", "violated", "unreached", "invalid"];
  return [
    quiet([counted(functions.length, "function"), cycles && counted(cycles, "cycle"), `${summarized} summarized`].filter(Boolean).join(" · ")),
    statuses.map((status) => total(status, (count) => `${count} ${status}`, (condition) => condition.status === status)),
    total("bug", (count) => counted(count, "suspected bug"), (condition) => condition.is_suspected_bug),
  ];
}

function onPageKey(event) {
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
    byId("search").select();
  } else if (event.key === "Escape" && !byId("results").hidden) {
    byId("search").value = "";
    search();
  } else if (event.key === "Escape") {
    closeDetails();
  }
}

function refold(change) {
  change();
  redrawAndFit();
}

const actions = {
  theme: () => setTheme(document.documentElement.dataset.theme !== "dark"),
  fold: () => refold(() => folds.foldLevel()),
  unfold: () => refold(() => folds.unfoldLevel()),
  reset: () => refold(() => folds.reset()),
  more: () => refold(() => folds.addTops()),
  "zoom-in": () => zoomTo(graph.zoom * 1.25),
  "zoom-out": () => zoomTo(graph.zoom / 1.25),
  fit: () => fitGraph(),
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("search").addEventListener("input", search);
document.querySelector("nav").addEventListener("keydown", onSidebarKey);
document.addEventListener("keydown", onPageKey);
addEventListener("hashchange", () => addressed() && select(addressed()));

setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
document.title = `${focal?.qualified_name ?? data.project} · focal report`;
byId("title").replaceChildren(focal?.qualified_name ?? data.project);
byId("totals").append(element("div", {}, totals()));
byId("tree").append(branchOf(entries[0], true));

folds.reset();
drawGraph();
const first = addressed() ?? focal;
if (first) select(first);
else showEntry(entries[0]);
redrawAndFit();
