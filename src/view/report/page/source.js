// A function's text, with line numbers, links to its callees, and what running it has shown of each line.

const TOKEN = /(?<comment>\/\/.*|\/\*[^]*?\*\/)|(?<literal>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\b\d[\w.]*)|\w+|[^]/g;

const LINE_MARKS = {
  reached: "It ran",
  partial: "A branch was not taken",
  unreached: "It never ran",
  mutated: "A mutant survived",
  failed: "A condition failed",
};

/** Of the lines that ran. */
const openBranches = (fn) => fn.coverage?.branches.filter((it) => !it.is_taken && !fn.coverage.unreached_lines.includes(it.line)) ?? [];

function sourceOf(fn) {
  const links = new Map();
  for (const call of fn.calls.filter((call) => call.callee !== null && ["direct", "virtual"].includes(call.connection_type))) {
    links.set(`${call.line} ${functions[call.callee].name}`, functions[call.callee]);
  }
  const lines = [[]];
  for (const { 0: text, groups: kinds } of fn.source.trimEnd().matchAll(TOKEN)) {
    const kind = Object.keys(kinds).find((name) => kinds[name]);
    text.split(/\r?\n/).forEach((part, at) => {
      if (at > 0) lines.push([]);
      const callee = links.get(`${fn.start_line + lines.length - 1} ${part}`);
      lines.at(-1).push(kind ? element("span", { class: kind }, part) : callee ? linkTo(callee, part) : part);
    });
  }
  const marks = {
    reached: new Set(fn.coverage?.reached_lines),
    partial: new Set(openBranches(fn).map((branch) => branch.line)),
    unreached: new Set(fn.coverage?.unreached_lines),
    mutated: new Set(fn.surviving_mutants.map((mutant) => mutant.line)),
    failed: new Set(fn.conditions.map((condition) => condition.evidence?.line)),
  };
  const rows = lines.map((parts, at) => {
    const line = fn.start_line + at;
    const kinds = Object.keys(marks).filter((kind) => marks[kind].has(line));
    const title = kinds.map((kind) => LINE_MARKS[kind]).join("; ");
    const row = element("div", { class: ["line", ...kinds].join(" "), "data-line": line, title }, parts);
    row.normalize();
    return row;
  });
  return element("div", { id: "source", tabindex: 0, role: "region", "aria-label": "Source" }, element("pre", {}, rows));
}

function lineLink(line) {
  const show = () => {
    for (const row of byId("source").querySelectorAll(".line")) row.classList.toggle("pointed", row.dataset.line === String(line));
    byId("source").querySelector(".pointed")?.scrollIntoView({ block: "center", inline: "start" });
  };
  return line ? button({ class: "link quiet", onclick: show }, `line ${line}`) : null;
}
