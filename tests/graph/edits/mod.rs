//! After each of many random edits, a refreshed database equals a fresh one.
//!
//! `EDIT_SEEDS=100..200 cargo test --test graph edits` tries other seeds.

mod sample;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use focal::{BuildOptions, IndexOptions, OpenOptions, Project, Silent};
use rusqlite::types::Value;

use crate::checkout::{Checkout, sections};
use sample::Sample;

const EDITS: usize = 12;

/// What is compared, a table on each line. `scripts/replay_commits.py` reads the same files.
const INDEX: &str = include_str!("index_tables.txt");
const BUILT: &str = include_str!("built_tables.txt");

/// Builds the focals, from nothing or on what `db` holds.
fn update(root: &Path, db: &Path, with_index: bool) {
    let mut options = OpenOptions::default();
    (options.project, options.db) = (Some(root.into()), Some(db.into()));
    let project = Project::open(&options).unwrap();
    if with_index {
        project.index(&IndexOptions::default(), &Silent).unwrap();
    }
    project.build_in(&["app".into()], &BuildOptions::default(), &Silent).unwrap();
}

/// How often each row occurs.
fn rows(db: &Path, tables: &str) -> BTreeMap<String, usize> {
    let (db, mut counts) = (rusqlite::Connection::open(db).unwrap(), BTreeMap::new());
    for table in tables.lines() {
        let mut select = db.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let columns = select.column_count();
        let cells = |row: &rusqlite::Row| (0..columns).map(|at| row.get(at)).collect::<Result<Vec<Value>, _>>();
        for row in select.query_map([], cells).unwrap() {
            *counts.entry(format!("{table} {:?}", row.unwrap())).or_default() += 1;
        }
    }
    counts
}

fn difference(kept: &Path, fresh: &Path, tables: &str) -> Vec<String> {
    let (kept, fresh) = (rows(kept, tables), rows(fresh, tables));
    assert!(!fresh.is_empty());
    let surplus = |label: &str, these: &BTreeMap<String, usize>, those: &BTreeMap<String, usize>| {
        let more = these.iter().filter(|(row, count)| those.get(*row) < Some(count));
        more.map(|(row, _)| format!("{label} {row}")).collect::<Vec<_>>()
    };
    [surplus("surplus", &kept, &fresh), surplus("missing", &fresh, &kept)].concat()
}

/// The first difference that a seed's edits lead to.
fn try_seed(seed: u64, is_cpp: bool) -> Result<(), String> {
    let (checkout, mut sample) = (Checkout::new(""), Sample::new(seed, is_cpp));
    let (mut written, mut history) = (BTreeMap::<String, String>::new(), Vec::new());
    let database = |name: &str| checkout.db.with_file_name(name);
    let (indexed, on_demand) = (database("indexed.db"), database("on-demand.db"));
    for step in 0..=EDITS {
        let files = sample.files();
        let paths: BTreeSet<_> = files.keys().chain(written.keys()).collect();
        for path in paths.into_iter().filter(|path| files.get(*path) != written.get(*path)) {
            match files.get(path) {
                Some(text) => checkout.write(path, text),
                None => std::fs::remove_file(checkout.root.join(path)).unwrap(),
            }
        }
        let fresh = database(&format!("fresh-{step}.db"));
        for (db, with_index) in [(&indexed, true), (&on_demand, false), (&fresh, true)] {
            update(&checkout.root, db, with_index);
        }
        for (what, db, tables) in
            [("index", &indexed, INDEX), ("closures", &indexed, BUILT), ("on-demand closures", &on_demand, BUILT)]
        {
            let rows = difference(db, &fresh, tables).join("\n");
            if !rows.is_empty() {
                let changed = written.iter().filter(|(path, text)| files.get(*path) != Some(text));
                let before: String = changed.map(|(path, text)| format!("-- {path}, before --\n{text}")).collect();
                let now: String = files.iter().map(|(path, text)| format!("-- {path} --\n{text}")).collect();
                return Err(format!("seed {seed}: {what} after {history:?}\n{rows}\n{before}{now}"));
            }
        }
        written = files;
        history.push(sample.edit());
    }
    Ok(())
}

fn try_seeds(is_cpp: bool) {
    let seeds = std::env::var("EDIT_SEEDS").unwrap_or("10..14".into());
    let (first, end) = seeds.split_once("..").expect("EDIT_SEEDS is FIRST..END");
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let fails = |&seed: &u64| try_seed(seed, is_cpp).inspect_err(|report| eprintln!("{report}")).is_err();
    assert_eq!(seeds.filter(fails).collect::<Vec<_>>(), [0; 0]);
}

#[test]
fn a_refreshed_c_project_equals_a_fresh_one() {
    try_seeds(false);
}

#[test]
fn a_refreshed_cpp_project_equals_a_fresh_one() {
    try_seeds(true);
}

/// Writes each of `states` over the last. The final one must change the index, and as a fresh start would.
#[track_caller]
fn follows(states: &[&str]) {
    let (checkout, mut before) = (Checkout::new(""), BTreeMap::new());
    for (step, state) in states.iter().enumerate() {
        before = if step == 0 { before } else { rows(&checkout.db, &[INDEX, BUILT].concat()) };
        sections(state).into_iter().for_each(|(name, text)| checkout.write(name, text));
        update(&checkout.root, &checkout.db, true);
    }
    let fresh = checkout.db.with_file_name("fresh.db");
    update(&checkout.root, &fresh, true);
    assert_ne!(rows(&fresh, &[INDEX, BUILT].concat()), before);
    assert_eq!(difference(&checkout.db, &fresh, &[INDEX, BUILT].concat()), [""; 0]);
}

const OPS: &str = "-- ops.h --\n#pragma once\nstruct ops { void (*run)(void); };\n";

#[test]
fn a_table_of_a_type_that_was_named_later() {
    let caller = "-- app/a.c --\n#include \"ops.h\"\nvoid a(struct ops *o) { o->run(); }\n";
    follows(&[
        &format!("{OPS}{caller}-- b.c --\n#include \"ops.h\"\nvoid b(void) {{}}\n"),
        &format!("{OPS}typedef struct ops ops_t;\n"),
        "-- b.c --\n#include \"ops.h\"\nvoid b(void) {}\nops_t table = { b };\n",
    ]);
}

#[test]
fn a_second_store_to_an_element() {
    let caller = "-- app/a.c --\nextern void (*hooks[2])(void);\nvoid a(int at) { hooks[at](); }\n";
    let stores = "-- b.c --\nvoid (*hooks[2])(void);\nvoid b(void) { hooks[0] = b; }\n";
    follows(&[&format!("{caller}{stores}"), &format!("{stores}void c(void) {{ *hooks = c; }}\n")]);
}

#[test]
fn a_comment_on_a_prototype_that_comes_later() {
    let project = "-- a.h --\n#pragma once\nvoid a(void);\n-- app/a.c --\n#include \"a.h\"\nvoid a(void) {}\n";
    follows(&[project, "-- a.h --\n#pragma once\n/* Does nothing. */\nvoid a(void);\n"]);
}

#[test]
fn a_macro_that_moves_past_a_function() {
    let (define, function) = ("#define b c\n", "void a(void) { b(); }\n");
    follows(&[&format!("-- app/a.c --\n{define}{function}"), &format!("-- app/a.c --\n{function}{define}")]);
}

#[test]
fn a_literal_that_a_macro_passes_on() {
    let project =
        |value| format!("-- app/a.c --\n#define SET(x) int g = x;\nSET({value})\nint a(void) {{ return g; }}\n");
    follows(&[&project(1), &project(2)]);
}

#[test]
fn definitions_that_move_within_a_function_s_file() {
    let (types, function) =
        ("#define N 2\nstruct s { int a[N], *b; long c; };\n", "int a(struct s *p) { return p->a[0]; }\n");
    follows(&[
        &format!("-- app/a.c --\n{types}{function}"),
        &format!("-- app/a.c --\n\nint b;\n{types}\n\n{function}"),
    ]);
}

#[test]
fn a_file_that_is_ignored_and_then_no_longer() {
    let project = "-- app/a.c --\nint b(void);\nint a(void) { return b(); }\n-- b.c --\nint b(void) { return 1; }\n";
    follows(&[&format!("{project}-- .git/HEAD --\n"), "-- .gitignore --\nb.c\n", "-- .gitignore --\n"]);
}

#[test]
fn overloads_that_change_places() {
    let (int, long) = ("void b(int) {}\n", "void b(long) {}\n");
    let project = |first, second| format!("-- app/a.cc --\n{first}{second}void a() {{ b(unknown); }}\n");
    follows(&[&project(int, long), &project(long, int)]);
}

#[test]
fn a_member_that_becomes_private_or_virtual() {
    let header = |word| format!("-- a.h --\n#pragma once\nclass A {{\n{word} void f();\n}};\n");
    let units =
        "-- app/a.cc --\n#include \"a.h\"\nvoid a(A *it) { it->f(); }\n-- b.cc --\n#include \"a.h\"\nvoid A::f() {}\n";
    for word in ["private:", "public: virtual"] {
        follows(&[&format!("{units}{}", header("public:")), &header(word)]);
    }
}
