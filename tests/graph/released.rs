//! What each release wrote, in `tests/released/VERSION`, must open whole and cost no request again.

use std::path::{Path, PathBuf};

use crate::checkout::Checkout;

const KEPT: [&str; 9] = [
    "SELECT function_id, qualified_name, summary, state, provider, model FROM functions",
    "SELECT function_id, condition_text, origin, expr, status, evidence_json FROM preconditions",
    "SELECT function_id, condition_text, origin, expr, status, evidence_json FROM postconditions",
    "SELECT caller_id, callee_id FROM call_edges",
    "SELECT id, qualified_name FROM symbols WHERE type IN ('function', 'method')",
    "SELECT caller_id, callee_id FROM calls WHERE origin = 'manual'",
    "SELECT id, name, summary, state FROM rollups",
    "SELECT count(*) FROM embeddings HAVING count(*) > 0",
    "SELECT count(*) FROM hint_answers HAVING count(*) > 0",
];

/// Each release's folder, and a checkout of its project.
fn releases() -> Vec<(PathBuf, Checkout)> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").read_dir().unwrap();
    let with_project = |folder: PathBuf| {
        let checkout = Checkout::new(&std::fs::read_to_string(folder.join("project.txt")).unwrap());
        (folder, checkout)
    };
    let all: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).map(with_project).collect();
    assert!(!all.is_empty());
    all
}

fn requests(checkout: &Checkout, command: &str) -> serde_json::Value {
    let said = checkout.run(&format!("{command} --dry-run --llm openai --model mock --json"));
    serde_json::from_str::<serde_json::Value>(&said).unwrap()["requests"].take()
}

#[test]
fn a_released_database_opens_whole() {
    for (folder, checkout) in releases() {
        std::fs::write(&checkout.db, std::fs::read(folder.join("focal.db")).unwrap()).unwrap();
        let before = KEPT.map(|query| checkout.rows(query));
        assert!(before.iter().all(|rows| !rows.is_empty()));
        checkout.run("index");
        assert_eq!([requests(&checkout, "summarize --all"), requests(&checkout, "hints")], [0, 0]);
        assert_eq!(KEPT.map(|query| checkout.rows(query)), before);
    }
}

#[test]
fn a_released_export_is_imported_whole() {
    for (folder, checkout) in releases() {
        checkout.run("build --in . --target linux -D SAMPLE=1");
        checkout.run(&format!("import {}", shlex::try_quote(folder.join("records.jsonl").to_str().unwrap()).unwrap()));
        assert_eq!(checkout.rows("SELECT DISTINCT state FROM functions"), ["done"]);
    }
}

/// A migration that has been released must never change, since databases have already run it.
#[test]
fn a_migrated_database_has_the_schema_of_a_new_one() {
    for (folder, checkout) in releases() {
        let schema = || {
            checkout.run("index");
            checkout.rows("SELECT name, sql FROM sqlite_schema")
        };
        let new = schema();
        checkout.forget();
        std::fs::write(&checkout.db, std::fs::read(folder.join("focal.db")).unwrap()).unwrap();
        assert_eq!(schema(), new);
    }
}

/// An export is imported twice, since its records must not be taken for those of the edited code.
#[test]
fn a_released_record_waits_for_its_branch_and_then_lapses_like_any_other() {
    for is_export in [false, true] {
        for (folder, checkout) in releases() {
            let import =
                format!("import {}", shlex::try_quote(folder.join("records.jsonl").to_str().unwrap()).unwrap());
            let own = std::fs::read_to_string(checkout.root.join("count.c")).unwrap();
            let other = own.replace("n != 0", "n > 0").replace("LIMIT 10", "LIMIT 11");
            checkout.write("count.c", &other);
            if is_export {
                checkout.run("build --in . --target linux -D SAMPLE=1");
                checkout.run(&import);
            } else {
                std::fs::write(&checkout.db, std::fs::read(folder.join("focal.db")).unwrap()).unwrap();
            }
            let undone = || {
                checkout.run("status");
                checkout.rows("SELECT name FROM functions WHERE state != 'done' AND name IN ('keep', 'odd', 'area')")
            };
            assert_eq!(undone(), ["keep", "odd"]);
            checkout.write("count.c", &own);
            assert!(undone().is_empty());
            assert_eq!(requests(&checkout, "summarize"), 0);
            checkout.write("count.c", &other);
            checkout.run(&import);
            assert_eq!(undone(), ["keep", "odd"]);
        }
    }
}
