// Which functions and calls are on show.

/** A first view unfolds whole levels for as long as it stays this small. */
const FIRST_VIEW = 30;
const MOST_ROOTS = 12;

/** Maps each function that `starts` lead to, nearest first, to the one that it was reached from. */
function walk(starts, next) {
  const from = new Map(starts.map((start) => [start, null]));
  for (const fn of from.keys()) for (const other of next(fn)) if (!from.has(other)) from.set(other, fn);
  return from;
}

/** One function of each group that nothing else calls, those with the most callees first. */
function entryPoints() {
  const isTop = (group) => group.members.every((member) => member.callers.every((caller) => caller.group === group));
  return groups.filter(isTop).map((group) => group.members[0]).sort((a, b) => b.callees.length - a.callees.length);
}

const tops = focal ? [focal] : entryPoints();

const folds = {
  roots: [],
  unfolded: new Set(),
  /** For a folded function, the callees that are shown all the same, as the way to one that was asked for. */
  pinned: new Map(),

  startAt(roots) {
    Object.assign(this, { roots, unfolded: new Set(), pinned: new Map() });
    const sizeOfNextLevel = () => new Set(this.shown().flatMap((fn) => [fn, ...fn.callees])).size;
    if (roots.length === 1) this.unfoldLevel();
    while (this.shown().some((fn) => this.isFolded(fn)) && sizeOfNextLevel() <= FIRST_VIEW) this.unfoldLevel();
  },

  reset() {
    this.startAt(tops.slice(0, MOST_ROOTS));
  },

  otherTops() {
    const roots = new Set(this.roots);
    return focal ? [] : tops.filter((top) => !roots.has(top));
  },

  addTops() {
    this.roots = [...this.roots, ...this.otherTops().slice(0, MOST_ROOTS)];
  },

  shownCallees(fn) {
    return this.unfolded.has(fn) ? fn.callees : (this.pinned.get(fn) ?? []);
  },

  reached() {
    return walk(this.roots, (fn) => this.shownCallees(fn));
  },

  shown() {
    return [...this.reached().keys()];
  },

  isFolded(fn) {
    return fn.callees.length > 0 && !this.unfolded.has(fn);
  },

  /** Shows every member of a cycle, each through another. */
  revealAll(group) {
    this.reveal(group.members[0]);
    for (const fn of group.members) this.pin(fn, fn.callees.filter((callee) => callee.group === group));
  },

  pin(caller, callees) {
    this.pinned.set(caller, [...new Set([...(this.pinned.get(caller) ?? []), ...callees])]);
  },

  toggle(fn) {
    this.pinned.delete(fn);
    if (!this.unfolded.delete(fn)) this.unfolded.add(fn);
  },

  unfoldLevel() {
    for (const fn of this.shown()) this.unfolded.add(fn);
  },

  /** Folds the farthest functions whose callees are on show. */
  foldLevel() {
    const depths = new Map();
    for (const [fn, caller] of this.reached()) depths.set(fn, caller ? depths.get(caller) + 1 : 0);
    const deepest = [...depths.values()].at(-1);
    for (const fn of functions) {
      if (depths.get(fn) < deepest - 1) continue;
      this.unfolded.delete(fn);
      this.pinned.delete(fn);
    }
  },

  /** Shows a shortest chain of calls to `target`, from what is on show or else from an entry point. */
  reveal(target) {
    const callees = (fn) => fn.callees;
    const near = walk(this.shown(), callees);
    const from = near.has(target) ? near : walk(tops, callees);
    let fn = target;
    for (let caller; (caller = from.get(fn)); fn = caller) this.pin(caller, [fn]);
    if (from !== near) this.roots = [...this.roots, fn];
  },
};
