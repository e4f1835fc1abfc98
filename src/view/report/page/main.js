// Ties the parts together, and draws the first view.

const THEME_KEY = "focal-report-theme";

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
}

/** A browser may deny a file any storage. The theme then lasts until the page is left. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function switchTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
  stored((storage) => storage.setItem(THEME_KEY, document.documentElement.dataset.theme));
}

/** Each count lists the functions that have what it counts. */
function totals() {
  const total = (kind, label, countIn) => {
    const count = sum(functions.map(countIn));
    const list = () => {
      byId("search").value = "";
      showResults(functions.filter(countIn).map((fn) => functionRow(fn, quiet(placeOf(fn)))));
      byId("found").append(" · ", button({ class: "link", onclick: search }, "back to the tree"));
    };
    return count > 0 && button({ class: `pill ${kind}`, onclick: list }, label(count));
  };
  const conditions = (matches) => (fn) => fn.conditions.filter(matches).length;
  const summarized = functions.filter((fn) => fn.summary).length;
  const statuses = ["held", "violated", "unreached", "invalid"];
  return [
    quiet(`${counted(functions.length, "function")} · ${summarized} summarized`),
    cycles.length > 0 && button({ class: "pill cycles", onclick: () => openCycles(cycles) }, counted(cycles.length, "cycle")),
    statuses.map((status) => total(status, (count) => `${count} ${status}`, conditions((it) => it.status === status))),
    total("bug", (count) => counted(count, "suspected bug"), conditions((it) => it.is_suspected_bug)),
    total("violated", (count) => `${count} question${count === 1 ? "" : "s"}`, (fn) => fn.crashes.filter((it) => !it.bug_reason).length),
    total("unreached", (count) => `${counted(count, "line")} never ran`, (fn) => fn.coverage?.unreached_lines.length ?? 0),
    total("unreached", (count) => counted(count, "surviving mutant"), (fn) => fn.surviving_mutants.length),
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

function reset() {
  folds.reset();
  drawGraph();
  if (focal) select(focal);
  else openEntry(entries[0]);
  redrawAndFit();
}

const actions = {
  theme: switchTheme,
  fold: () => refold(() => folds.foldLevel()),
  unfold: () => refold(() => folds.unfoldLevel()),
  reset,
  more: () => refold(() => folds.addTops()),
  "zoom-in": () => zoomTo(graph.zoom * 1.25),
  "zoom-out": () => zoomTo(graph.zoom / 1.25),
  fit: () => fitGraph(),
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("search").addEventListener("input", search);
document.querySelector("nav").addEventListener("keydown", onSidebarKey);
document.addEventListener("keydown", onPageKey);
addEventListener("hashchange", showAddressed);

const theme = stored((storage) => storage.getItem(THEME_KEY));
setTheme(theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
document.title = `${focal?.qualified_name ?? data.project} · focal report`;
byId("title").replaceChildren(focal?.qualified_name ?? data.project);
byId("totals").append(element("div", {}, totals()));
byId("tree").append(branchOf(entries[0], true));

folds.reset();
drawGraph();
showAddressed();
redrawAndFit();
