// A function's text, with line numbers, links to its callees, and the lines where a condition failed.

const TOKEN = /(?<comment>\/\/.*|\/\*[^]*?\*\/)|(?<literal>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\b\d[\w.]*)|\w+|[^]/g;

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
  const failed = new Set(fn.conditions.map((condition) => condition.evidence?.line));
  const rows = lines.map((parts, at) => {
    const line = fn.start_line + at;
    const row = element("div", { class: failed.has(line) ? "line failed" : "line", "data-line": line }, parts);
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
