//! What a pipeline may rely on: records outlive edits and crashes, queries use indexes, and readers never wait.

use std::process::{Child, Output};
use std::time::Duration;

use crate::checkout::{Checkout, assert_says};

const PROJECT: &str = "\
-- top.c --
int leaf(int x);
int top(int x) { return leaf(x); }
-- leaf.c --
int leaf(int x) { return x + 1; }
";

fn summarized() -> Checkout {
    let checkout = Checkout::new(PROJECT);
    checkout.run("summarize top --llm fake");
    checkout.run("index");
    assert_eq!(states(&checkout), ["leaf done", "top done"]);
    checkout
}

fn states(checkout: &Checkout) -> Vec<String> {
    checkout.rows("SELECT name, state FROM functions")
}

fn paid_work(checkout: &Checkout) -> [Vec<String>; 2] {
    ["records", "requests"].map(|table| checkout.rows(&format!("SELECT * FROM {table}")))
}

#[test]
fn renamed_files_keep_their_records() {
    let checkout = summarized();
    let before = paid_work(&checkout);
    for (old, new) in [("leaf.c", "twig.c"), ("top.c", "crown.c")] {
        std::fs::rename(checkout.root.join(old), checkout.root.join(new)).unwrap();
    }
    checkout.run("summarize --llm fake");
    assert_eq!(checkout.rows("SELECT file, state FROM functions"), ["crown.c done", "twig.c done"]);
    assert_eq!(paid_work(&checkout), before);
}

#[test]
fn records_go_stale_and_come_back() {
    let checkout = summarized();
    let before = paid_work(&checkout);
    for (text, expected) in [
        ("int leaf(int x) { return x + 2; }", Some("leaf stale")),
        ("", None),
        ("\nint leaf(int x) { return x + 1; }", Some("leaf done")),
    ] {
        checkout.write("leaf.c", text);
        checkout.run("index");
        assert_eq!(states(&checkout).iter().map(String::as_str).find(|row| row.starts_with("leaf")), expected);
        assert_eq!(paid_work(&checkout), before);
    }
    assert_eq!(states(&checkout), ["leaf done", "top done"]);
}

#[test]
fn plain_sql_uses_an_index() {
    let checkout = Checkout::range();
    checkout.run("index");
    for (table, columns) in [
        ("symbols", "id file name qualified_name type"),
        ("calls", "caller_id callee_id callee_name call_file"),
        ("imports", "file source resolved_file"),
        ("relations", "from_id to_id"),
        ("prototypes", "symbol_id"),
        ("connection_hints", "id file"),
        ("file_manifest", "file"),
    ] {
        for column in columns.split(' ') {
            let plan = checkout.rows(&format!("EXPLAIN QUERY PLAN SELECT * FROM {table} WHERE {column} = 'x'"));
            // Links are few, and the others are scans of what a search has found.
            let is_small =
                |step: &str| step.contains("SCAN l") || step.ends_with("SCAN calls") || step.contains("SCAN (subquery");
            let is_slow = |step: &&String| step.contains("SCAN") && !is_small(step) || step.contains("AUTOMATIC");
            assert_eq!(plan.iter().find(is_slow), None, "{table}.{column}: {plan:#?}");
        }
    }
}

/// The deadline only turns a hang into a failure.
fn finish(mut child: Child) -> Output {
    for _ in 0..6000 {
        if child.try_wait().unwrap().is_some() {
            return child.wait_with_output().unwrap();
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    panic!("it waits for the writer");
}

#[test]
fn readers_do_not_wait_for_a_writer() {
    let checkout = summarized();
    // Until the files' times are old enough to be trusted, each run writes what it has seen.
    while checkout.rows("SELECT value ->> 'files' FROM metadata WHERE key = 'basis'") == [""] {
        checkout.run("index");
    }
    let writer = checkout.connect();
    writer.execute_batch("BEGIN EXCLUSIVE; DELETE FROM call_rows; DELETE FROM built_functions").unwrap();
    assert_eq!(checkout.rows("SELECT callee_name FROM calls"), ["leaf"]);
    for command in ["show top", "callers leaf", "callees top", "path top leaf", "list", "status", "index"] {
        let output = finish(checkout.command(command).spawn().unwrap());
        assert!(output.status.success(), "{command}: {output:?}");
    }
    assert_says(&checkout.run("callers leaf"), &["top -> leaf"]);
}

/// Adds so much source that its rows spill from SQLite's cache into the log long before they are committed.
#[cfg(unix)]
fn grow(checkout: &Checkout) {
    let padding = "x".repeat(2000);
    for file in 0..120 {
        let functions = (0..25).map(|at| format!("int f{file}_{at}_{padding}(void) {{ return leaf({at}); }}\n"));
        checkout.write(&format!("more/{file}.c"), functions.collect::<String>());
    }
}

#[cfg(unix)]
fn assert_recovers(checkout: &Checkout, paid: &[Vec<String>; 2]) {
    assert_eq!(checkout.rows("PRAGMA integrity_check"), ["ok"]);
    assert_eq!(checkout.rows("SELECT name, caller_count FROM symbols"), ["leaf 1", "top 0"]);
    assert_eq!(checkout.rows("SELECT name FROM sqlite_schema WHERE name = 'call_rows_by_callee'").len(), 1);
    checkout.run("index");
    assert_eq!(checkout.rows("SELECT caller_count FROM symbols WHERE name = 'leaf'"), ["3001"]);
    assert_eq!((&paid_work(checkout), states(checkout)), (paid, vec!["leaf done".into(), "top done".into()]));
}

#[cfg(unix)]
#[test]
fn a_kill_while_indexing_loses_nothing() {
    let checkout = summarized();
    let paid = paid_work(&checkout);
    grow(&checkout);
    let mut run = checkout.command("index").spawn().unwrap();
    while checkout.db.with_extension("db-wal").metadata().map_or(0, |log| log.len()) < 100_000 {
        assert_eq!(run.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(1));
    }
    run.kill().unwrap();
    assert_eq!(run.wait().unwrap().code(), None);
    assert_recovers(&checkout, &paid);
}

#[cfg(unix)]
#[test]
fn a_full_disk_while_indexing_loses_nothing() {
    let checkout = summarized();
    let paid = paid_work(&checkout);
    grow(&checkout);
    let output = checkout.output_with_file_limit(2000, "index");
    assert_eq!(output.status.code(), Some(1));
    assert_says(&String::from_utf8_lossy(&output.stderr), &["the disk has room"]);
    assert_recovers(&checkout, &paid);
}
