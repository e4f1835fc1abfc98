// The lower pane: a function's source beside its record, the members of cycles, or what a folder, file or type is for.

const UNFOLLOWED = {
  external: "External",
  unresolved: "Unresolved",
  depth: "Cut by --depth",
  stop_at: "Cut by --stop-at",
  test_only: "Only in tests",
  too_many_targets: "Too many targets to follow",
};

const linkTo = (fn, text = fn.qualified_name) => button({ class: "link", title: fn.summary, onclick: () => select(fn) }, text);
const pill = (kind, text = kind) => element("span", { class: `pill ${kind}` }, text);
const quiet = (text) => text && element("span", { class: "quiet" }, text);
const code = (text) => text && element("code", {}, text);

function section(heading, items, kind = "") {
  const list = element("ul", { class: kind }, items.map((item) => element("li", {}, item)));
  return items.length > 0 && [element("h3", {}, heading), list];
}

function showDetails(heading, ...panes) {
  const pane = byId("details");
  const hadFocus = pane.contains(document.activeElement);
  const close = button({ onclick: closeDetails }, "Close");
  pane.replaceChildren(element("div", { class: "heading" }, heading, close), element("div", { class: "panes" }, panes));
  pane.hidden = false;
  if (hadFocus) byId("record").focus();
}

function closeDetails() {
  if (byId("details").contains(document.activeElement)) focusNode(tabStop());
  byId("details").hidden = true;
}

const recordPane = (...parts) => element("div", { id: "record", tabindex: 0, role: "region", "aria-label": "Record" }, parts);

function summaryOf({ summary, reason, stale_callee, provider, model }, command) {
  const author = [...new Set([provider, model])].filter(Boolean).join(" ");
  return [
    summary && element("p", { class: "summary" }, summary, " ", author && quiet(`(by ${author})`)),
    stale_callee && element("p", { class: "quiet" }, `May be out of date: ${stale_callee}, or something that it calls, has changed. Run `, code(command), "."),
    (reason || !summary) && element("p", { class: "quiet" }, `${summary ? "Not final" : "No summary"}${reason ? `: ${reason}` : ""}. Run `, code(command), "."),
  ];
}

function conditionOf({ text, expr, expr_problem, origin, status, line, evidence, finding, is_suspected_bug }) {
  return [
    pill(status),
    element(
      "div",
      { class: is_suspected_bug ? "suspected" : "" },
      element("div", {}, expr === text ? code(expr) : text, " ", quiet(`(${origin})`), " ", lineLink(line)),
      expr !== text && code(expr),
      expr_problem && quiet(`dropped ${expr_problem}`),
      finding && element("div", { class: `finding ${status}` }, finding, " ", lineLink(evidence.line)),
      evidence?.calls && element("pre", {}, evidence.calls),
    ),
  ];
}

function crashOf({ cause, reproducer, bug_reason }) {
  const verdict = bug_reason ? `SUSPECTED BUG: ${bug_reason}` : "A precondition may be missing.";
  const parts = [element("div", {}, cause), element("div", { class: "finding violated" }, verdict), element("pre", {}, reproducer)];
  return [pill("violated", "crash"), element("div", { class: bug_reason ? "suspected" : "" }, parts)];
}

/** A record may be done while the code is wrong, and that must not look like a pass. */
function stateOf(fn) {
  const verdict = verdictOf(fn);
  if (!verdict || verdict === "held") return pill(fn.state);
  return [pill(verdict === "bug" ? "bug" : "violated", MARKS[verdict][1]), fn.state !== "done" && pill(fn.state)];
}

function factOf({ kind, text, expr, via, incidental, line }) {
  const label = kind !== "return" && quiet(`${kind.replace("_", " ")} `);
  const only = { assert: " in an assert", logging: " in logging" }[incidental];
  return [label, code(text), only, expr && [" when ", code(expr)], via && [" through ", code(via)], " ", lineLink(line)];
}

function callersOf(fn) {
  const unnamed = fn.outside_caller_count - fn.outside_callers.length;
  const outside = fn.outside_caller_count > 0 && element(
    "details",
    { class: "quiet" },
    element("summary", {}, `${counted(fn.outside_caller_count, "caller")} outside this report`),
    fn.outside_callers.join(", "),
    unnamed > 0 && [` and ${unnamed} more, which `, code("focal callers"), " lists"],
  );
  const unknown = !data.is_indexed && element("div", { class: "quiet" }, "Callers that are not built are known only after ", code("focal index"), ".");
  const links = element("ul", { class: "names short" }, fn.callers.map((caller) => element("li", {}, linkTo(caller))));
  const none = data.is_indexed && !outside && !fn.callers.length && quiet("No call of it is known.");
  return element("div", { id: "callers" }, element("h3", {}, "Called by"), links, outside, unknown, none);
}

function coverageOf(fn) {
  if (!fn.coverage) return [];
  const { lines, unreached_lines, branches } = fn.coverage;
  const taken = branches.filter((branch) => branch.is_taken).length;
  return [
    `${lines - unreached_lines.length} of ${counted(lines, "line")} ran, and ${taken} of ${branches.length} branches were taken.`,
    unreached_lines.length > 0 && ["Never ran: ", unreached_lines.map((line) => [lineLink(line), " "])],
    ...openBranches(fn).map(({ line, condition, direction }) => [code(condition), ` was never ${direction} `, lineLink(line)]),
  ].filter(Boolean);
}

function mutantOf({ line, change, killed, outcome }) {
  const survived = [killed === false && "the tests", outcome !== "caught" && "the conditions"].filter(Boolean).join(" and ");
  return [change.split("`").map((part, at) => (at % 2 ? code(part) : part)), " ", quiet(`(survived ${survived})`), " ", lineLink(line)];
}

function showFunction(fn) {
  const startHere = () => {
    folds.startAt([fn]);
    redrawAndFit();
  };
  const heading = [element("h2", { class: verdictOf(fn) ?? "" }, fn.qualified_name), stateOf(fn), quiet(placeOf(fn)), button({ onclick: startHere }, "Draw from here")];
  const names = (outcome) => [...new Set(fn.calls.filter((call) => call.outcome === outcome).map((call) => call.name))];
  const record = recordPane(
    summaryOf(fn, "focal summarize"),
    callersOf(fn),
    section(`In a cycle of ${fn.group.members.length}`, cycles.includes(fn.group) ? fn.group.members.map((member) => linkTo(member)) : [], "names short members"),
    section("Crashes", fn.crashes.map(crashOf), "conditions"),
    section("Preconditions", fn.preconditions.map(conditionOf), "conditions"),
    section("Postconditions", fn.postconditions.map(conditionOf), "conditions"),
    section("In an earlier record, and seen to be false", fn.earlier_violations.map(conditionOf), "conditions"),
    section("Coverage", coverageOf(fn)),
    section("Surviving mutants", fn.surviving_mutants.map(mutantOf), "mutants"),
    section("Comment and code disagree", fn.discrepancies),
    section("Comment", fn.comment ? [fn.comment] : [], "comment"),
    section("Scenarios", fn.scenarios.map(({ given, expect }) => [element("div", {}, quiet("given "), given), quiet("expect "), expect])),
    section("Calls", fn.callees.map((callee) => linkTo(callee)), "names"),
    Object.entries(UNFOLLOWED).map(([outcome, title]) => section(title, names(outcome).map(code), "names")),
    section("Facts", fn.facts.map(factOf)),
  );
  showDetails(heading, sourceOf(fn), record);
}

function showCycles(shown) {
  const list = (group) => {
    const draw = () => {
      folds.revealAll(group);
      redrawAndFit();
      scrollToNode(group.members[0], true);
    };
    const heading = [`Cycle of ${group.members.length} `, button({ onclick: draw }, "Draw all")];
    return section(heading, group.members.map((member) => linkTo(member)), "names members");
  };
  showDetails([element("h2", {}, counted(shown.length, "cycle")), quiet("The members of a cycle all reach each other.")], recordPane(shown.map(list)));
}

/** For an address that names no function of the page, or several. */
function showMatches(name, matches) {
  const said = matches.length ? `${matches.length} functions have this name` : "Not in this report";
  const advice = !matches.length && element("p", {}, "The address names no function of this page. Search for it, or write its own page with ", code("focal report"), ".");
  const choices = section("Choose one", matches.map((fn) => [linkTo(fn), " ", quiet(placeOf(fn))]));
  showDetails([element("h2", {}, said), quiet(name)], recordPane(advice, choices));
}

/** `entry` is a branch of the tree in the sidebar. */
function showEntry(entry) {
  const described = (link, summary) => [link, element("span", {}, summary)];
  const child = (inner) => described(button({ class: "link", onclick: () => openEntry(inner) }, inner.label), inner.rollup?.summary);
  const record = recordPane(
    summaryOf(entry.rollup ?? {}, "focal summarize --all"),
    section("Holds", entry.children.map(child), "described"),
    section("Functions in this report", entry.functions.map((fn) => described(linkTo(fn), fn.summary)), "described"),
  );
  const place = entry.rollup?.line && `${entry.rollup.file}:${entry.rollup.line}`;
  showDetails([element("h2", {}, entry.name), pill(entry.kind), element("span", { class: "quiet" }, place)], record);
}
