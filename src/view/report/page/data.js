// The embedded data, linked up, and the one way in which it becomes part of the page.

const data = JSON.parse(document.getElementById("data").textContent);
const { functions, groups, rollups } = data;
const focal = functions[data.focal] ?? null;

groups.forEach((group, order) => {
  group.order = order;
  group.members = group.members.map((at) => functions[at]);
  for (const member of group.members) Object.assign(member, { group, callers: [] });
});
for (const fn of functions) {
  const followed = fn.calls.filter((call) => call.callee !== null);
  fn.callees = [...new Set(followed.map((call) => functions[call.callee]))];
  fn.direct = new Set(followed.filter((call) => call.connection_type === "direct").map((call) => functions[call.callee]));
  fn.conditions = [...fn.preconditions, ...fn.postconditions];
  // What is due attention, though no current condition says so: a crash, or a condition of a record that has gone stale.
  const isOpen = (it) => it.is_suspected_bug || (!fn.summary && !it.evidence.is_dismissed);
  fn.conditions.push(...fn.earlier_violations.filter(isOpen));
  fn.conditions.push(...fn.crashes.map((crash) => ({ status: "crash", is_suspected_bug: Boolean(crash.bug_reason) })));
  for (const callee of fn.callees) callee.callers.push(fn);
}

const cycles = groups.filter((group) => group.members.length > 1).sort((a, b) => b.members.length - a.members.length);

/** The worst that running the code has shown of a function: "bug", "violated", "crash", "held" or nothing. */
function verdictOf(fn) {
  if (fn.conditions.some((condition) => condition.is_suspected_bug)) return "bug";
  return ["violated", "crash", "held"].find((status) => fn.conditions.some((condition) => condition.status === status));
}

const MARKS = { bug: ["!", "suspected bug"], violated: ["✗", "a condition is violated"], crash: ["?", "some calls crash it"], held: ["✓", "conditions held"] };

function markOf(fn) {
  const verdict = verdictOf(fn);
  if (!verdict) return null;
  const [sign, title] = MARKS[verdict];
  return element("span", { class: `mark ${verdict}`, title, role: "img", "aria-label": title }, sign);
}

/** Strings among `children` become text nodes, so nothing of the project is ever parsed as HTML. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

const byId = (id) => document.getElementById(id);
const button = (attributes, ...children) => element("button", { type: "button", ...attributes }, children);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const placeOf = (fn) => `${fn.file}:${fn.start_line}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
